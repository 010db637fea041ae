"""Long commands show progress on a terminal, and leave nothing of it there or in a pipe."""

import re

import pytest

from tests.cli.terminal import ERASE_LINE, on_terminal
from tests.harness import ROOT, eoffload
from tests.hwctl.trees import make_tree

PROGRESS = re.compile(f"{re.escape(ERASE_LINE)}[^\\r\\n]*\\r(?={re.escape(ERASE_LINE)})")


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EOFFLOAD_SYSFS", str(make_tree(tmp_path / "sys")))
    (tmp_path / "table").write_text("app,joules,duration_s,read\n" + "".join(
        f"{row % 3},{10 + row},{5 + row % 7},{row * row}\n" for row in range(30)))


@pytest.mark.parametrize("command, words", [
    (["energy", "train", "table", "-o", "model"], "Training on 30 rows 33%"),
    (["energy", "eval", "table"], "Testing unseen_app 33%"),
    (["offload", "eval", ROOT / "tests/scheduler/fixtures/recording-1.csv"], "cases 50%"),
    (["fps", "train", ROOT / "tests/browser/fixtures/samples-v1"], "samples 25%"),
    (["hwctl", "selftest"], ": pinning ..."),
])
def test_a_terminal_ends_with_what_a_pipe_gets(command, words):
    shown, piped = on_terminal(*command), eoffload(*command)
    assert words in shown
    assert PROGRESS.sub("", shown).replace(ERASE_LINE, "") == piped.stderr + piped.stdout


def test_a_failure_wipes_the_line_first():
    shown = on_terminal("energy", "compare", "-n", 1, "true", "false")
    assert f'Running both sides 25%\r{ERASE_LINE}eoffload: "false" ended' in shown


def test_a_dumb_terminal_gets_none():
    assert "\r" not in on_terminal("energy", "eval", "table", env={"TERM": "dumb"})
