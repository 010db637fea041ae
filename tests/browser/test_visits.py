"""Whole visits through `eoffload browse`: what is learnt, and what is said at the end."""

import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from bench.browser.board import hand_over, unprivileged
from bench.browser.browsers import wait_for
from bench.browser.display import play
from bench.browser.processes import descendants, thread_name
from tests.browser.support import (AS_FOUND, CHROMIUM_ON_X11, FIREFOXES, limits, open_session,
                                   wheel_until)
from tests.harness import run
from tests.hwctl.rig import Rig

pytestmark = pytest.mark.unsanitized


@pytest.fixture(params=[CHROMIUM_ON_X11, FIREFOXES[0]])
def visit(request, open_folder, products, tree):
    def start(**variables):
        command = [products / "eoffload", "browse", "--browser", request.param[0].program, "--"]
        return open_session(request.param, open_folder, products,
                            {**tree.environment(), **variables}, command)

    return start


@pytest.fixture
def home(open_folder):
    folder = Path(tempfile.mkdtemp(dir=open_folder))
    (folder / "eoffload").mkdir()
    hand_over(folder)
    return folder


@pytest.fixture
def session_bus(home):
    """Over which one Firefox finds another."""
    with subprocess.Popen(["dbus-daemon", "--session", "--nofork", "--print-address",
                           f"--address=unix:path={home}/bus"], stdout=subprocess.PIPE, text=True,
                          env={}, **unprivileged()) as daemon:
        yield daemon.stdout.readline().strip()
        daemon.terminate()


def last_words(browser):
    browser.process.wait(timeout=120)
    return [line for line in browser.lines("log") if line.startswith("browser: ")]


def test_a_hand_off_and_a_kill_are_told_apart_and_lessons_survive(visit, tree, home, session_bus):
    (home / "eoffload/config.ini").write_text("[Browser]\nmin_fps = 3\n")
    with visit(XDG_CONFIG_HOME=str(home), XDG_STATE_HOME=str(home), XDG_CACHE_HOME=str(home),
               DBUS_SESSION_BUS_ADDRESS=session_bus) as session:
        browser = session.browser

        def learn():
            play(lambda _: session.display.smooth_scroll(10), 0.6, 60)
            assert {one["target_fps"] for one in browser.await_gestures()} == {3}
            time.sleep(1.1)
            return list(home.glob("eoffload/fps-experience-*.json"))

        [notebook] = wait_for(learn, "the notebook")
        assert "secret" not in notebook.read_text()
        assert {cell["input"] for cell in json.loads(notebook.read_text())["cells"]} == {"wheel"}

        second = run(*browser.process.args[:-1], "about:blank", env=browser.environment,
                     timeout=30, **unprivileged())
        assert "handed over to one that was already running" in second.stderr

        os.kill(next(pid for pid in descendants(browser.process.pid)
                     if thread_name(pid).strip() == browser.program), signal.SIGKILL)
        [words] = last_words(browser)
        assert "killed by signal 9" in words
        assert browser.messages() == [] and limits(tree) == AS_FOUND


@pytest.mark.slow
def test_the_next_browser_starts_from_what_the_last_one_learnt(visit, tree, home):
    """Nothing slows the browser here, so the lowest setting is enough."""
    with visit(XDG_STATE_HOME=str(home)) as session:
        first = wheel_until(session.display, tree.held, "a lease")
        play(lambda _: session.display.smooth_scroll(10), 6, 60)
        session.browser.process.send_signal(signal.SIGINT)
        assert "gesture" in last_words(session.browser)[0]
    with visit(XDG_STATE_HOME=str(home)) as session:
        assert wheel_until(session.display, tree.held, "a lease").speed < 0.7 * first.speed


@pytest.mark.slow
@pytest.mark.parametrize("unit, digits", [("Hz", "00000000,"), ("MHz", "00,")])
def test_operating_points_in_another_unit_get_one_line(visit, tree, home, unit, digits):
    (home / "points").write_text(tree.points.read_text().replace("00000,", digits, 1))
    with visit(EOFFLOAD_OPERATING_POINTS=str(home / "points")) as session:
        [line] = session.browser.messages()
        assert f"look like {unit}" in line


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can share a FUSE mount")
def test_turbo_comes_back_after_a_scroll(visit, tree, home):
    rig = Rig(home)
    with rig.cleanup:
        rig.build().mount()
        (home / "proc").symlink_to(tree.stat.parent)
        found = rig.in_force()
        rig.steer(0, cpuinfo_max_freq=1_000_000)
        rig.steer(1, cpuinfo_max_freq=1_000_000)
        without_turbo = rig.in_force()
        with visit(EOFFLOAD_SYSFS=str(rig.sysfs), EOFFLOAD_OPERATING_POINTS="") as session:
            wheel_until(session.display, lambda: rig.in_force() != without_turbo, "a lease")
            session.browser.await_gestures()
        rig.steer(0, cpuinfo_max_freq=found[0][1])
        rig.steer(1, cpuinfo_max_freq=found[1][1])
        assert rig.in_force() == found
