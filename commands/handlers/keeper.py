"""What a group's keeper does to run the table."""

from dataclasses import dataclass

from ...db import players
from ...db.database import DatabaseReader
from ...errors import UserError
from ...messages import Text
from ...scene.actions.keepers import KeeperActions
from ...scene.actions.rights import Right
from ...scene.actions.standing import blocked_in, name_of
from ...scene.outbox import Answer
from ...scene.story.players import name_key
from ...scene.story.scenes import Scene
from ...unicode import folded
from ..command import CommandRequest, command
from ..words import shortened, unquoted

LISTED_NAMES = 20
MAX_NUMBER_DIGITS = 20


@dataclass(frozen=True)
class KeeperCommands:
    """`keeper`, `edits`, `remove`, `block` and `unblock`."""

    db: DatabaseReader
    keepers: KeeperActions

    @command("keeper", "主持人 主持 转让", Right.LOOK, "group.about_keeper")
    async def keeper(self, request: CommandRequest) -> Answer:
        _shared(request)
        if _names_somebody(request):
            await self.keepers.hand_over(request.actor, (await self._member(request))[0])
            return Text("group.keeper_is", name=request.actor.standing.keeper_name)
        if not (request.scene.is_on and request.scene.keeper):
            return Text("group.no_keeper" if request.scene.is_on else "scene.is_off")
        name = request.actor.standing.keeper_name
        return [Text("group.status_keeper", name=name), Text("group.how_to_hand_over")]

    @command("edits", "允许修改", Right.LOOK, "group.about_edits")
    async def edits(self, request: CommandRequest) -> Answer:
        _shared(request)
        if (wanted := request.switch()) is not None:
            await self.keepers.let_players_edit(request.actor, wanted)
        return Text("group.edits_on" if request.scene.players_edit else "group.edits_off")

    @command("remove", "移出 踢 踢出 kick", Right.MANAGE, "group.about_remove")
    async def remove(self, request: CommandRequest) -> Answer:
        player_id, name = await self._member(request)
        await self.keepers.remove(request.actor, player_id)
        return Text("group.removed", name=name)

    @command("block", "拉黑", Right.MANAGE, "group.about_block")
    async def block(self, request: CommandRequest) -> Answer:
        scene, now = _shared(request), request.actor.env.now().timestamp()
        if not _names_somebody(request) and (ids := await blocked_in(self.db, scene, now)):
            names = [await name_of(self.db, scene, each) for each in ids[:LISTED_NAMES]]
            return Text("group.blocked_list", names=names)
        player_id, name = await self._member(request)
        await self.keepers.block(request.actor, player_id)
        return Text("group.blocked", name=name)

    @command("unblock", "取消拉黑 解除拉黑", Right.MANAGE, "group.about_unblock")
    async def unblock(self, request: CommandRequest) -> Answer:
        player_id, name = await self._member(request)
        await self.keepers.unblock(request.actor, player_id)
        return Text("group.unblocked", name=name)

    async def _member(self, request: CommandRequest) -> tuple[str, str]:
        """The id and name of whoever is meant. A number comes first: anybody can take a name."""
        scene, mentioned = _shared(request), request.message.mentioned
        if not _names_somebody(request) or len(mentioned) > 1:
            raise UserError("group.whom")
        word = unquoted(request.args).lstrip("@＠")
        known = await players.of_chat(self.db, scene.chat.id)
        numbered = f"{request.sender.id.partition(':')[0]}:{folded(word)}"
        found = [
            *mentioned,
            *(player.id for player in known if folded(player.id) == numbered),
            *(player.id for player in known if player.name == word),
            *(player.id for player in known if name_key(player.name) == name_key(word)),
            *([request.sender.id] if folded(word) in ("me", "我") else []),
            *([numbered] if folded(word).isdecimal() and len(word) <= MAX_NUMBER_DIGITS else []),
        ]
        if not found:
            raise UserError("group.no_such_player", name=shortened(word))
        return found[0], await name_of(self.db, scene, found[0])


def _names_somebody(request: CommandRequest) -> bool:
    return bool(request.args or request.message.mentioned)


def _shared(request: CommandRequest) -> Scene:
    if not request.scene.is_shared:
        raise UserError("group.in_solo" if request.scene.solo else "group.only")
    return request.scene
