"""What the tests with a real Chromium share: Weston, and a page that does as it is told."""

import http.server
import json
import queue
import struct
import subprocess
import threading
import time
from pathlib import Path

from bench.browser.board import hand_over, unprivileged
from bench.browser.chromium import wait_for
from bench.browser.display import HEIGHT, NOTCH_PX, WIDTH, Display, fingers
from tests.harness import environment, run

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
        answer = [await eval(await reply.text())];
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
                self.reply(PAGE if self.path == "/secret-path" else "<p>Another page")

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
        folder.mkdir(mode=0o700)
        run("cc", "-shared", "-fPIC", *flags.stdout.split(), "-o", folder / "input.so",
            Path(__file__).with_name("weston_input.c"))
        hand_over(folder)
        self.environment = {"XDG_RUNTIME_DIR": str(folder), "WAYLAND_DISPLAY": "test"}
        self.flags = ["--ozone-platform=wayland"]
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

    def hold_control(self, held):
        self.send("k", 29, y=held)

    def close(self):
        self.server.terminate()
        self.server.communicate(timeout=60)
