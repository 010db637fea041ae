"""Usage: assemble.py BUILD FOLDER PROGRAM...

Lays out the bundle like a built clone, so that the tests and the benchmark run as they are. It gets
this Python, and every library but the C library's own. Run it in the root of the clone.
"""

import contextlib
import importlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path.cwd()
LOADER = "libOpenCL.so.1"
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
NEEDLESS = shutil.ignore_patterns("__pycache__", "config-*", "dist-packages", "distutils",
                                  "ensurepip", "idlelib", "lib-dynload", "lib2to3", "pydoc_data",
                                  "sitecustomize.py", "test", "tkinter")

# A driver needs the host's own.
C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv))\.so")


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def modules_in_use() -> set[Path]:
    """Collecting the tests also proves that they can be imported."""
    sys.path.insert(0, str(ROOT))
    for name in ("bench.speed.__main__", "tests.bundle.report", "pytest_timeout", "fcntl", "pdb"):
        importlib.import_module(name)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with contextlib.redirect_stdout(io.StringIO()) as listing:
        status = pytest.main(["--collect-only", "tests/bundle/on_gpu.py"])
    if status != 0:
        sys.exit(listing.getvalue())
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    others = {Path(file) for file in files if file and file != __file__}
    return others | {ROOT / "tests/conftest.py"}


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.borrowed: set[Path] = set()

    def copy(self, source: Path, name: object) -> Path:
        target = self.folder / str(name)
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, ignore=NEEDLESS, dirs_exist_ok=True)
        else:
            shutil.copy(source, target)
        if source != STANDARD_LIBRARY and not source.is_relative_to(ROOT):
            self.borrowed.add(source.resolve())
        return target

    def add_binary(self, source: Path, name: object) -> None:
        """A RUNPATH is not inherited, so a driver never gets our libraries in place of its own."""
        target = self.copy(source, name)
        output("strip", "--strip-unneeded", target)
        up = "/.." * (len(Path(str(name)).parts) - 1)
        output("patchelf", "--set-rpath", f"$ORIGIN{up}/lib", target)
        for library, path in re.findall(r"(\S+) => (/\S+)", output("ldd", source)):
            place = f"{'loader' if library == LOADER else 'lib'}/{library}"
            if not C_LIBRARY.match(Path(library).name) and not (self.folder / place).exists():
                self.add_binary(Path(path), place)

    def add_python(self) -> None:
        home = Path("python/lib") / STANDARD_LIBRARY.name
        self.add_binary(Path(sys.executable), "python/bin/python3")
        self.copy(STANDARD_LIBRARY, home)
        packages = set()
        for file in modules_in_use():
            if file.is_relative_to(ROOT):
                self.copy(file, file.relative_to(ROOT))
            elif file.parent.name == "lib-dynload":
                self.add_binary(file, home / "lib-dynload" / file.name)
            packages |= {path for path in (file, *file.parents)
                         if path.parent.name == "dist-packages"}
        for package in packages:
            self.copy(package, home / package.name)

    def add_licences(self) -> None:
        """dpkg knows some files by their place before /lib moved into /usr."""
        patterns = [f"*{path}".replace("*/usr/", "*/") for path in self.borrowed]
        owners = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True,
                                text=True, check=False).stdout
        for package in set(re.findall(r"^([^ :,]+)[:,]", owners, re.M)):
            self.copy(Path("/usr/share/doc", package, "copyright"), f"licences/{package}")
        self.copy(ROOT / "packaging/debian/copyright", "licences/eoffload")
        self.copy(Path("/usr/share/common-licenses"), "licences/common-licenses")


def main(build: str, folder: str, *programs: str) -> None:
    bundle = Bundle(Path(folder))
    for program in programs:
        bundle.add_binary(ROOT / build / program, f"build/{program}")
    bundle.add_binary(Path("/usr/bin/clinfo"), "build/clinfo")
    for library in Path("/usr/lib").glob("*/libIPSec_MB.so.?"):  # see wire/intel_gcm.c
        bundle.add_binary(library, f"lib/{library.name}")
    bundle.add_python()
    for name in ("packaging/bundle/run", "setup.cfg"):
        bundle.copy(ROOT / name, Path(name).name)
    bundle.add_licences()


if __name__ == "__main__":
    main(*sys.argv[1:])
