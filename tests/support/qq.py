"""Stand-ins for a QQ client and for the connector's API, on loopback.

The client answers with the fields that NapCat's and SnowLuma's sources give.
"""

import base64
import itertools
import json
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .maibot_rig import _ADAPTER_MANIFEST, BOT_ID, OPERATOR_ID, Rig, _chat

CONNECTOR = Path(__file__).with_name("qq_connector.py")


class QqClient:
    def __init__(self):
        self.messages = {}
        self.files = {}  # By id.
        self.uploads = []  # (group or user, name, content)
        self.reactions = []  # Ids of the messages that got one.
        self.requested = []  # Paths of downloads.
        self.refused = set()  # Actions that fail.
        self.copy = {}  # What get_file answers.
        self.admins = set()
        self.flowing = threading.Event()  # Downloads stall while it is clear.
        self.flowing.set()
        self._ids = itertools.count(1000)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.flowing.set()
        self._server.shutdown()
        self._server.server_close()

    def message(self, kind, sign=1, **data):
        """Keep a message of one segment, and return its id."""
        number = sign * next(self._ids)
        self.messages[number] = {"message_id": number, "message": [{"type": kind, "data": data}]}
        return str(number)

    def file(self, name, content, sign=1, **described):
        file_id = f"f{next(self._ids)}"
        self.files[file_id] = content
        data = {"file": name, "file_id": file_id, "file_size": str(len(content))}
        return self.message("file", sign, **data | {"url": f"{self.url}/expired"} | described)

    def act(self, action, params):
        try:
            if action in self.refused:
                raise LookupError(action)
            return {"status": "ok", "retcode": 0, "data": self._data(action, params)}
        except LookupError as error:
            return {"status": "failed", "retcode": 1200, "data": None, "wording": repr(error)}

    def _data(self, action, params):
        peer = params["group_id"] if "group" in action else params.get("user_id")
        match action:
            case "get_login_info":
                return {"user_id": int(BOT_ID), "nickname": "麦麦"}
            case "get_msg":
                return self.messages[int(params["message_id"])]
            case "get_group_file_url" | "get_private_file_url":
                return {"url": f"{self.url}/{params['file_id']}"}
            case "get_file":
                return self.copy
            case "get_group_member_info":
                return {"role": "admin" if str(params["user_id"]) in self.admins else "member"}
            case "set_msg_emoji_like":
                self.reactions.append(str(self.messages[params["message_id"]]["message_id"]))
                return None
            case "upload_group_file" | "upload_private_file":
                content = base64.b64decode(params["file"].removeprefix("base64://"), validate=True)
                self.uploads.append((str(peer), params["name"], content))
                return {"file_id": None}
        raise LookupError(action)

    def _handler(self):
        client = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                params = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self._answer(200, json.dumps(client.act(self.path[1:], params)).encode())

            def do_GET(self):
                client.requested.append(self.path)
                client.flowing.wait(120)
                content = client.files.get(self.path[1:])
                self._answer(404 if content is None else 200, content or b"")

            def _answer(self, status, body):
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        return Handler


class QqRig(Rig):
    """A rig whose instance also has the connector's API."""

    def __init__(self, client, *args):
        super().__init__(*args)
        self.client = client

    def _install_adapter(self, port):
        super()._install_adapter(port)
        folder = self.directory / "plugins" / "connector"
        folder.mkdir()
        source = f"{CONNECTOR.read_text('utf-8')}\nCLIENT_URL = {self.client.url!r}\n"
        (folder / "plugin.py").write_text(source, "utf-8")
        manifest = {**_ADAPTER_MANIFEST, "id": "rig.connector", "capabilities": []}
        (folder / "_manifest.json").write_text(json.dumps(manifest), "utf-8")

    def _message(self, segments, user, group, message_id):
        message_id = message_id or self.client.message("text", text="")
        return super()._message(segments, user, group, message_id)

    def post(self, text, user=OPERATOR_ID, group=None, at_bot=False):
        """Like `send`, but returns the message's id."""
        id = self.client.message("text", text=text)
        mention = [{"type": "at", "data": {"target_user_id": BOT_ID}}] if at_bot else []
        self._send_segments([*mention, {"type": "text", "data": text}], user, group, id)
        return id

    def tell(self, text, user, through=None, expect=1):
        """Write to the bot in private, and return its private answers.

        One who is not its friend writes `through` a group, which the NapCat adapter then names.
        """
        start = len(self.sent)
        message = self._message([{"type": "text", "data": text}], user, through, "")
        message["message_info"]["additional_config"]["napcat_message_type"] = "private"
        self._tell_adapter({"message": message})
        return self._answers(_chat(user, None), start, expect, settle=0.3, timeout=20)

    def recall(self, id, user=OPERATOR_ID, group=None):
        """The notice that `user` took their message back."""
        kind = "group_recall" if group else "friend_recall"
        payload = {"post_type": "notice", "notice_type": kind, "self_id": int(BOT_ID)}
        payload |= {"user_id": int(user), "message_id": int(id)}
        if group:
            payload |= {"group_id": int(group), "operator_id": int(user)}
        text = {"type": "text", "data": f"user{user} 撤回了一条消息"}
        notice = self._message([text], user, group, f"qq-notice-{uuid.uuid4().hex}")
        notice["message_info"]["additional_config"] |= {
            "napcat_notice_type": kind,
            "napcat_notice_sub_type": "",
            "napcat_notice_payload": payload,
        }
        self._tell_adapter({"message": notice | {"is_notify": True}})

    def deliver(self, *segments, id=None, user=OPERATOR_ID, group=None, expect=1):
        """Like `say`, for a message with a known id. A string stands for a text segment."""
        whole = [{"type": "text", "data": s} if isinstance(s, str) else s for s in segments]
        start = len(self.sent)
        self._send_segments(whole, user, group, id)
        return self._answers(_chat(user, group), start, expect, settle=0.3, timeout=60)

    def upload(self, name, content, **where):
        """Send a file as the connector reports one. Returns its message's id, and the answers."""
        id = self.client.file(name, content)
        text = f"[文件] {name}，大小: {len(content)}，链接: {self.client.url}/from-the-text"
        return id, self.deliver(text, id=id, **where)


class OfficialRig(Rig):
    """A rig whose adapter has the shapes and limits of MaiBot's official QQ adapter."""

    adapter_id = "Mai-with-u.qq-adapter"
    unsendable = ("forward", "file", "voice")

    def _message(self, segments, user, group, message_id):
        """In a group it hears only mentions, and QQ has taken the mention out of the text."""
        message = super()._message(segments, user, group, f"ROBOT1.0_{uuid.uuid4().hex}")
        info = message["message_info"]
        info["additional_config"] = {"qq_official_user_openid": user}
        if group:
            info["group_info"]["group_name"] = ""
            info["additional_config"]["qq_official_group_openid"] = group
        return message | {"account_id": BOT_ID, "is_at": bool(group), "is_mentioned": bool(group)}

    def upload(self, name, user):
        described = {"name": name, "size": "9", "url": "", "file_id": "", "mime_type": "file"}
        start = len(self.sent)
        self._send_segments([{"type": "file", "data": described}], user, None)
        return self._answers(_chat(user, None), start, 1, settle=0.3, timeout=60)


def quote(message_id, author=OPERATOR_ID):
    data = {"target_message_id": message_id, "target_message_sender_id": author}
    return {"type": "reply", "data": {**data, "target_message_content": "[文件]"}}
