"""The whole library, threads and all, in a program that can host the sanitizers."""

import json
import subprocess
from pathlib import Path

import pytest

from bench.browser.board import Tree
from bench.browser.browsers import wait_for
from tests.harness import BUILD, environment, preload

pytestmark = pytest.mark.threaded

MODEL = Path(__file__).with_name("fixtures") / "model-v1.json"
EXPERIENCE = MODEL.with_name("experience-v1.json")


@pytest.fixture
def own_tree(tree, tmp_path):
    return Tree(tmp_path)


def scroll(tree, until, *arguments, **settings):
    """Scrolls until `until(messages)`, and returns the report's gestures and the messages."""
    report, log = tree.root.parent / "report", tree.root.parent / "log"
    env = {**tree.environment(), "LD_PRELOAD": preload("libeoffload-browser.so"),
           "EOFFLOAD_REPORT": report, **{f"EOFFLOAD_{name}": settings[name] for name in settings}}
    with open(log, "w") as errors, subprocess.Popen(
            [BUILD / "tests/browser/mock-chromium", *arguments], env=environment(env),
            stdin=subprocess.PIPE, stderr=errors) as process:
        wait_for(lambda: process.poll() is not None or until(log.read_text()), "the library")
        process.communicate(timeout=60)
    assert process.returncode == 0, log.read_text()
    wait_for(lambda: not tree.held(), "the release")
    return json.loads(report.read_text())["gestures"], log.read_text().splitlines()


def test_swaps_are_counted_and_lower_the_frequency(own_tree):
    gestures, messages = scroll(own_tree, lambda _: own_tree.limits("little") == ["200000"] * 2,
                                MIN_FPS=12)
    assert sum(one["frames"] for one in gestures) > 1 and messages == []


def test_a_model_sets_the_first_frequency(own_tree):
    gestures, _ = scroll(own_tree, lambda _: own_tree.held(), FPS_MODEL=MODEL,
                         BROWSER_POLICY="paper")
    assert ("little", 800000) in [(one["cluster"], one["khz"]) for one in gestures]


def notebook(home):
    (home / "state/eoffload").mkdir(parents=True)
    return home / "state/eoffload/fps-experience-chromium.json"


@pytest.mark.parametrize("old, new, setting", [
    ("", "", ("big", 1500)), ("1x1400", "4x1400", ("big", 600))])
def test_a_version_1_experience_of_this_machine_sets_the_first_frequency(own_tree, private_home,
                                                                         old, new, setting):
    notebook(private_home).write_text(EXPERIENCE.read_text().replace(old, new))
    gestures, _ = scroll(own_tree, lambda messages: messages, "--blind")
    assert (gestures[0]["cluster"], gestures[0]["khz"] // 1000) == setting


@pytest.mark.parametrize("old, new, words, kept", [
    ('"version":1', '"version":2', "upgrade eoffload", True),
    ('"cluster":1', '"cluster":99', "damaged", False),
])
def test_an_unfit_experience_costs_one_line(own_tree, private_home, old, new, words, kept):
    path, text = notebook(private_home), EXPERIENCE.read_text().replace(old, new)
    path.write_text(text)
    _, [message] = scroll(own_tree, lambda _: own_tree.limits("little") == ["200000"] * 2,
                          MIN_FPS=12)
    assert words in message and (path.read_text() == text) == kept


def test_without_frames_it_says_so_and_lets_go(own_tree):
    _, [message] = scroll(own_tree, lambda messages: messages, "--blind")
    assert "no presented frames" in message


@pytest.mark.parametrize("settings, words", [
    ({"MIN_FPS": "smooth"}, '"smooth"'),
    ({"BROWSER_POLICY": "best"}, '"best"'),
    ({"BROWSER_POLICY": "paper"}, "fps-model.json"),
    ({"OPERATING_POINTS": "/no/such"}, "/no/such"),
])
def test_a_bad_setting_costs_one_line(own_tree, settings, words):
    gestures, [message] = scroll(own_tree, lambda messages: messages, **settings)
    assert words in message and message.endswith("the browser runs as usual")
    assert all(one["cluster"] is None for one in gestures)
