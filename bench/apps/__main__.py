"""`make bench-apps`: other people's programs, natively and through eoffload.
Exits with 3 if a row misses a target."""

import argparse
import json
import os
import sys
from itertools import groupby, product
from typing import Iterator

from bench.apps import chart
from bench.apps.client import DRIVERS, Client
from bench.apps.programs import PROGRAMS
from bench.apps.race import Race
from bench.apps.rows import AUTO, FORCED, LINKS, NATIVE, SERVERS, Row, Setting
from bench.link import BUILD
from bench.quota import Quota
from bench.scheduler.client import make_quota, steady_machine
from bench.verdict import verdict

OUTPUT = BUILD / "bench/apps"
CPU_SHARE = 1 / 4
QUICK = [Setting("ffmpeg", "intel", "wifi"), Setting("filters", "small", "distant"),
         Setting("dnn", "small", "wifi")]
KINDS = (list(PROGRAMS), list(SERVERS), list(LINKS))


def parse_arguments() -> argparse.Namespace:
    words = ["quick", *(word for kind in KINDS for word in kind)]
    parser = argparse.ArgumentParser(prog="python3 -m bench.apps", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD",
                        help=f"narrows the rows: {', '.join(words)}")
    parser.add_argument("--turns", type=int, default=1, metavar="N",
                        help="of each row, whose times are then medians (1)")
    parser.add_argument("--auto-only", action="store_true",
                        help="leave out policy remote and server devices, and their target")
    arguments = parser.parse_intermixed_args()
    for word in arguments.words:
        if word not in words:
            parser.error(f'no row has "{word}"; choose from {", ".join(words)}')
    if arguments.turns < 1:
        parser.error("--turns must be at least 1")
    arguments.settings = choose(arguments.words)
    if not arguments.settings:
        parser.error("the quick subset has no such row")
    return arguments


def choose(words: list[str]) -> list[Setting]:
    """A kind of which no word is given is taken whole."""
    chosen = product(*([each for each in kind if each in words] or kind for kind in KINDS))
    return [Setting(*each) for each in chosen if "quick" not in words or each in QUICK]


def measure(arguments: argparse.Namespace, quota: Quota) -> Iterator[Row]:
    for name, settings in groupby(arguments.settings, lambda each: each.program):
        program = PROGRAMS[name]
        print(f"\nFilling the caches of {name}", flush=True)
        race = Race(Client(program, OUTPUT / name, DRIVERS[program.driver]), quota,
                    arguments.turns, arguments.auto_only)
        for _, on_one_server in groupby(settings, lambda each: each.server):
            yield from race.rows(list(on_one_server))


def store(rows: list[Row], caption: str) -> None:
    (OUTPUT / "rows.json").write_text(json.dumps({"version": 1, "rows": [
        {**row.setting._asdict(), "met": row.met(),
         "runs": {name: [run._asdict() for run in runs] for name, runs in row.runs.items()}}
        for row in rows]}))
    chart.draw(rows, caption, OUTPUT / "apps.svg")


def tabulate(rows: list[Row]) -> None:
    def cell(row: Row, name: str) -> str:
        runs = row.runs.get(name, [])
        if not runs or any(run.fault for run in runs):
            return "failed" if runs else ""
        return f"{'over ' if all(run.stopped for run in runs) else ''}{row.seconds(name):.1f}"

    names = (NATIVE, *AUTO, *FORCED)
    print(f"\nSeconds\n\n| program, server, link | {' | '.join(names)} | targets |")
    print("|---" * (len(names) + 2) + "|")
    for row in rows:
        print(f"| {', '.join(row.setting)} | {' | '.join(cell(row, name) for name in names)} | "
              f"{'met' if row.met() else '**missed**'} |")


def main() -> int:
    arguments = parse_arguments()
    caption = (f"The client has {CPU_SHARE:.0%} of a core, the server a CPU driver on "
               f"{os.cpu_count()} cores, and links are a relay on loopback.")
    print(caption)
    for name, words in SERVERS.items():
        print(f"  {name:<8}{words}")
    for name, (round_trip_ms, megabits_a_second) in LINKS.items():
        print(f"  {name:<8}a round trip of {round_trip_ms} ms, {megabits_a_second} Mbit/s")
    rows = []
    with make_quota(CPU_SHARE) as quota, steady_machine():
        for row in measure(arguments, quota):
            for target in row.targets():
                verdict(f"{target.what}: {target.ratio:.3f} (at most {target.limit:.2f})",
                        target.met)
            for fault in row.faults():
                verdict(fault, False)
            rows.append(row)
            store(rows, caption)
    tabulate(rows)
    met = sum(row.met() for row in rows)
    print(f"\nThe chart, and each run's output and report, are in {OUTPUT}")
    return 0 if verdict(f"{met} of {len(rows)} rows meet their targets", met == len(rows)) else 3


if __name__ == "__main__":
    sys.exit(main())
