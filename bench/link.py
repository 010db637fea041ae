"""A loopback link with a delay, a bandwidth, counters and faults: the relay, driven from Python."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("EOFFLOAD_TEST_BUILD", ROOT / "build"))

Direction = Literal["up", "down", "both"]


@dataclass(frozen=True)
class Counts:
    """Bytes and round trips are since the last reset. Requests that overlap are one round trip,
    which needs a delay to be exact; TCP's own handshake is not counted."""

    bytes_up: int
    bytes_down: int
    round_trips: int
    accepted: int
    faults: int


class Link:
    """Clients of `address` reach the server at 127.0.0.1:`server_port`. Use it in a `with`."""

    def __init__(self, server_port: int, preset: str = "loopback", port: int = 0) -> None:
        self._relay = subprocess.Popen(
            [str(BUILD / "bench/relay"), "--control", "--preset", preset, "--listen", str(port),
             str(server_port)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )
        self.address = self._answer().split()[-1]
        self.port = int(self.address.rpartition(":")[2])

    def __enter__(self) -> "Link":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._relay.communicate(timeout=30)
        if self._relay.returncode != 0:
            raise RuntimeError(f"the relay ended with status {self._relay.returncode}")

    def shape(self, round_trip_ms: float, megabytes_a_second: float = 0) -> None:
        """A rate of 0 is no limit. It applies to open connections too."""
        self._command(f"link {round_trip_ms} {megabytes_a_second}")

    def preset(self, name: str) -> None:
        """One of lan, campus, ec2 and loopback."""
        self._command(f"preset {name}")

    def cut(self, after_bytes: int = 0, direction: Direction = "both") -> None:
        """Closes every connection once so many more bytes have arrived. New ones still work."""
        self._command(f"cut {after_bytes} {direction}")

    def freeze(self, after_bytes: int = 0, direction: Direction = "both") -> None:
        """Passes nothing, on new connections either, once so many more bytes have arrived."""
        self._command(f"freeze {after_bytes} {direction}")

    def mend(self) -> None:
        """Thaws, and forgets a fault that has not struck."""
        self._command("mend")

    def reset(self) -> None:
        self._command("reset")

    def counts(self) -> Counts:
        return self._command("counts")

    def _command(self, line: str) -> Counts:
        print(line, file=self._relay.stdin, flush=True)
        answer = json.loads(self._answer())
        if "error" in answer:
            raise ValueError(f"{line}: {answer['error']}")
        return Counts(**answer)

    def _answer(self) -> str:
        assert self._relay.stdout
        line = self._relay.stdout.readline()
        if not line:
            raise RuntimeError(f"the relay ended with status {self._relay.wait()}")
        return line
