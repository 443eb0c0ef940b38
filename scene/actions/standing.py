"""Where one member stands in a group: what their rank alone does not say."""

from dataclasses import dataclass

from ...db import blocks, players, stories
from ...db.database import DatabaseReader
from ..story.scenes import Scene

AWAY_SECONDS = 2 * 3600  # A keeper who has said nothing in the group for so long is away.
RESTING_SECONDS = 7 * 24 * 3600  # A weekly table finds its scene as it left it.


@dataclass(frozen=True)
class Standing:
    """A member's place at a group's table. The defaults are those of somebody who plays alone."""

    is_blocked: bool = False
    runs_story: bool = True
    may_edit: bool = False  # The keeper has opened that to the players, and they are one.
    is_outsider: bool = False  # They may run the scene, but not set it up or replace its story.
    keeper_name: str = ""
    story_keeper_name: str = ""


def is_keeper_away(scene: Scene, now: float) -> bool:
    return not scene.keeper or scene.keeper_seen_at < now - AWAY_SECONDS


async def blocked_in(db: DatabaseReader, scene: Scene, now: float) -> list[str]:
    """Who may not play. A keeper's blocks hold only while they run the scene.

    Else one member could lock the whole group out.
    """
    is_running = scene.is_shared and scene.is_on and not is_keeper_away(scene, now)
    return await blocks.in_force(db, scene.chat.id, scene.keeper if is_running else "")


async def story_runners(db: DatabaseReader, scene: Scene) -> list[str]:
    """The keeper of the story that the scene stands in, then whoever stands in for them."""
    return [each for each in await stories.keepers(db, scene.id) if each] or [scene.keeper]


async def is_outsider(db: DatabaseReader, scene: Scene, player_id: str, now: float) -> bool:
    """Whether they are new to a story that others still play, even if they just made a move."""
    if not await stories.is_kept_since(db, scene.id, now - RESTING_SECONDS):
        return False
    since = max(now - AWAY_SECONDS, await stories.keeper_played_at(db, scene.id))
    return not await stories.played_before(db, scene.id, player_id, since)


async def name_of(db: DatabaseReader, scene: Scene, player_id: str) -> str:
    """Their name in this chat or, if they never played, their QQ number."""
    known = await players.player(db, scene.chat.id, player_id)
    return known.name if known else player_id.partition(":")[2]


async def standing_of(db: DatabaseReader, scene: Scene, player_id: str, now: float) -> Standing:
    is_blocked = scene.chat.is_group and player_id in await blocked_in(db, scene, now)
    if not scene.is_shared:
        return Standing(is_blocked)
    runners = await story_runners(db, scene)
    is_open = scene.is_on and scene.players_edit and scene.keeper in runners
    seats = await players.seats(db, scene.id) if is_open else []
    return Standing(
        is_blocked,
        runs_story=player_id in runners,
        may_edit=any(seat.player.id == player_id for seat in seats),
        keeper_name=await name_of(db, scene, scene.keeper),
        story_keeper_name=await name_of(db, scene, runners[-1]),
    )
