"""Finding and fetching a sent file, with a stand-in QQ client on loopback."""

import base64
from dataclasses import replace
from types import SimpleNamespace

import pytest

from maibot_scene.errors import UserError
from maibot_scene.hosts.qq.connector import MAX_SENT_BYTES, QQConnector
from maibot_scene.hosts.qq.uploads import AWAITED_SECONDS, KEPT_SECONDS, ChatUploads
from maibot_scene.scene.ports import Chat, ChatFile, IncomingMessage, Sender
from maibot_scene.tavern.files import MAX_FILE_BYTES
from support.qq import QqClient

CHAT = Chat("qq:private:10001", address={"user_id": "10001"})
COMMAND = IncomingMessage("1", CHAT, Sender("qq:10001", "主人", True), "/sc 导入")


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with QqClient() as client:
        yield client


@pytest.fixture
def connector(client):
    async def call(name, **args):  # As SnowLuma's first adapter does: always the envelope.
        return client.act(name.rpartition(".")[2], args.get("params", args))

    return QQConnector(SimpleNamespace(api=SimpleNamespace(call=call)))


@pytest.fixture
def clock():
    return SimpleNamespace(now=0)


@pytest.fixture
def uploads(connector, clock):
    return ChatUploads(connector, lambda: clock.now)


def sent(client, name="a.json", **changes):
    return replace(COMMAND, id=client.file(name, b"{}"), text="", file_name=name, **changes)


async def refusal(fetching):
    with pytest.raises(UserError) as caught:
        await fetching
    return caught.value.text.key


async def test_each_file_is_taken_once_newest_first(client, uploads):
    for name in ("a.json", "b.json", "c.json"):
        last = uploads.notice(sent(client, name))
    assert (await uploads.fetch(replace(COMMAND, quoted_id=last.id), "")).name == "c.json"
    taken = [await uploads.fetch(COMMAND, "") for _ in range(3)]
    assert taken == [ChatFile("b.json", b"{}"), ChatFile("a.json", b"{}"), None]


async def test_a_name_must_be_the_files_own(client, uploads):
    uploads.notice(sent(client, "晚风V2.json"))
    assert await uploads.fetch(COMMAND, "2") is None
    assert await uploads.fetch(COMMAND, "晚风v2")


async def test_a_file_of_another_sender_chat_or_time_is_not_taken(client, uploads, clock):
    uploads.notice(sent(client))
    clock.now = KEPT_SECONDS + 1
    uploads.notice(sent(client, sender=Sender("qq:2", "客人", True)))
    uploads.notice(sent(client, chat=Chat("qq:group:3", is_group=True)))
    assert await uploads.fetch(COMMAND, "") is None


async def test_a_quote_of_the_hint_still_finds_the_file(client, uploads):
    uploads.notice(sent(client))
    hint = client.message("text", text="要导入这个文件：/sc 导入")
    assert await uploads.fetch(replace(COMMAND, quoted_id=hint), "")


async def test_a_command_waits_for_one_file_for_a_while(client, uploads, clock):
    await uploads.fetch(COMMAND, "")
    assert [uploads.notice(sent(client)).text for _ in range(2)] == ["/sc 导入", ""]
    await uploads.fetch(COMMAND, "")
    await uploads.fetch(COMMAND, "")
    clock.now = AWAITED_SECONDS + 1
    assert uploads.notice(sent(client)).text == ""


async def test_a_command_stops_waiting_once_its_sender_moves_on(client, uploads):
    await uploads.fetch(COMMAND, "")
    uploads.notice(replace(COMMAND, text="/sc 导入 2"))
    assert uploads.notice(sent(client)).text == ""


async def test_a_photo_before_the_command_is_explained(uploads):
    uploads.notice(replace(COMMAND, text="", has_picture=True))
    assert await refusal(uploads.fetch(COMMAND, "")) == "cards.no_card_in_picture"


async def test_with_no_new_link_the_messages_own_is_used(client, connector):
    client.refused.add("get_private_file_url")
    client.files["own"] = b"[]"
    id = client.file("a.json", b"[]", url=f"{client.url}/own")
    assert await connector.fetch_file(CHAT, id) == ChatFile("a.json", b"[]")


async def test_with_no_link_the_clients_copy_is_used_if_it_is_that_file(
    client, connector, tmp_path
):
    client.refused.add("get_private_file_url")
    id, path = client.file("a.json", b"[1]"), tmp_path / "a.json"
    client.copy = {"file": str(path), "url": str(path)}
    assert await refusal(connector.fetch_file(CHAT, id)) == "qq.unreachable"
    path.write_bytes(b"some other file")
    assert await refusal(connector.fetch_file(CHAT, id)) == "qq.unreachable"
    path.write_bytes(b"[1]")
    assert (await connector.fetch_file(CHAT, id)).data == b"[1]"
    client.copy = {"file": "C:/elsewhere", "base64": base64.b64encode(b"[2]").decode()}
    assert (await connector.fetch_file(CHAT, id)).data == b"[2]"


async def test_the_size_limit_holds_before_and_during_a_download(client, connector):
    content = bytes(MAX_FILE_BYTES + 1)
    assert await refusal(connector.fetch_file(CHAT, client.file("a", content))) == "files.too_big"
    assert not client.requested
    understated = client.file("a", content, file_size="5")
    assert await refusal(connector.fetch_file(CHAT, understated)) == "files.too_big"
    assert (await connector.fetch_file(CHAT, client.file("a", content[1:]))).data == content[1:]


async def test_a_stalled_download_is_given_up(client, connector, monkeypatch):
    monkeypatch.setattr("maibot_scene.hosts.qq.connector.FETCH_SECONDS", 0.2)
    client.flowing.clear()
    assert await refusal(connector.fetch_file(CHAT, client.file("a", b"{}"))) == "qq.too_slow"


async def test_a_forgotten_message_and_a_direct_transfer_are_explained(client, connector):
    assert await refusal(connector.fetch_file(CHAT, "5")) == "qq.no_message"
    direct = client.message("onlinefile", fileName="a.json")
    assert await refusal(connector.fetch_file(CHAT, direct)) == "qq.online_file"


async def test_a_file_too_big_for_a_frame_is_not_sent(client, connector):
    assert not await connector.send_file(CHAT, ChatFile("a", bytes(MAX_SENT_BYTES + 1)))
    assert await connector.send_file(CHAT, ChatFile("b", bytes(MAX_SENT_BYTES)))
    assert [name for _, name, _ in client.uploads] == ["b"]
