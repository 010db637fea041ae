"""A real browser's governor is never in the way, under default settings."""

import base64
import contextlib
import json
import os
import signal
import subprocess
import time

import pytest

from bench.browser.board import unprivileged
from bench.browser.browsers import Chromium, wait_for
from bench.browser.display import play
from tests.browser.support import (AS_FOUND, CHROMIUM_ON_X11, FIREFOXES, limits, open_session,
                                   wheel_until)
from tests.harness import run

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module", params=[
    CHROMIUM_ON_X11, *FIREFOXES,
    pytest.param((Chromium, "wayland"), id="chromium-wayland", marks=pytest.mark.slow)])
def opened(request, open_folder, products, tree):
    with open_session(request.param, open_folder, products, tree.environment()) as session:
        yield session
        assert session.browser.messages() == []


@pytest.fixture
def session(opened, tree):
    opened.page.evaluate("scrollTo(0, 5000)")
    yield opened
    wait_for(lambda: limits(tree) == AS_FOUND, "the release")


def steer(session, tree):
    wheel_until(session.display, tree.held, "a lease")
    session.browser.new_gestures()


def yields(gestures):
    return {reason for one in gestures for reason in one["yielded"]}


def test_a_stopped_browser_holds_nothing_and_is_steered_again_afterwards(session, tree):
    def stop_under_a_lease():
        steer(session, tree)
        os.killpg(session.browser.process.pid, signal.SIGSTOP)
        time.sleep(0.05)
        return tree.held() or os.killpg(session.browser.process.pid, signal.SIGCONT)

    wait_for(stop_under_a_lease, "a stop in mid-scroll")
    try:
        wait_for(lambda: limits(tree) == AS_FOUND, "the lease to lapse", 5)
    finally:
        os.killpg(session.browser.process.pid, signal.SIGCONT)
    steer(session, tree)


def test_show_names_the_browsers_lease(session, tree, products):
    def show():
        options = {"env": {"EOFFLOAD_SYSFS": str(tree.root)}, **unprivileged()}
        with subprocess.Popen([products / "eoffload", "hwctl", "show", "--json"],
                              stdout=subprocess.PIPE, **options) as process:
            wheel_until(session.display, lambda: process.poll() is not None, "hwctl show")
            return [one for one in json.load(process.stdout)["leases"] if "cpus" in one]

    steer(session, tree)
    [lease] = wait_for(show, "the lease to be shown")
    assert (lease["pid"], lease["program"]) == (session.browser.process.pid,
                                                session.browser.program)


@pytest.mark.parametrize("side, khz", [("max", 200000), ("min", 1400000)])
def test_the_users_limits_are_kept(session, tree, side, khz):
    """Left to itself, it would hold neither cluster at either of these."""
    files = [tree.policy(name) / f"scaling_{side}_freq" for name in ("little", "big")]
    before = [file.read_text() for file in files]
    for file in files:
        file.write_text(f"{khz}\n")
    found = limits(tree)
    seen, start = set(), time.monotonic()

    def is_steered():
        play(lambda _: (session.display.smooth_scroll(10), seen.add(tree.held())), 0.5, 60)
        return [one for one in session.browser.await_gestures()
                if one["cluster"] and one["start_s"] > start - 0.001]

    try:
        assert {one["khz"] for one in wait_for(is_steered, "a lease")} == {khz}
        assert {one.mhz * 1000 for one in seen if one} == {khz}
        wait_for(lambda: limits(tree) == found, "the user's limits")
    finally:
        for file, text in zip(files, before):
            file.write_text(text)


def test_a_page_load_runs_free(session, tree):
    steer(session, tree)
    session.page.navigate("Another")
    wheel_until(session.display, lambda: limits(tree) == AS_FOUND, "the release")
    play(lambda _: session.display.smooth_scroll(10), 0.6, 60)
    assert session.page.evaluate("document.title") == "Another title"
    assert "load" in yields(session.browser.await_gestures())


BLOCK = "for (const end = performance.now() + 1200; performance.now() < end;);"


@pytest.mark.parametrize("stalls", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_busy_renderer_runs_free_and_its_stall_counts(session, tree, stalls):
    """A page scrolls itself, as maps and editors do, or leaves that to the browser."""
    session.page.evaluate(f"""
        window.scroller = event => {{ event.preventDefault(); scrollBy(0, 9); }};
        if ({int(stalls)}) addEventListener('wheel', scroller, {{passive: false}})""")
    time.sleep(1.6)  # or the browser goes on with the last scroll, which the page cannot hold up
    steer(session, tree)
    session.page.evaluate(f"void setTimeout(() => {{ {BLOCK} }}, 200)")
    free = []
    play(lambda _: (session.display.smooth_scroll(10), free.append(not tree.held())), 1.5, 60)
    session.page.evaluate("removeEventListener('wheel', scroller)")
    gestures = session.browser.await_gestures()
    assert "busy" in yields(gestures) and any(free)
    if stalls:
        stalled = max(gestures, key=lambda one: one["stalled_s"])
        assert stalled["stalled_s"] > 0.25
        # Firefox waits only 0.4 s for the page, and then scrolls without it.
        assert stalled["fps"] < (30 if session.browser.program == "chromium" else 52)


def spinner(_):
    return ("<style>@keyframes turn { to { rotate: 360deg } }</style>"
            "<div style='width: 40px; height: 40px; background: red; "
            "animation: turn 1s linear infinite'></div>")


def video(folder):
    run("ffmpeg", "-f", "lavfi", "-i", "testsrc=size=96x64:rate=24:duration=5", "-deadline",
        "realtime", folder / "clip.webm")
    data = base64.b64encode((folder / "clip.webm").read_bytes()).decode()
    return f"<video width=480 autoplay muted loop src='data:video/webm;base64,{data}'></video>"


@pytest.mark.parametrize("animation", [spinner, video])
def test_an_animation_is_no_scrolling(session, tree, animation, tmp_path):
    session.page.evaluate(f"""document.body.insertAdjacentHTML('afterbegin',
        `<div id=moving>{animation(tmp_path)}</div>`); scrollTo(0, 0)""")

    def is_left_alone():
        time.sleep(1)
        session.browser.new_gestures()
        play(lambda _: session.display.wheel(-1), 0.8, 20)
        return all(one["changes"] == 0 for one in session.browser.await_gestures())

    try:
        assert any(is_left_alone() for _ in range(4))
    finally:
        session.page.evaluate("moving.remove()")


@contextlib.contextmanager
def compiling(tree):
    """Both clusters are busy, and the board's /proc/stat is the host's."""
    quiet = tree.stat.rename(tree.stat.with_name("quiet"))
    tree.stat.symlink_to("/proc/stat")
    hogs = [subprocess.Popen(["taskset", "-c", str(cpu), "timeout", "100", "sha1sum", "/dev/zero"])
            for cpu in tree.cpus.values()]
    try:
        yield
    finally:
        for hog in hogs:
            hog.terminate()
            hog.wait()
        quiet.replace(tree.stat)


def test_other_programs_keep_their_cluster(session, tree):
    def is_left_alone():
        play(lambda _: session.display.smooth_scroll(10), 0.5, 60)
        gestures = session.browser.await_gestures()
        return "others" in yields(gestures) and not any(one["changes"] for one in gestures)

    steer(session, tree)
    with compiling(tree):
        wait_for(is_left_alone, "a gesture that holds nothing")
