"""Unpacks the pages of pages.txt into FOLDER, and links to them from FOLDER/seen and /unseen."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def unpack(source: str, package: str, folder: Path) -> Path:
    """Returns the root of the package's files. Debian's share one, as they link to each other."""
    root = folder / "packages" / ("debian" if source == "debian" else package)
    done = root / f".{package}.unpacked"
    if done.exists():
        return root
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as download:
        fetch = ["apt-get", "download", "-qq"] if source == "debian" else ["npm", "pack", "-s"]
        if not shutil.which(fetch[0]):
            sys.exit(f"{package} is downloaded with {fetch[0]}; install that")
        result = subprocess.run([*fetch, package], cwd=download, capture_output=True, text=True,
                                timeout=600)
        if result.returncode:
            sys.exit(f"cannot download {package}: {result.stderr}")
        archive = str(next(Path(download).iterdir()))
        subprocess.run(["dpkg", "-x", archive, str(root)] if source == "debian" else
                       ["tar", "xf", archive, "-C", str(root), "--strip-components=1"], check=True)
    done.touch()
    return root


def fetch_pages(folder: Path) -> None:
    for line in Path(__file__).with_name("pages.txt").read_text().splitlines():
        words = line.split()
        if line.startswith("#"):
            continue
        if not line.startswith(" "):
            root = unpack(words[0], words[1], folder)
            continue
        link = folder / ("unseen" if words[2:] == ["unseen"] else "seen") / f"{words[0]}.html"
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to((root / words[1]).resolve(strict=True))


if __name__ == "__main__":
    fetch_pages(Path(sys.argv[1]))
