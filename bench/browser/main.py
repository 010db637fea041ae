"""Compares the library with governors, event dropping and an oracle, on pages it has not seen."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from bench.browser import figures
from bench.browser.board import Board
from bench.browser.chromium import stage
from bench.browser.display import X11
from bench.browser.pages import fetch_pages
from bench.browser.trial import Result, Trial

RATES = [400, 900, 1600]


def run_pages(options: argparse.Namespace, results: list[Result], path: Path) -> bool:
    """Adds to the results, and returns whether every page is done."""
    deadline = time.monotonic() + 60 * options.minutes
    display = X11()
    try:
        with Board() as board:
            products = stage(options.build, board.folder / "products")
            model = board.folder / "model.json"
            subprocess.run([products / "eoffload", "fps", "train", options.samples, "-o", model],
                           check=True)
            for number, page in enumerate(sorted((options.pages / "unseen").iterdir())):
                if any(one["page"] == page.stem for one in results):
                    continue
                if time.monotonic() > deadline:
                    return False
                print(f"{page.stem}...", flush=True)
                rates = {"scroll": RATES[number % 3], "pinch": RATES[(number + 1) % 3]}
                results += Trial(board, display, products, model, page, rates).run()
                path.write_text(json.dumps(results))
    finally:
        display.close()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--samples", type=Path, default=Path(__file__).with_name("samples"))
    parser.add_argument("--pages", type=Path, required=True,
                        help="where to unpack them; any user must be able to read it")
    parser.add_argument("--minutes", type=float, default=600, help="start no page after this")
    parser.add_argument("--resume", action="store_true", help="keep the pages already done")
    options = parser.parse_args()
    if os.geteuid() != 0:
        sys.exit("the stand-in board makes a cgroup; run this as root")
    fetch_pages(options.pages)
    path = options.build / "bench-browser.json"
    results = json.loads(path.read_text()) if options.resume else []
    if not run_pages(options, results, path):
        print("Out of time; go on with --resume.")
        return 1
    rows = figures.summarise(results)
    figures.print_table(rows)
    figures.plot(rows, path.with_suffix(".svg"))
    costs = json.loads(subprocess.check_output([options.build / "bench/browser-hooks"]))
    evaluation = json.loads(subprocess.check_output(
        [options.build / "eoffload", "fps", "eval", "--json", options.samples]))
    error = evaluation["error_percent"]["network"]["all"]
    return 0 if figures.check_targets(results, rows, costs, error) else 1


if __name__ == "__main__":
    sys.exit(main())
