"""Other people's programs. Each runs in a home folder of its own, and leaves its result there."""

import hashlib
import sys
from array import array
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

from bench.apps import darktable
from bench.rig import Environment

CLIENTS = Path(__file__).parent / "clients"
OPENCV = {"OPENCV_OPENCL_DEVICE": ":CPU:0", "OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES": "1"}


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]
    driver: str = "pocl"  # the client's
    environment: Environment = field(default_factory=dict)
    furnish: Optional[Callable[[Path, list[Environment]], None]] = None  # a home, for these drivers
    result: str = "result"
    numbers: str = "B"  # what that file holds, as `array` names it
    tolerance: float = 0.002  # drivers round differently

    def agree(self, native: bytes, other: bytes) -> bool:
        """Whether the differences add up to no more than the tolerated share of the values."""
        if len(native) != len(other):
            return False
        expected, found = array(self.numbers, native), array(self.numbers, other)
        return native == other or (sum(abs(a - b) for a, b in zip(expected, found))
                                   <= self.tolerance * sum(abs(a) for a in expected))


def script(name: str) -> tuple[str, ...]:
    return sys.executable, str(CLIENTS / f"{name}.py"), "result"


def nlmeans(size: str, frames: int) -> Program:
    return Program((
        "ffmpeg", "-v", "error", "-y", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device",
        "cl", "-f", "lavfi", "-i", f"testsrc2=size={size},noise=alls=12:allf=t", "-frames:v",
        str(frames), "-vf", "format=yuv420p,hwupload,nlmeans_opencl=8,hwdownload,format=yuv420p",
        "-f", "rawvideo", "result"))


HASHCAT = Program((
    "hashcat", "--quiet", "--force", "--potfile-disable", "--restore-disable", "--logfile-disable",
    "--opencl-device-types=1", "--backend-vector-width=1", "--hash-type=0", "--attack-mode=3",
    "--optimized-kernel-enable", "--outfile=result",
    hashlib.md5(b"heron7").hexdigest(), "?l?l?l?l?l?d"), tolerance=0)

PROGRAMS = {
    "ffmpeg": nlmeans("320x240", 6),
    "filters": Program(script("opencv_filters"), environment=OPENCV),
    "dnn": Program(script("opencv_dnn"), environment=OPENCV, numbers="f"),
    "hashcat": HASHCAT,
    # Its kernels do not build on PoCL 3.1.
    "darktable": Program(darktable.COMMAND, "intel", furnish=darktable.furnish,
                         result="result.ppm"),
    "clblast": Program(script("clblast_gemm"), numbers="f"),
}
