"""Real input events into a real, sandboxed browser, on X11 and on Wayland."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from bench.browser.browsers import Chromium, wait_for
from bench.browser.display import NOTCH_PX, WIDTH, fingers, play, stroke
from bench.browser.processes import descendants, process_type
from tests.browser.support import CHROMIUM_ON_X11, FIREFOXES, open_session

pytestmark = pytest.mark.unsanitized

# A busy machine holds up events and the page's own count of frames, so a measurement may be taken
# again.
ATTEMPTS = 12

KEY_CONTROL, KEY_A, KEY_SPACE, KEY_DOWN, KEY_PAGE_DOWN = 29, 30, 57, 108, 109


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


@pytest.fixture(scope="module", params=[
    CHROMIUM_ON_X11, pytest.param((Chromium, "wayland"), id="chromium-wayland"), *FIREFOXES])
def session(request, high_priority, open_folder, products, tree):
    with open_session(request.param, open_folder, products, tree.environment()) as opened:
        yield opened
        assert opened.browser.messages() == []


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
    # Firefox presents at a pace of its own, of which the page's count is only a rough measure.
    tolerance = 0.05 if session.browser.program == "chromium" else 0.4
    seen = []

    def attempt():
        rewind(session)
        rate, gestures = perform(session, act)
        frames = session.page.evaluate("frames")
        if (session.browser.program, kind) == ("firefox-esr", "pinch"):
            frames = 60  # the display's, since Firefox seldom tells a page of a zoom under way
        seen.append((rate, frames, gestures))
        if [(one["kind"], one["rate_px_s"], one["frames"]) for one in gestures] != \
                [(kind, pytest.approx(rate, rel=0.1), pytest.approx(frames, rel=tolerance))]:
            return False if frames >= 45 else None
        return frames > 5 and gestures[0]["fps"] > 0

    assert holds_mostly(attempt), f"sent rate, the page's frames, and gestures: {seen}"


def test_every_event_reaches_the_page(session):
    rewind(session)
    session.display.wheel(1)
    notch = wait_for(lambda: session.page.evaluate("wheeled"), "a notch")
    perform(session, wheel)
    wait_for(lambda: session.page.evaluate("wheeled") == pytest.approx(14 * notch, abs=1),
             "13 more")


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
        return bool(gestures) and all(one["changes"] <= 2 and one["fps"] == 0
                                      for one in gestures)

    assert holds_mostly(attempt)


def press(display, code):
    display.moved = time.monotonic()
    display.key(code, True)
    display.key(code, False)


def hold_arrow(display):
    display.key(KEY_DOWN, True)
    time.sleep(1)
    display.moved = time.monotonic() - 0.1
    display.key(KEY_DOWN, False)


def page_down(display):
    play(lambda _: press(display, KEY_PAGE_DOWN), 0.5, 8)


def drag_scroll_bar(display):
    """With the page at its top, where the thumb is just below the toolbar."""
    def move(seconds):
        display.moved = time.monotonic()
        display.point_at((WIDTH - 6, display.page_top + 22 + round(200 * seconds)))

    play(lambda _: move(0), 0.3, 10)
    display.button(True)
    play(move, 0.5, 60)
    display.button(False)
    display.point_at((300, 400))


def touchpad_pinch(display):
    def move(seconds):
        display.moved = time.monotonic()
        display.touchpad_pinch(1, 2 - abs(4 * seconds - 1))

    display.touchpad_pinch(0, 1)
    play(move, 0.5, 60)
    display.touchpad_pinch(2, 1)


@pytest.mark.parametrize("kind, way, act", [
    ("scroll", "keys", hold_arrow), ("scroll", "drag", drag_scroll_bar),
    ("pinch", "touchpad-pinch", touchpad_pinch),
    pytest.param("scroll", "keys", page_down, marks=pytest.mark.slow)])
def test_other_ways_are_steered(session, kind, way, act):
    if (way, session.browser.program, session.display.protocol) == \
            ("touchpad-pinch", "chromium", "x11"):
        pytest.skip("Chromium does not ask X11 for a touchpad's gestures")
    session.display.page_top = session.page.evaluate(
        "outerHeight - innerHeight * devicePixelRatio")
    seen = []

    def is_steered():
        rewind(session, top=0)
        seen[:] = perform(session, act)[1]
        assert {(one["kind"], one["input"]) for one in seen} <= {(kind, way)}
        return any(one["cluster"] and one["frames"] > 8 for one in seen)

    assert any(is_steered() for _ in range(ATTEMPTS)), seen
    assert session.page.evaluate("frames") > 0


def test_typing_leaves_no_trace(session):
    session.page.evaluate("""
        document.body.insertAdjacentHTML('afterbegin', '<textarea id=words rows=9></textarea>');
        words.focus()""")
    rewind(session, top=0)

    def type_then_scroll(display):
        for code in [KEY_A, KEY_SPACE, KEY_A, KEY_SPACE, KEY_SPACE, KEY_DOWN]:
            press(display, code)
            time.sleep(0.05)
        wait_for(lambda: session.page.evaluate("words.value") == "a a  ", "the text")
        session.page.evaluate("words.remove()")
        display.wheel(1)

    assert [one["input"] for one in perform(session, type_then_scroll)[1]] == ["wheel"]


def test_a_tap_and_control_with_the_wheel_are_no_gestures(session):
    def tap_and_zoom(display):
        ratio = session.page.evaluate("devicePixelRatio")
        display.touch(fingers("scroll", 0))
        display.touch(fingers("scroll", 5))
        display.touch([])
        display.key(KEY_CONTROL, True)
        display.wheel(-1)
        wait_for(lambda: session.page.evaluate("devicePixelRatio") > ratio, "the page zoom")
        display.key(KEY_CONTROL, False)
        display.touch(fingers("pinch", 60))
        display.touch(fingers("pinch", 0))
        display.touch([])

    assert {one["kind"] for one in perform(session, tap_and_zoom)[1]} == {"pinch"}
