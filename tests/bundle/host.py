"""The OpenCL drivers of the machine on which the bundle runs."""

import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.harness import BUILD, run

# Containers are given this library, but seldom an .icd file that names it.
NVIDIA = "libnvidia-opencl.so.1"


class Driver(NamedTuple):
    """Described by its first device, which the test programs take."""

    vendors: str  # for OCL_ICD_VENDORS
    device: str
    is_gpu: bool


def describe(vendors):
    """Returns None if the driver has no device."""
    try:
        text = run(BUILD / "clinfo", "--raw", env={"OCL_ICD_VENDORS": vendors}, status=None,
                   errors="replace").stdout
    except subprocess.TimeoutExpired:
        return None
    found = [re.search(rf"\sCL_{name}\s+(.*)", text)
             for name in ("DEVICE_NAME", "PLATFORM_NAME", "DRIVER_VERSION", "DEVICE_TYPE")]
    if not all(found):
        return None
    name, platform, version, kind = (each[1].strip() for each in found)
    return Driver(vendors, f"{name} ({platform} {version})", "GPU" in kind and "CPU" not in kind)


def drivers():
    """Those that the loader would take, each once."""
    given = os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors"
    places = sorted(map(str, Path(given).glob("*.icd"))) if Path(given).is_dir() else [given]
    places += filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(":"))
    found = {}
    for driver in filter(None, map(describe, [*places, NVIDIA])):
        found.setdefault(driver.device, driver)
    return list(found.values())
