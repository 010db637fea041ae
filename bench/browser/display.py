"""Real input events on a display with no hardware, and the gestures that are made of them."""

import os
import socket
import struct
import subprocess
import time
from pathlib import Path
from typing import Callable, Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT = 540, 720
NOTCH_PX = 120

Point = tuple[float, float]


class Display:
    environment: dict[str, str]
    protocol: str
    fingers = 0
    moved = 0.0  # just before the last movement was sent, on the monotonic clock

    def send_touch(self, finger: int, phase: int, point: Point) -> None:
        """`phase` is 0 for down, 1 for a move and 2 for up."""
        raise NotImplementedError

    def touch(self, points: Sequence[Point]) -> None:
        """Puts fingers at the points, and lifts any others."""
        if points and self.fingers:
            self.moved = time.monotonic()
        for finger in range(max(len(points), self.fingers)):
            if finger < len(points):
                self.send_touch(finger, int(finger < self.fingers), points[finger])
            else:
                self.send_touch(finger, 2, (0, 0))
        self.fingers = len(points)


class X11(Display):
    """Xorg, with smooth events through its inputtest driver, and buttons and keys through XTEST."""

    def __init__(self) -> None:
        script = 'echo "$DISPLAY" "$VIRTUAL_TOUCH_SOCKET" "$VIRTUAL_POINTER_SOCKET"; cat'
        self.server = subprocess.Popen([ROOT / "scripts/virtual-display", "sh", "-c", script],
                                       stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.server.stdout
        name, touch, pointer = self.server.stdout.readline().split()
        self.environment = {"DISPLAY": name}
        self.protocol = "x11"
        # Without real devices, Xorg numbers the keys in a way that no desktop does, and takes the
        # down arrow for one that does not repeat.
        subprocess.run(["setxkbmap", "-display", name, "-rules", "evdev", "us"], check=True)
        subprocess.run(["xset", "-display", name, "r", "116"], check=True)
        self.touch_device, self.pointer = self.connect(touch), self.connect(pointer)
        self.xdotool = subprocess.Popen(["xdotool", "-"], env={**os.environ, **self.environment},
                                        stdin=subprocess.PIPE, text=True)

    @staticmethod
    def connect(path: str) -> socket.socket:
        device = socket.socket(socket.AF_UNIX)
        device.settimeout(60)
        device.connect(path)
        device.sendall(struct.pack("IIHH", 12, 0, 1, 1))
        device.recv(12)
        return device

    @staticmethod
    def valuators(values: dict[int, float]) -> bytes:
        mask = sum(1 << axis for axis in values).to_bytes(8, "little")
        return struct.pack("I8s128d", 0, mask, *(values.get(axis, 0) for axis in range(128)))

    def send_touch(self, finger: int, phase: int, point: Point) -> None:
        place = {0: point[0] / WIDTH * 0xffff, 1: point[1] / HEIGHT * 0xffff} if phase < 2 else {}
        body = struct.pack("II", finger + 1, 18 + phase) + self.valuators(place)
        self.touch_device.sendall(struct.pack("II", 8 + len(body), 6) + body)

    def smooth_scroll(self, pixels: float) -> None:
        self.moved = time.monotonic()
        body = struct.pack("II", 0, 0) + self.valuators({3: pixels})
        self.pointer.sendall(struct.pack("II", 8 + len(body), 2) + body)

    def tell(self, command: str) -> None:
        print(command, file=self.xdotool.stdin, flush=True)

    def wheel(self, notches: int) -> None:
        self.moved = time.monotonic()
        self.tell("mousedown {0}\nmouseup {0}".format(5 if notches > 0 else 4))

    def point_at(self, point: Point) -> None:
        self.tell(f"mousemove {point[0]} {point[1]}")

    def button(self, down: bool) -> None:
        self.tell("mousedown 1" if down else "mouseup 1")

    def key(self, code: int, down: bool) -> None:
        """`code` is the kernel's."""
        self.tell(f"{'keydown' if down else 'keyup'} {code + 8}")

    def touchpad_pinch(self, phase: int, scale: float) -> None:
        body = struct.pack("HHI6d", 27 + phase, 2, 0, 0, 0, 0, 0, scale, 0)
        self.pointer.sendall(struct.pack("II", 8 + len(body), 7) + body)

    def close(self) -> None:
        self.xdotool.communicate(timeout=60)
        self.touch_device.close()
        self.pointer.close()
        self.server.communicate(timeout=60)


def play(step: Callable[[float], None], seconds: float, hertz: float) -> float:
    """Calls `step` with the time so far, `hertz` times a second. Returns how long that took."""
    start = time.monotonic()
    for turn in range(round(seconds * hertz) + 1):
        time.sleep(max(0, start + turn / hertz - time.monotonic()))
        step(turn / hertz)
    return time.monotonic() - start


def fingers(kind: str, offset: float) -> list[Point]:
    """Where a scroll or a pinch has its fingers, `offset` pixels into a stroke of up to 380."""
    x = 0.6 * WIDTH
    if kind == "pinch":
        return [(x, 320 - offset / 2), (x, 500 + offset / 2)]
    return [(x, 600 - offset)]


def stroke(display: Display, kind: str, rate: float, seconds: float, hertz: float = 120,
           legs: Optional[int] = None, fling: bool = False) -> float:
    """Moves out and back at `rate` pixels a second, and returns the rate that it really had."""
    slop = 40
    distance = rate * seconds
    leg = distance / (legs or 2 * -(-distance // 680))
    display.touch(fingers(kind, 0))
    time.sleep(0.01)
    took = play(lambda now: display.touch(
        fingers(kind, slop + leg - abs(rate * now % (2 * leg) - leg))), seconds, hertz)
    if not fling:
        time.sleep(0.15)
    display.touch([])
    return distance / took
