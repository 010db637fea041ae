"""What the tests with a real browser share: Weston, and a page that does as it is told."""

import contextlib
import http.server
import json
import os
import queue
import struct
import subprocess
import tempfile
import threading
import time
import types
from pathlib import Path

import pytest

from bench.browser.board import hand_over, unprivileged
from bench.browser.browsers import Chromium, Firefox, loopback_only, wait_for
from bench.browser.display import HEIGHT, NOTCH_PX, WIDTH, X11, Display, fingers
from tests.harness import environment, run

# Those marked slow are run by `make test-browsers`.
FIREFOX = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="needs a namespace")]
CHROMIUM_ON_X11 = pytest.param((Chromium, "x11"), id="chromium-x11")
FIREFOXES = [pytest.param((Firefox, protocol), id=f"firefox-{protocol}", marks=FIREFOX)
             for protocol in ("x11", "wayland")]

AS_FOUND = [["200000", "1400000"], ["200000", "2000000"]]

PAGE = """<!doctype html><title>A secret title</title><body style="margin: 0">
<script>
const add = count => document.body.insertAdjacentHTML('beforeend',
    '<p style="height: 80px; margin: 0; border-top: solid red">Some secret text</p>'.repeat(count));
add(400);
let frames = 0, wheeled = 0, taps = 0, place = '';
addEventListener('pointerup', () => { taps++; });
addEventListener('wheel', event => { wheeled += event.deltaY; }, {passive: true});
function count() {
    const now = `${visualViewport.pageTop} ${visualViewport.scale}`;
    frames += now !== place;
    place = now;
    requestAnimationFrame(count);
}
count();
addEventListener('load', async () => {
    for (let answer = null; ;) {
        const reply = await fetch('/', {method: 'POST', body: JSON.stringify(answer)});
        const script = await reply.text();
        if (script.startsWith('?')) return location.search = script;
        answer = [await eval(script)];
    }
});
</script>"""


class Page:
    """Serves PAGE on loopback, and runs scripts in it without DevTools."""

    def __init__(self):
        self.scripts, self.answers = queue.Queue(), queue.Queue()
        page = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def reply(self, text):
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(text.encode())

            def do_GET(self):
                path, _, title = self.path.partition("?")
                self.reply(PAGE.replace("A secret", title or "A secret")
                           if path == "/secret-path" else "<p>Another page")

            def do_POST(self):
                answer = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if answer:
                    page.answers.put(answer[0])
                self.reply(page.scripts.get())

            def log_message(self, *_):
                pass

        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}/secret-path"
        threading.Thread(target=self.server.serve_forever, args=[0.1], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def evaluate(self, script):
        self.scripts.put(script)
        return self.answers.get(timeout=120)

    def navigate(self, title):
        """To a copy of the page, which goes on answering."""
        self.scripts.put(f"?{title}")

    def await_input(self, display):
        """Chromium drops a finger that lands while it is starting, so tap until one counts."""
        def is_felt():
            display.touch(fingers("scroll", 0))
            display.touch([])
            self.settle()
            return self.evaluate("taps")

        wait_for(is_felt, "the page to feel a tap")

    def settle(self):
        """Returns once the page has not moved for ten frames."""
        self.evaluate("(async () => { for (let still = 0, seen; still < 10; seen = frames) {"
                      "  await new Promise(requestAnimationFrame);"
                      "  still = seen === frames ? still + 1 : 0; } })()")


class Wayland(Display):
    def __init__(self, folder):
        release = run("weston", "--version").stdout.split()[1].partition(".")[0]
        flags = run("pkg-config", "--cflags", f"libweston-{release}")
        run("cc", "-shared", "-fPIC", *flags.stdout.split(), "-o", folder / "input.so",
            Path(__file__).with_name("weston_input.c"))
        hand_over(folder)
        self.environment = {"XDG_RUNTIME_DIR": str(folder), "WAYLAND_DISPLAY": "test"}
        self.protocol = "wayland"
        self.server = subprocess.Popen(
            ["weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--no-config",
             f"--modules={folder}/input.so", "--socket=test", "--idle-time=0", f"--width={WIDTH}",
             f"--height={HEIGHT}", f"--log={folder}/log"],
            env=environment({"XDG_RUNTIME_DIR": folder}), stdin=subprocess.PIPE, bufsize=0,
            **unprivileged())
        wait_for((folder / "test").exists, "Weston")

    def send(self, kind, number=0, x=0, y=0):
        if kind == "s":
            self.moved = time.monotonic()
        self.server.stdin.write(struct.pack("iidd", ord(kind), number, x, y))

    def send_touch(self, finger, phase, point):
        self.send("dmu"[phase], finger, *point)

    def smooth_scroll(self, pixels):
        self.send("s", y=pixels / NOTCH_PX * 10)

    def wheel(self, notches):
        self.send("s", notches, y=notches * 10)

    def point_at(self, point):
        self.send("p", 0, *point)

    def button(self, down):
        self.send("b", y=down)

    def key(self, code, down):
        self.send("k", code, y=down)

    def touchpad_pinch(self, phase, scale):
        self.send("g", phase, y=scale)

    def close(self):
        self.server.terminate()
        self.server.communicate(timeout=60)


@contextlib.contextmanager
def open_session(kind, folder, products, variables, command=()):
    """A browser on a display of its own, with the pointer over the page, which feels input."""
    family, protocol = kind
    with contextlib.ExitStack() as stack:
        if family is Firefox:
            stack.enter_context(loopback_only())
        display = X11() if protocol == "x11" else Wayland(Path(tempfile.mkdtemp(dir=folder)))
        stack.callback(display.close)
        page = stack.enter_context(Page())
        browser = stack.enter_context(family(products, display, [page.url], variables, command))
        page.await_input(display)
        display.point_at((300, 400))
        yield types.SimpleNamespace(display=display, page=page, browser=browser)


def limits(tree):
    return [tree.limits("little"), tree.limits("big")]


def wheel_until(display, condition, what):
    """Goes down the page and back."""
    start = time.monotonic()

    def step():
        display.smooth_scroll(20 if (time.monotonic() - start) % 8 < 4 else -20)
        return condition()

    return wait_for(step, what)
