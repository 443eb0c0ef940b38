"""MaiBot's entry: the plugin's life cycle and its message hook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from maibot_sdk import API, HookHandler, MaiBotPlugin

from .app import SceneApp
from .hosts.endpoints.keys import KeyFolder
from .hosts.endpoints.routing import RoutedModels
from .hosts.maibot.chat import MaiBotChat
from .hosts.maibot.config import BotConfig
from .hosts.maibot.everyday import MaiBotEveryday
from .hosts.maibot.incoming import MessageReader
from .hosts.maibot.models import MaiBotModels
from .hosts.maibot.reception import MessageReception
from .hosts.maibot.settings_guard import SettingsGuard
from .hosts.mcp.tools import McpTools
from .hosts.qq.connector import QQConnector
from .hosts.qq.temporary import kept_private
from .log import log_to, logger
from .settings import CONFIG_FILE, Environment, Settings, is_listed, problems_in
from .settings.defaults import with_mended_defaults
from .settings.file import mend_encoding

USUAL_DATA_DIR = Path("data/plugins/maibot-scene.scene")  # A plugin runs in the instance's root.


class ScenePlugin(MaiBotPlugin):
    """Scene mode as a MaiBot plugin."""

    config_model = Settings
    config_reload_subscriptions = ("bot",)

    def settings(self) -> Settings:
        return cast(Settings, self.config)

    def get_default_config(self) -> dict[str, Any]:
        mend_encoding(CONFIG_FILE)  # The host asks this just before each time it reads the file.
        return super().get_default_config()

    def normalize_plugin_config(
        self, config_data: Mapping[str, Any] | None
    ) -> tuple[dict[str, Any], bool]:
        """What this returns is in force, and is what the form shows and saves."""
        checked = self._guard().checked(with_mended_defaults(config_data or {}))
        config, changed = super().normalize_plugin_config(checked)
        self._keys().take_from(config["models"])
        return config, changed

    async def on_load(self) -> None:
        log_to(self.ctx.logger)
        self.chat = MaiBotChat(self.ctx, BotConfig.read())
        env, models = Environment(self.settings), MaiBotModels(self.ctx)
        tools = McpTools(self.settings)
        self.models = RoutedModels(models, self.settings, self.ctx.paths.data_dir)
        everyday = MaiBotEveryday(self.ctx, lambda: self.chat.config)
        self.app = SceneApp(self.ctx.paths.data_dir, env, self.chat, self.models, tools, everyday)
        reader = MessageReader(self._is_operator, self.chat.sent_ids)
        original, active = QQConnector(self.ctx).original, self.app.router.active
        self.reception = MessageReception(reader, original, lambda chat_id: chat_id in active)
        self._check_settings_file()
        models.failed_prompts.remove()
        self.app.router.start()  # Until this returns, the host hands our chats to MaiBot.

    async def on_unload(self) -> None:
        if hasattr(self, "app"):  # The host also unloads a plugin that it never loaded.
            await self.app.close()
            await self.models.close()

    async def on_config_update(self, scope: str, config_data: dict[str, Any], version: str) -> None:
        if scope == "bot":
            self.chat.config = BotConfig.of(config_data)
        else:
            self._check_settings_file()

    @HookHandler("chat.receive.before_process")
    async def receive_picture(self, message: dict[str, Any], **_: Any) -> dict[str, str]:
        """Before the usual hook, MaiBot would store a picture and pay to have it described."""
        if self.reception.has_picture_in_scene(kept_private(message)):
            return await self._receive(message)
        return {"action": "continue"}

    @HookHandler("chat.receive.after_process")
    async def receive(self, message: dict[str, Any], **_: Any) -> dict[str, str]:
        return await self._receive(message)

    async def _receive(self, message: dict[str, Any]) -> dict[str, str]:
        read = await self.reception.read(kept_private(message))
        incoming = self.chat.uploads.notice(read, of_all=self.settings().access.player_files)
        is_ours = await self.app.router.receive(incoming)
        return {"action": "abort" if is_ours else "continue"}

    @API("page_read")
    async def page_read(self, call: str, args: str) -> Any:
        return await self.app.pages.call("read", call, args)

    @API("page_change")
    async def page_change(self, call: str, args: str) -> Any:
        return await self.app.pages.call("change", call, args)

    def _is_operator(self, sender_id: str) -> bool:
        own = self.settings().access.operators
        return sender_id.lower() in self.chat.config.operators or is_listed(sender_id, own)

    def _keys(self) -> KeyFolder:
        return KeyFolder(self._data_dir())

    def _guard(self) -> SettingsGuard:
        return SettingsGuard(CONFIG_FILE, self._data_dir())

    def _data_dir(self) -> Path:
        try:
            return self.ctx.paths.data_dir
        except RuntimeError:  # The form also saves the settings of a plugin that is not loaded.
            return USUAL_DATA_DIR

    def _check_settings_file(self) -> None:
        self._keys().sweep(CONFIG_FILE)
        self._guard().remember(self.settings())
        problems = problems_in(CONFIG_FILE, self.settings()) if CONFIG_FILE.exists() else []
        for problem in [*problems, *self.app.pricing.unmatched()]:
            logger.warning("{}", problem.render(self.settings().plugin.language))


def create_plugin() -> ScenePlugin:
    return ScenePlugin()
