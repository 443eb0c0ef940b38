"""The real MaiBot with its WebUI on a loopback port, and a Chromium that can reach nothing else."""

import json
import re
import secrets
import shutil
import socket
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from .maibot_rig import Rig, _merge_toml

# The WebUI goes online (news, updates, the market) only when the browser asks it to. So the
# browser gets the page's own files and these calls, which stay on the machine, and no other.
LOCAL_CALLS = (
    r"auth/(check|verify)|setup/status|version-compatibility"
    r"|plugins/(installed|config/.+|runtime/.+)"
)
CHROMIUM_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    # In a process of its own, our frame learns of a new size or place late, and a click that
    # Playwright aims at it meanwhile goes elsewhere with no error. Its sandbox holds either way.
    "--disable-site-isolation-trials",
]


class WebRig(Rig):
    def _create_instance(self, model_port):
        super()._create_instance(model_port)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = self._port = free.getsockname()[1]
        self.url, self.token = f"http://127.0.0.1:{port}", secrets.token_hex()
        webui = {"enabled": True, "host": ["127.0.0.1"], "port": port}
        _merge_toml(self.directory / "config/bot_config.toml", {"webui": webui})
        login = {
            "access_token": self.token,
            "token_source": "configured",
            "first_setup_completed": True,
        }
        (self.directory / "data/webui.json").write_text(json.dumps(login))

    def _start(self):
        super()._start()
        if not self._wait(self._is_serving, 60):  # The WebUI starts in a thread of its own.
            raise self._error("the WebUI did not start")

    def _is_serving(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


@contextmanager
def logged_in(rig):
    """A browser context with the owner's session."""
    allowed = re.compile(rf"{re.escape(rig.url)}/((?!api/).*|api/webui/({LOCAL_CALLS})(\?.*)?)")

    def guard(route):
        route.continue_() if allowed.fullmatch(route.request.url) else route.abort()

    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        context = browser.new_context(base_url=rig.url, locale="zh-CN", service_workers="block")
        context.route("**/*", guard)
        context.route_web_socket(re.compile(""), lambda unconnected: None)
        assert context.request.post("/api/webui/auth/verify", data={"token": rig.token}).ok
        yield context
        browser.close()
