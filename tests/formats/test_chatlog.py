from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maibot_scene.errors import UserError
from maibot_scene.tavern.chatlog import (
    MAX_MESSAGES,
    ChatLogLine,
    is_chatlog,
    read_chatlog,
    write_chatlog,
)
from support.cardfiles import as_json

NOW = datetime(2030, 5, 1, 14, 20, tzinfo=UTC)
HEADER = {"user_name": "unused", "character_name": "unused", "chat_metadata": {}}


def log(*rows):
    return b"\r\n".join(map(as_json, [HEADER, *rows])) + b"\r\n\r\n"


def test_reads_the_chosen_swipes_and_marks_hidden_lines():
    data = b"\xef\xbb\xbf" + log(
        {"name": "阿栗", "mes": "晚。", "swipes": ["早。", "晚。"], "swipe_id": 1},
        {"name": "小林", "is_user": True, "mes": {"message": "一个面包"}},
        {"name": "Note", "is_system": True, "mes": "只给自己看"},
        {"name": "System", "mes": "下雨了。", "extra": {"type": "narrator"}},
        {"name": "阿栗", "mes": None, "swipes": ["给。", "拿好。"], "swipe_id": "1"},
        {"name": "阿栗", "mes": ""},
    )
    assert is_chatlog(data)
    assert list(read_chatlog(data).lines) == [
        ChatLogLine("阿栗", "assistant", "晚。"),
        ChatLogLine("小林", "user", "一个面包"),
        ChatLogLine("Note", "assistant", "只给自己看", is_hidden=True),
        ChatLogLine("System", "system", "下雨了。"),
        ChatLogLine("阿栗", "assistant", "拿好。"),
    ]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2030-05-01T14:20:00.000Z", NOW),
        ("May 1, 2030 2:20pm", NOW),
        ("2030-5-1 @14h 20m 00s 0ms", NOW),
        (NOW.timestamp() * 1000, NOW),
        ("yesterday", None),
        (1e300, None),
    ],
)
def test_dates(written, expected):
    (line,) = read_chatlog(log({"mes": "早", "send_date": written})).lines
    assert line.when == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_broken_line_costs_only_itself(encoding):
    text = '{"mes": "早"}\n{"mes" "坏"}\n{"mes": "晚"}\n{"mes": "'
    assert is_chatlog(text.encode(encoding))
    read = read_chatlog(text.encode(encoding))
    assert ([line.content for line in read.lines], read.broken) == (["早", "晚"], [2, 4])


def test_a_log_past_the_limit_is_refused():
    with pytest.raises(UserError, match=str(MAX_MESSAGES)):
        read_chatlog(as_json(HEADER) + b"\n" * (MAX_MESSAGES + 2))


ROLES = st.sampled_from(["user", "assistant", "system"])


@given(
    st.lists(
        st.builds(
            ChatLogLine, st.text(), ROLES, st.text().filter(str.strip), st.just(NOW), st.booleans()
        )
    )
)
def test_what_is_written_reads_back(lines):
    data = write_chatlog(lines, "小林", "阿栗", NOW).encode()
    assert is_chatlog(data)
    assert list(read_chatlog(data).lines) == lines
