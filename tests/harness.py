"""What every test may need: where things are built, and how to run them."""

import functools
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("EOFFLOAD_TEST_BUILD", ROOT / "build"))
SANITIZE = os.environ.get("EOFFLOAD_TEST_SANITIZE", "")
# Compiled kernels, for all tests and builds: compiling is slow, above all under a sanitizer.
KERNEL_CACHES = ROOT / "build" / "test-cache"
DRIVER_CACHE = {"POCL_CACHE_DIR": str(KERNEL_CACHES / "pocl")}
POCL = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd"}


def run(*command, env=None, status=0, timeout=120, **options):
    """Runs a command with `env` added, and checks its exit status unless that is None."""
    options.setdefault("text", True)
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(
        [str(word) for word in command],
        env=environment(env), capture_output=True, timeout=timeout, **options,
    )
    if status is not None:
        assert result.returncode == status, f"{result.stdout[-3000:]}\n{result.stderr[-6000:]}"
    return result


def environment(changes=None):
    """This process's environment with `changes`, where None removes a variable."""
    merged = {**os.environ, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def eoffload(*arguments, **options):
    return run(BUILD / "eoffload", *arguments, **options)


@functools.cache
def preload(library):
    """The LD_PRELOAD value for one of our libraries; a sanitizer's runtime must come first."""
    if not SANITIZE:
        return str(BUILD / library)
    runtime = {"address": "libasan.so", "thread": "libtsan.so"}[SANITIZE]
    return f"{run('cc', f'-print-file-name={runtime}').stdout.strip()}:{BUILD / library}"


def public_data(name):
    """A path in the public data sets, which are not ours to ship. Skips the test without them."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the public data set ../shared/data/{name} is absent")
    return path
