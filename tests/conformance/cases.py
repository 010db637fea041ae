"""Other people's OpenCL programs, and what must be the same in their output."""

import hashlib
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional

CLIENTS = Path(__file__).parent / "clients"


def whole_output(text):
    return text


@dataclass(frozen=True)
class Case:
    name: str
    command: tuple
    essence: Callable = whole_output  # of its standard output; false if the program failed
    essence_with_server_devices: Optional[Callable] = None
    launches: bool = True  # whether it is sure to run a kernel
    prints_digests: bool = False  # and its essence is the list of them
    keeps_binaries: bool = False  # in a cache of its own
    env: dict = field(default_factory=dict)


def piglit_essence(text):
    verdicts = re.findall(r"^PIGLIT: .*", text, re.M)
    return bool(verdicts) and bool(re.search(r'"result": "(pass|warn)"', verdicts[-1])) and verdicts


def piglit_folder():
    return next(Path("/usr/lib").glob("*/piglit"))


def piglit_api():
    for pattern in ("cl-api-*", "cl-custom-*"):
        for program in sorted(piglit_folder().glob(f"bin/{pattern}")):
            yield Case(program.name, (program,), piglit_essence, launches=False)


def piglit_programs(folder):
    tester, folder = piglit_folder() / "bin/cl-program-tester", piglit_folder() / folder
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".cl", ".program_test"):
            yield Case(str(path.relative_to(folder)), (tester, path), piglit_essence)


def clinfo_limits(text):
    """What a program sizes its work by. Server devices rightly hide some other things."""
    return re.findall(r"CL_DEVICE_(?:NAME|VENDOR|TYPE|ADDRESS_BITS|\w+_FP_CONFIG|\w+_MEM_SIZE"
                      r"|MAX_(?:WORK|COMPUTE|CONSTANT|MEM|PARAMETER)\w+|IMAGE\w+) .*", text)


def clinfo_essence(text):
    """Limits are the lower of the two devices', which tests/layer/test_fit.py checks."""
    return re.sub(r"\+eoffload|CL_DEVICE_(MAX_WORK_(GROUP_SIZE|ITEM_SIZES)|LOCAL_MEM_SIZE) .*", "",
                  text)


def clinfo():
    yield Case("raw", ("clinfo", "--raw"), clinfo_essence,
               clinfo_limits, launches=False)


def clpeak_essence(text):
    """Its figures are timings, so only which of them it could measure counts."""
    return re.findall(r"^ +([^:\n]+?) *: [\d.]+(?: us)?$", text, re.M)[1:]


def clpeak():
    for name in ("global-bandwidth", "compute-sp", "compute-dp", "compute-integer",
                 "compute-intfast", "transfer-bandwidth", "kernel-latency"):
        yield Case(name, ("clpeak", f"--{name}"), clpeak_essence,
                   launches=name != "transfer-bandwidth")


def clblast_essence(text):
    return re.findall(r"\d+ test\(s\) \w+", text)


def clblast():
    for program in sorted(Path("/usr/bin").glob("clblast_test_*")):
        yield Case(program.name.removeprefix("clblast_test_"), (program,), clblast_essence)


def hashcat():
    """Each recovers a word that we just hashed. Wider vectors take Intel's compiler minutes."""
    command = ("hashcat", "--quiet", "--force", "--potfile-disable", "--restore-disable",
               "--logfile-disable", "--opencl-device-types=1", "--backend-vector-width=1")
    for name, arguments in {
        "md5-mask": ("-m0", "-a3", hashlib.md5(b"fox").hexdigest(), "?l?l?l"),
        "sha1-words": ("-m100", "-a0", "-O", hashlib.sha1(b"heron").hexdigest(),
                       CLIENTS / "words.txt"),
    }.items():
        yield Case(name, (*command, f"--session={name}", *arguments), str.split,
                   keeps_binaries=True)


# tonemap is left out: natively it gives other frames in each run.
FFMPEG_FILTERS = {
    "avgblur": "avgblur_opencl=3",
    "boxblur": "boxblur_opencl=2:2",
    "colorkey": "colorkey_opencl=red:0.3:0.1",
    "convolution": "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0",
    "deshake": "deshake_opencl",
    "dilation": "dilation_opencl",
    "erosion": "erosion_opencl",
    "nlmeans": "nlmeans_opencl=3:3:3:5:5",
    "overlay": "split[a][b];[b]transpose_opencl[c];[a][c]overlay_opencl=16:8",
    "pad": "pad_opencl=200:160:8:8:blue",
    "prewitt": "prewitt_opencl",
    "program": f"program_opencl=source={CLIENTS / 'invert.cl'}:kernel=invert",
    "roberts": "roberts_opencl",
    "sobel": "sobel_opencl",
    "transpose": "transpose_opencl=clock",
    "unsharp": "unsharp_opencl=5:5:1.5",
    "xfade": "split[a][b];[b]sobel_opencl[c];[a][c]xfade_opencl=wipeleft:duration=0.4",
}


def ffmpeg_essence(text):
    return re.findall(r"^0,.*", text, re.M)


def ffmpeg():
    for name, graph in FFMPEG_FILTERS.items():
        form = "format=rgba" if name in ("colorkey", "deshake") else "format=yuv420p"
        yield Case(name, (
            "ffmpeg", "-v", "error", "-init_hw_device", "opencl=cl:0.0", "-filter_hw_device", "cl",
            "-f", "lavfi", "-i", "testsrc2=size=160x128:rate=10:duration=0.6", "-filter_complex",
            f"{form},hwupload,{graph},hwdownload,{form}", "-f", "framemd5", "-",
        ), ffmpeg_essence)


def opencv():
    for name in ("arithmetic", "filters", "geometry", "statistics"):
        yield Case(name, (sys.executable, CLIENTS / "opencv_client.py", name), str.split,
                   prints_digests=True, keeps_binaries=True, env={"OPENCV_OPENCL_DEVICE": ":CPU:0"})


def pyopencl():
    for name in ("basics", "elementwise", "reductions", "scans"):
        yield Case(name, (sys.executable, CLIENTS / "pyopencl_client.py", name),
                   keeps_binaries=True)


SUITES = {
    "piglit-api": piglit_api,
    "piglit-execute": lambda: piglit_programs("tests/cl/program/execute"),
    "piglit-generated": lambda: piglit_programs("generated_tests/cl"),
    "clinfo": clinfo,
    "clpeak": clpeak,
    "clblast": clblast,
    "hashcat": hashcat,
    "ffmpeg": ffmpeg,
    "opencv": opencv,
    "pyopencl": pyopencl,
}
