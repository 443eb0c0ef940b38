"""MaiBot's entry: the plugin's life cycle and its message hook."""

from typing import Any, cast

from maibot_sdk import HookHandler, MaiBotPlugin

from .commands.router import Desk
from .errors import UserError
from .hosts.maibot.config import BotConfig
from .hosts.maibot.host import MaiBotHost
from .hosts.maibot.incoming import MessageReader
from .hosts.mcp.tools import McpTools
from .hosts.webui.pages import WebUIPages
from .log import log_to, logger
from .settings import CONFIG_FILE, Settings, is_listed, read_settings


class ScenePlugin(WebUIPages, MaiBotPlugin):
    config_model = Settings
    config_reload_subscriptions = ("bot",)

    def settings(self) -> Settings:
        return cast(Settings, self.config)

    async def on_load(self) -> None:
        log_to(self.ctx.logger)
        self.host = MaiBotHost(self.ctx, BotConfig.read())
        self.reader = MessageReader(self._is_operator, self.host.sending.sent_ids)
        tools = McpTools(self.settings)
        self.desk = Desk(self.settings, self.host, tools, self.ctx.paths.data_dir)
        self._log_wrong_settings()
        self.desk.open_soon()  # Until this returns, the host hands our chats to MaiBot.

    async def on_unload(self) -> None:
        if hasattr(self, "desk"):  # The host also unloads a plugin that it never loaded.
            await self.desk.close()

    async def on_config_update(self, scope: str, config_data: dict[str, Any], version: str) -> None:
        if scope == "bot":
            self.host.config = BotConfig.of(config_data)
        else:
            self._log_wrong_settings()

    @HookHandler("chat.receive.after_process")
    async def receive(self, message: dict[str, Any], **_: Any) -> dict[str, str]:
        is_ours = await self.desk.receive(self.host.uploads.notice(self.reader.read(message)))
        return {"action": "abort" if is_ours else "continue"}

    def _is_operator(self, sender_id: str) -> bool:
        own = self.settings().access.operators
        return sender_id in self.host.config.operators or is_listed(sender_id, own)

    def _log_wrong_settings(self) -> None:
        try:
            problems = read_settings(CONFIG_FILE)[1] if CONFIG_FILE.exists() else []
        except UserError as error:  # It was saved again since the host read it.
            problems = [error.text]
        for problem in problems:
            logger.warning("{}", problem.render(self.settings().plugin.language))


def create_plugin() -> ScenePlugin:
    return ScenePlugin()
