"""Debian's browsers under the library: unprivileged, sandboxed, and with no way off loopback."""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator, Sequence, TypeVar

from bench.browser.board import hand_over, unprivileged
from bench.browser.display import HEIGHT, WIDTH, Display
from bench.browser.processes import cpu_seconds, descendants

CHROMIUM_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server", "--test-type",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--password-store=basic",
    "--disable-features=Translate", "--window-position=0,0", f"--window-size={WIDTH},{HEIGHT}",
]

# No first-run pages or bars in front of the page.
FIREFOX_PREFERENCES = {
    "browser.aboutwelcome.enabled": False, "browser.preonboarding.enabled": False,
    "browser.shell.checkDefaultBrowser": False, "browser.translations.enable": False,
    "browser.startup.homepage_override.mstone": "ignore", "termsofuse.bypassNotification": True,
    "datareporting.policy.dataSubmissionEnabled": False, "network.manage-offline-status": False,
}

CLONE_NEWNET = 0x40000000
OUTER_NETWORK = os.readlink("/proc/self/ns/net")

Value = TypeVar("Value")


def wait_for(condition: Callable[[], Value], what: str, seconds: float = 25) -> Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """Puts this thread, and what it starts, in a network namespace of its own. Needs root."""
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as outside:
        if libc.unshare(CLONE_NEWNET) < 0:
            raise OSError(ctypes.get_errno(), "cannot make a network namespace")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield
        finally:
            libc.setns(outside.fileno(), CLONE_NEWNET)


def stage(build: Path, folder: Path) -> Path:
    """Copies the products to where an unprivileged user can reach them."""
    folder.mkdir()
    for name in ("eoffload", "hwctld", "libeoffload-browser.so"):
        shutil.copy(build / name, folder)
    return folder


class Browser:
    """`command` is what starts it, if not LD_PRELOAD and its plain name."""
    program: str
    variables: dict[str, str] = {}

    def prepare(self, profile: Path) -> list[str]:
        """Returns its flags."""
        raise NotImplementedError

    def __init__(self, products: Path, display: Display, arguments: Sequence[str],
                 environment: dict[str, str], command: Sequence[str] = (), **options: Any) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="eoffload-browser-"))
        self.display = display
        self.flags = self.prepare(self.folder / "profile")
        hand_over(self.folder)
        self.gestures_read = 0
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("XDG_", "EOFFLOAD_", "DBUS_", "WAYLAND_"))}
        own = {**self.variables, "HOME": str(self.folder), "TMPDIR": str(self.folder),
               "EOFFLOAD_REPORT": str(self.folder / "report"),
               "EOFFLOAD_GESTURE_LOG": str(self.folder / "gestures")}
        if not command:
            own["LD_PRELOAD"] = str(products / "libeoffload-browser.so")
        self.environment = {**inherited, **own, **display.environment, **environment}
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [*(command or [self.program]), *self.flags, *arguments],
                env=self.environment, cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
                **unprivileged(), **options)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def cpu_seconds(self) -> float:
        return sum(cpu_seconds(pid) or 0
                   for pid in [self.process.pid, *descendants(self.process.pid)])

    def settle(self) -> None:
        """Waits until it has started and loaded, as far as its CPU time shows."""
        def is_idle() -> bool:
            before = self.cpu_seconds()
            time.sleep(0.5)
            return before > 0.5 and 0 <= self.cpu_seconds() - before < 0.06

        wait_for(is_idle, "the browser to settle")

    def quit(self) -> None:
        self.process.terminate()
        self.process.wait(timeout=120)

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


class Chromium(Browser):
    program = "chromium"

    def prepare(self, profile: Path) -> list[str]:
        return [f"--user-data-dir={profile}", *CHROMIUM_FLAGS,
                f"--ozone-platform={self.display.protocol}"]


class Firefox(Browser):
    """It has no flag that keeps it off the network, so it starts only within loopback_only()."""
    program = "firefox-esr"
    variables = {"MOZ_USE_XINPUT2": "1"}  # without it, a finger on X11 is only a mouse

    def prepare(self, profile: Path) -> list[str]:
        if os.readlink("/proc/thread-self/ns/net") == OUTER_NETWORK:
            raise OSError("Firefox must run in a network namespace")
        profile.mkdir()
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in FIREFOX_PREFERENCES.items()))
        return ["--profile", str(profile), "--width", str(WIDTH), "--height", str(HEIGHT)]
