"""
Do page features predict a page's cost? Measures the renderers' CPU time for each frame, with no
quota to add noise, and cross-validates the models on that. The pages are those of the shipped
samples, and made-up ones that show whether the method can find a gain where there is one.
"""

import argparse
import contextlib
import csv
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from bench.browser.board import Tree, hand_over, unprivileged
from bench.browser.browsers import Browser, Chromium, stage
from bench.browser.display import ROOT, X11, stroke
from bench.browser.heavy_pages import write_pages
from bench.browser.pages import fetch_pages
from bench.browser.processes import drawers

RATE = 800
SECONDS = 0.8
TABS = 8  # that have a key of their own

# A repeat is in another pass over all pages, so that it shows the host's drift too.
PASSES = 2

# Samples hold frame rates, so a cost is written as the rate that this share of a CPU would give.
SHARE = 0.05

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    return list(csv.DictReader(path.read_text().splitlines()))


def write_table(path: Path, rows: list[Row]) -> None:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)


def take_features(products: Path, pages: Path, tree: Tree) -> list[Row]:
    """`fps collect` takes them along with its first sample."""
    home = pages.parent
    (products / "virtual-display").write_bytes((ROOT / "scripts/virtual-display").read_bytes())
    subprocess.run(["sh", products / "virtual-display", products / "eoffload", "fps", "collect",
                    pages, home / "samples", "--per-page=1", "--seconds=0.2", "--",
                    "--disable-gpu"],
                   env={"PATH": os.environ["PATH"], "HOME": str(home), **tree.environment()},
                   check=True, **unprivileged())
    return read_table(home / "samples/pages.csv")


def frames_per_cpu_second(browser: Browser, kind: str) -> float:
    """Of the busiest renderer, which is the front tab's."""
    before = {drawer: drawer.cpu_seconds() or 0 for drawer in drawers(browser.process.pid)}
    stroke(browser.display, kind, RATE, SECONDS)
    frames: int = sum(one["frames"] for one in browser.await_gestures())
    return frames / max((drawer.cpu_seconds() or 0) - used for drawer, used in before.items())


def measure(products: Path, display: X11, pages: list[Path]) -> Iterator[Row]:
    print(*(page.stem for page in pages), "...", flush=True)
    with Chromium(products, display, [page.resolve().as_uri() for page in pages],
                  {"EOFFLOAD_BROWSER_POLICY": "observe"}) as browser:
        browser.settle()
        display.point_at((300, 400))
        for number, page in enumerate(pages, 1):
            display.tell(f"key ctrl+{number}")
            time.sleep(0.4)
            stroke(display, "scroll", RATE, SECONDS / 2)  # the first one fills caches
            browser.await_gestures()
            for kind in ("scroll", "pinch"):
                yield {"page": page.name, "gesture": kind, "rate_px_s": str(RATE), "cluster": "0",
                       "khz": "1000000", "speed": "1",
                       "fps": f"{SHARE * frames_per_cpu_second(browser, kind):.2f}"}


def batches(pages: list[Path]) -> Iterator[list[Path]]:
    chance = random.Random(1)
    for _ in range(PASSES):
        order = chance.sample(pages, len(pages))
        yield from (order[first:first + TABS] for first in range(0, len(order), TABS))


def evaluate(build: Path, name: str, pages: list[Row], samples: list[Row]) -> None:
    folder = build / f"bench-browser-features-{name}"
    folder.mkdir(exist_ok=True)
    own = [row for row in samples if row["page"] in {page["page"] for page in pages}]
    write_table(folder / "pages.csv", pages)
    write_table(folder / "samples.csv", own)
    drawn = [row for row in own if float(row["fps"]) > 0]
    costs = [statistics.mean(1000 * SHARE / float(row["fps"]) for row in drawn
                             if row["page"] == page) for page in {row["page"] for row in drawn}]
    print(f"\n{len(costs)} {name} pages: a frame takes from {min(costs):.1f} to {max(costs):.1f} "
          f"ms of CPU time, {statistics.median(costs):.1f} at the median", flush=True)
    subprocess.run([build / "eoffload", "fps", "eval", folder], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--pages", type=Path, required=True)
    options = parser.parse_args()
    fetch_pages(options.pages)
    with tempfile.TemporaryDirectory() as name, contextlib.closing(X11()) as display:
        folder = Path(name)
        tree = Tree(folder)
        write_pages(folder / "made")
        products = stage(options.build, folder / "products")
        hand_over(folder)
        made = take_features(products, folder / "made", tree)
        pages = sorted([*(options.pages / "seen").iterdir(), *(folder / "made").iterdir()])
        samples = [row for batch in batches(pages) for row in measure(products, display, batch)]
    evaluate(options.build, "real", read_table(Path(__file__).with_name("samples") / "pages.csv"),
             samples)
    evaluate(options.build, "made-up", made, samples)
    print(f"Load average: {os.getloadavg()[2]:.1f} over 15 minutes, on {os.cpu_count()} CPUs")


if __name__ == "__main__":
    main()
