"""Settings for the test's own MCP server, and what its journal says."""

import json
import sys
from pathlib import Path

SCRIPT = Path(__file__).with_name("mcp_shop.py")
KEY = "shop-key-0123"


class Shop:
    def __init__(self, folder):
        self.journal = folder / "journal.jsonl"
        self.server = {
            "name": "shop",
            "command": sys.executable,
            "args": [str(SCRIPT), str(self.journal)],
            "env": [f"SHOP_KEY={KEY}"],
            "tools": ["order", "whoami", "crash", "hang"],
        }

    def events(self, key):
        lines = self.journal.read_text("utf-8").splitlines() if self.journal.exists() else []
        return [event for event in map(json.loads, lines) if key in event]

    @property
    def pids(self):
        return [event["pid"] for event in self.events("pid")]
