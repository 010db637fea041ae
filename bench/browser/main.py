"""Compares the library with governors, event dropping and an oracle, on pages it has not seen."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from bench.browser import figures
from bench.browser.board import Board
from bench.browser.browsers import Browser, Chromium, Firefox, loopback_only, stage
from bench.browser.display import X11
from bench.browser.pages import fetch_pages
from bench.browser.trial import Result, Trial

FAMILIES: dict[str, type[Browser]] = {"chromium": Chromium, "firefox": Firefox}
RATES = [400, 900, 1600]

# The first 20 gestures are on these, four each, and are not scored.
FIRST_PAGES = ["python-functions", "agency", "lte-timeline", "sqlite-select", "gentelella-form"]


def run_family(options: argparse.Namespace, family: type[Browser]) -> Iterator[Result]:
    with loopback_only(), contextlib.closing(X11()) as display, Board() as board:
        products = stage(options.build, board.folder / "products")
        state, model = board.folder / "state", board.folder / "model.json"
        if family is Chromium:
            subprocess.run([products / "eoffload", "fps", "train", options.samples, "-o", model],
                           check=True)

        def trials(pages: list[Path]) -> Iterator[Trial]:
            for number, page in enumerate(pages):
                print(f"{family.program}, {page.stem}...", flush=True)
                rates = {"scroll": RATES[number % 3], "pinch": RATES[(number + 1) % 3]}
                yield Trial(board, display, products, family, page, rates)

        for trial in trials([options.pages / f"seen/{name}.html" for name in FIRST_PAGES]):
            trial.run_self_taught(state)
        for trial in trials(sorted((options.pages / "unseen").iterdir())):
            yield from trial.run_self_taught(state)
            yield from trial.run_others()
            if family is Chromium:
                yield from trial.run_trained(model)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--samples", type=Path, default=Path(__file__).with_name("samples"))
    parser.add_argument("--pages", type=Path, required=True,
                        help="where to unpack them; any user must be able to read it")
    parser.add_argument("--browser", choices=FAMILIES, help="only this one")
    options = parser.parse_args()
    if os.geteuid() != 0:
        sys.exit("the stand-in board makes a cgroup; run this as root")
    fetch_pages(options.pages)
    verdicts = []
    for name in [options.browser] if options.browser else FAMILIES:
        results = list(run_family(options, FAMILIES[name]))
        path = options.build / f"bench-browser-{name}.json"
        path.write_text(json.dumps(results))
        rows = figures.summarise(results)
        figures.print_table(name, rows)
        figures.plot(rows, path.with_suffix(".svg"))
        verdicts.append(figures.check_browser(results, rows))
    costs = json.loads(subprocess.check_output([options.build / "bench/browser-hooks"]))
    evaluation = json.loads(subprocess.check_output(
        [options.build / "eoffload", "fps", "eval", "--json", options.samples]))
    verdicts.append(figures.check_common(costs, evaluation["error_percent"]["network"]["all"]))
    print(f"Load average: {os.getloadavg()[2]:.1f} over 15 minutes, on {os.cpu_count()} CPUs")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
