"""Debian's Chromium under the library: unprivileged, sandboxed, and with no way off loopback."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Sequence, TypeVar

from bench.browser.board import hand_over, unprivileged
from bench.browser.display import HEIGHT, WIDTH, Display

FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", "--test-type",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--password-store=basic",
    "--disable-features=Translate", "--window-position=0,0", f"--window-size={WIDTH},{HEIGHT}",
]

Value = TypeVar("Value")


def wait_for(condition: Callable[[], Value], what: str, seconds: float = 90) -> Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


def stage(build: Path, folder: Path) -> Path:
    """Copies the products to where an unprivileged user can reach them."""
    folder.mkdir()
    for name in ("eoffload", "hwctld", "libeoffload-browser.so"):
        shutil.copy(build / name, folder)
    return folder


class Chromium:
    """`command` is what starts it, if not LD_PRELOAD and its plain name."""

    def __init__(self, products: Path, display: Display, arguments: Sequence[str],
                 environment: dict[str, str], command: Sequence[str] = (), **options: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="eoffload-chromium-"))
        hand_over(self.folder)
        self.display = display
        self.gestures_read = 0
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("XDG_", "EOFFLOAD_", "DBUS_", "WAYLAND_"))}
        own = {"HOME": str(self.folder), "TMPDIR": str(self.folder),
               "EOFFLOAD_REPORT": str(self.folder / "report"),
               "EOFFLOAD_GESTURE_LOG": str(self.folder / "gestures")}
        if not command:
            own["LD_PRELOAD"] = str(products / "libeoffload-browser.so")
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*(command or ["chromium"]), f"--user-data-dir={self.folder}/profile", *FLAGS,
                 *display.flags, *arguments],
                env={**inherited, **own, **display.environment, **environment}, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                **unprivileged(), **options)

    def __enter__(self) -> "Chromium":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def lines(self, name: str) -> list[str]:
        path = self.folder / name
        return path.read_text(errors="replace").split("\n")[:-1] if path.exists() else []

    def messages(self) -> list[str]:
        return [line for line in self.lines("log") if line.startswith("eoffload")]

    def new_gestures(self) -> list[dict[str, Any]]:
        lines = self.lines("gestures")[self.gestures_read:]
        self.gestures_read += len(lines)
        return [json.loads(line) for line in lines]

    def await_gestures(self) -> list[dict[str, Any]]:
        """The new gestures, up to the one that outlasted the display's last movement."""
        found: list[dict[str, Any]] = []
        moment = self.display.moved - 0.002

        def reached() -> bool:
            found.extend(self.new_gestures())
            return bool(found) and found[-1]["start_s"] + found[-1]["seconds"] >= moment

        wait_for(reached, "the end of the gesture")
        return found
