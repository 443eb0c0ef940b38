import json
import subprocess
import sys

import pytest

from support import ROOT
from support.bot import DEFAULT_REPLY

if sys.platform != "linux":
    pytest.skip("the caps are Linux's", allow_module_level=True)

from support.edges import CASES


@pytest.fixture(scope="module")
def answers():
    printed = subprocess.check_output([sys.executable, "-m", "support.edges"], cwd=ROOT / "tests")
    return dict(map(json.loads, printed.splitlines()))


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_the_answer_is_clear_and_other_chats_play_on(answers, name):
    assert name in answers, "it ran into a cap"
    answer, elsewhere = answers[name]
    assert CASES[name][1] in answer
    assert elsewhere == DEFAULT_REPLY
