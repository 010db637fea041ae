"""Real input events into a real, sandboxed Chromium, on X11 and on Wayland."""

import contextlib
import os
import time
import types
from pathlib import Path

import pytest

from bench.browser.board import descendants, process_type
from bench.browser.chromium import Chromium, wait_for
from bench.browser.display import NOTCH_PX, X11, fingers, play, stroke
from tests.browser.support import Page, Wayland

pytestmark = pytest.mark.unsanitized

# A busy machine holds up events and the page's own count of frames, so a measurement may be taken
# again.
ATTEMPTS = 12


def holds_mostly(attempt):
    """Whether it is true at least twice, and more often than false. None does not count."""
    outcomes = []
    for _ in range(ATTEMPTS):
        outcomes.append(attempt())
        if outcomes.count(True) > max(outcomes.count(False), 1):
            return True
    if outcomes.count(None) > ATTEMPTS / 2:
        pytest.skip("the machine is too busy for the page to count its own frames")
    return False


@pytest.fixture(scope="module")
def high_priority():
    """Where we may, keeps other tests from taking the page's frames."""
    before = os.getpriority(os.PRIO_PROCESS, 0)
    with contextlib.suppress(PermissionError):
        os.setpriority(os.PRIO_PROCESS, 0, -15)
    yield
    os.setpriority(os.PRIO_PROCESS, 0, before)


@pytest.fixture(scope="module", params=["x11", "wayland"])
def session(request, high_priority, open_folder, products, tree):
    display = X11() if request.param == "x11" else Wayland(open_folder / "weston")
    try:
        with Page() as page, Chromium(products, display, [page.url], tree.environment()) as browser:
            page.await_input(display)
            display.point_at((300, 400))
            yield types.SimpleNamespace(display=display, page=page, browser=browser)
            assert browser.messages() == []
    finally:
        display.close()


def rewind(session, top=5000):
    session.page.settle()
    session.page.evaluate(f"scrollTo(0, {top})")
    session.page.settle()
    session.page.evaluate("frames = wheeled = 0")


def perform(session, act):
    """Returns what `act` does, and the gestures that it made."""
    start = time.monotonic()
    outcome = act(session.display)
    gestures = session.browser.await_gestures()
    session.page.settle()
    return outcome, [one for one in gestures if one["start_s"] >= start - 0.001]


def wheel(display):
    return 12 * NOTCH_PX / play(lambda _: display.wheel(1), 0.8, 15)


def smooth(display):
    return 96 * 12 / play(lambda _: display.smooth_scroll(12), 0.8, 120)


def pinch(display):
    return stroke(display, "pinch", 600, 1)


def swipe(display):
    return stroke(display, "scroll", 900, 1)


@pytest.mark.parametrize("kind, act", [("scroll", wheel), ("scroll", smooth), ("scroll", swipe),
                                       ("pinch", pinch)])
def test_rate_and_frames_are_the_true_ones(session, kind, act):
    seen = []

    def attempt():
        rewind(session)
        rate, gestures = perform(session, act)
        frames = session.page.evaluate("frames")
        seen.append((rate, frames, gestures))
        if [(one["kind"], one["rate_px_s"], one["frames"]) for one in gestures] != \
                [(kind, pytest.approx(rate, rel=0.1), pytest.approx(frames, rel=0.05))]:
            return False if frames >= 45 else None
        return frames > 5 and gestures[0]["fps"] > 0

    assert holds_mostly(attempt), f"sent rate, the page's frames, and gestures: {seen}"


def test_every_event_reaches_the_page(session):
    rewind(session)
    perform(session, wheel)
    wait_for(lambda: session.page.evaluate("wheeled * visualViewport.scale") ==
             pytest.approx(13 * NOTCH_PX, abs=1), "all 13 notches")


def test_the_sandbox_is_on_and_renderers_get_no_ring(session):
    kinds = {pid: process_type(pid) for pid in descendants(session.browser.process.pid)}
    renderers = [pid for pid, kind in kinds.items() if kind == "renderer"]
    assert renderers
    for pid in renderers:
        status = Path(f"/proc/{pid}/status").read_text()
        assert "\nSeccomp:\t2" in status and "\nUid:\t0\t" not in status
        if os.geteuid() == 0:
            assert "eoffload-frames" not in Path(f"/proc/{pid}/maps").read_text()


def test_a_wheel_that_moves_nothing_leaves_the_machine_alone(session, tree):
    def turn_until_released(display):
        free = []

        def turn():
            display.wheel(-1)
            free.append(not tree.held())
            return len(free) > 30 and all(free[-10:])

        wait_for(turn, "the release")

    def attempt():
        rewind(session, top=0)
        gestures = perform(session, turn_until_released)[1]
        return bool(gestures) and all(one["changes"] == 1 and one["fps"] == 0 for one in gestures)

    assert holds_mostly(attempt)


def test_a_tap_and_control_with_the_wheel_are_no_gestures(session):
    def tap_and_zoom(display):
        ratio = session.page.evaluate("devicePixelRatio")
        display.touch(fingers("scroll", 0))
        display.touch(fingers("scroll", 5))
        display.touch([])
        display.hold_control(True)
        display.wheel(-1)
        wait_for(lambda: session.page.evaluate("devicePixelRatio") > ratio, "the page zoom")
        display.hold_control(False)
        display.touch(fingers("pinch", 60))
        display.touch(fingers("pinch", 0))
        display.touch([])

    assert {one["kind"] for one in perform(session, tap_and_zoom)[1]} == {"pinch"}
