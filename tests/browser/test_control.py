"""What the library does to the machine and to the browser, and what it does when it cannot."""

import json
import os
import signal
import socket
import time
from pathlib import Path

import pytest

from bench.browser.processes import descendants, process_type
from bench.browser.browsers import Chromium, wait_for
from bench.browser.display import fingers, stroke
from tests.browser.support import AS_FOUND, Page, limits
from tests.harness import ROOT

pytestmark = pytest.mark.unsanitized


@pytest.fixture(scope="module")
def model(open_folder):
    """Its frame rate rises with speed, and falls as a page has more nodes."""
    path = open_folder / "model.json"
    path.write_bytes((ROOT / "tests/browser/fixtures/model-v1.json").read_bytes())
    return path


def drag_until(display, condition, what):
    """Keeps a finger moving, and leaves it down."""
    def step():
        display.touch(fingers("scroll", 50 + abs(time.monotonic() * 500 % 600 - 300)))
        return condition()

    if not display.fingers:
        display.touch(fingers("scroll", 0))
    return wait_for(step, what)


def affinities(browser, kind):
    found = set()
    for pid in descendants(browser.process.pid):
        for thread in Path(f"/proc/{pid}/task").glob("*") if process_type(pid) == kind else []:
            try:
                found.add(frozenset(os.sched_getaffinity(int(thread.name))))
            except ProcessLookupError:
                pass
    return found


def listening_ports(browser):
    inodes = set()
    for link in Path(f"/proc/{browser.process.pid}/fd").iterdir():
        try:
            inodes.add(os.readlink(link))
        except FileNotFoundError:
            pass
    rows = [line.split() for name in ("tcp", "tcp6") if Path("/proc/net", name).exists()
            for line in Path("/proc/net", name).read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in inodes]


def test_feedback_alone_finds_a_cheap_setting_and_a_kill_restores_all(x11, products, tree):
    everywhere = {frozenset(os.sched_getaffinity(0))}
    little, big = ({frozenset([tree.cpus[name]])} for name in ("little", "big"))
    environment = {**tree.environment(), "EOFFLOAD_MIN_FPS": "3"}
    with Page() as page, Chromium(products, x11, [page.url], environment) as browser:
        page.await_input(x11)
        assert b"remote-debugging" not in Path(f"/proc/{browser.process.pid}/cmdline").read_bytes()
        drag_until(x11, lambda: tree.limits("little") == ["200000"] * 2 and
                   little <= affinities(browser, "renderer") and
                   affinities(browser, "gpu-process") == big, "the cheapest setting")
        x11.touch([])
        wait_for(lambda: limits(tree) == AS_FOUND and
                 affinities(browser, "renderer") == everywhere, "the release")

        drag_until(x11, tree.held, "a lease")
        browser.process.kill()
        x11.touch([])
        wait_for(lambda: limits(tree) == AS_FOUND, "the machine to be restored")
        assert browser.messages() == []


def test_features_follow_the_page_and_nothing_of_it_is_kept(x11, products, tree, model):
    environment = {**tree.environment(), "EOFFLOAD_FPS_MODEL": str(model), "EOFFLOAD_LOG": "info",
                   "EOFFLOAD_BROWSER_POLICY": "paper"}
    arguments = ["--disable-popup-blocking", "--disable-blink-features=WebShare"]
    with Page() as page, Chromium(products, x11, [*arguments, page.url], environment) as browser:
        def sizes():
            return [int(line.split()[-2]) for line in browser.messages() if "features" in line]

        def try_a_scroll():
            stroke(x11, "scroll", 600, 0.3)
            gesture = browser.await_gestures()[-1]
            assert gesture["predicted"]
            return gesture["cluster"] and (gesture["cluster"], gesture["khz"])

        def choice():
            return wait_for(try_a_scroll, "a steered gesture")

        wait_for(lambda: 405 in sizes(), "the features of the loaded page")
        page.await_input(x11)
        assert page.evaluate("navigator.webdriver") is False
        assert listening_ports(browser) == []
        page.evaluate("add(100)")
        small_page = choice()
        page.evaluate("add(3500)")
        wait_for(lambda: 4005 in sizes(), "the features of the grown page")
        assert 505 not in sizes()
        assert (small_page, choice()) == (("little", 800000), ("big", 900000))
        page.evaluate("void open('/other')")
        wait_for(lambda: sizes()[-1] == 4, "the features of the new tab")

        browser.process.send_signal(signal.SIGTERM)
        browser.process.wait(timeout=120)
        [report] = map(json.loads, browser.lines("report"))
        assert {"kind", "rate_px_s", "fps", "cluster", "khz"} <= set(report["gestures"][0])
        assert "secret" not in str([report, browser.lines("gestures"), browser.messages()])
        assert limits(tree) == AS_FOUND


def test_the_users_own_pipe_is_left_alone(x11, products, tree, model):
    environment = {**tree.environment(), "EOFFLOAD_FPS_MODEL": str(model),
                   "LD_PRELOAD": str(products / "libeoffload-browser.so")}
    ours, theirs = socket.socketpair()
    command = ["bash", "-c", f'exec chromium "$@" 3<&{theirs.fileno()} 4>&3', "bash"]
    with ours, theirs, Chromium(products, x11, ["--remote-debugging-pipe", "about:blank"],
                                environment, command, pass_fds=[theirs.fileno()]) as browser:
        ours.settimeout(120)
        ours.sendall(b'{"id": 77, "method": "Browser.getVersion"}\0')
        assert json.loads(ours.recv(65536).split(b"\0")[0])["id"] == 77
        [line] = browser.messages()
        assert "pipe is in use" in line


@pytest.mark.parametrize("fault, words", [
    ("no cpufreq", "the browser runs as usual"),
    ("another machine's model", "made for another machine"),
])
def test_browse_goes_on_after_one_line(x11, products, tree, model, open_folder, fault, words):
    foreign = open_folder / "foreign.json"
    foreign.write_text(model.read_text().replace("little:1x1400MHz", "little:4x1800MHz"))
    environment = {**tree.environment(), "EOFFLOAD_REPORT": ""}
    if fault == "no cpufreq":
        bare = open_folder / "bare/devices/system/cpu"
        (bare / "cpu0").mkdir(parents=True)
        for state in ("possible", "present", "online"):
            (bare / state).write_text("0\n")
        environment["EOFFLOAD_SYSFS"] = str(open_folder / "bare")
    command = [products / "eoffload", "browse", "--model", foreign, "--"]
    with Page() as page, Chromium(products, x11, [page.url], environment, command) as browser:
        page.await_input(x11)
        stroke(x11, "scroll", 600, 0.4, legs=1)
        gesture = browser.await_gestures()[-1]
        assert not gesture["predicted"]
        wait_for(lambda: page.evaluate("scrollY") > 100, "the page to scroll")
        browser.process.send_signal(signal.SIGINT)
        assert browser.process.wait(timeout=120) == 0
        [line] = browser.messages()
        assert words in line
        summary = "\n".join(browser.lines("log"))
        assert "  scroll: " in summary
        assert fault != "no cpufreq" or "left to the governor" in summary
