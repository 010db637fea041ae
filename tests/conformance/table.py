"""Runs the conformance suites and prints the table of docs/conformance.md."""

import argparse
import dataclasses
import functools
import json
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.conformance.cases import SUITES
from tests.conformance.comparison import (Native, Outcome, compare, passes, run_natively,
                                          start_server)
from tests.drivers.drivers import DRIVERS
from tests.harness import BUILD

RESULTS = BUILD / "conformance"
PAIRS = "pocl:intel,intel:pocl,none:intel"


@dataclasses.dataclass
class Table:
    pairs: list
    servers: dict
    resume: bool

    def kept(self, kind, path, make):
        if self.resume and path.exists():
            result = kind(**json.loads(path.read_text()))
            if not getattr(result, "fault", None):
                return result
        result = make()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(dataclasses.asdict(result)))
        return result

    def run_case(self, suite, case):
        """Returns an outcome for each pair, or None where the case does not pass natively."""
        folder = RESULTS / suite / case.name
        natives = {
            driver: self.kept(Native, folder / f"{driver}.json", lambda: run_natively(case, driver))
            for driver in {driver for pair in self.pairs for driver in pair} - {"none"}}
        outcomes = []
        for client, server in self.pairs:
            both = [natives[driver] for driver in (client, server) if driver != "none"]
            outcome = None
            if all(passes(case, native) for native in both):
                if case.prints_digests:
                    both = [native for native in natives.values() if passes(case, native)]
                outcome = self.kept(Outcome, folder / f"{client}-{server}.json",
                                    lambda: compare(case, client, self.servers[server], both))
            if outcome and outcome.fault:
                print(f"FAILED {suite} {case.name}, {client}>{server}, {outcome.fault}",
                      file=sys.stderr)
            outcomes.append(outcome)
        return outcomes


def cells(outcomes):
    remote = sum(each.kernels_remote for each in outcomes)
    launches = remote + sum(sum(each.kernels_local.values()) for each in outcomes)
    share = "none" if not launches else "100%" if remote == launches else \
        f"{remote * 1000 // launches / 10}%"
    declined = sum(each.is_declined for each in outcomes)
    passed = sum(not each.fault for each in outcomes) - declined
    return f"{passed} of {len(outcomes)}{f', {declined} skip' if declined else ''} | {share}"


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE[:PART]",
                        help=f"{', '.join(SUITES)}; PART keeps the cases whose names contain it")
    parser.add_argument("--pairs", default=PAIRS, metavar="CLIENT:SERVER,...",
                        help=f"of {', '.join(DRIVERS)} ({PAIRS})")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--resume", action="store_true", help="keep earlier runs' passes")
    options = parser.parse_args()
    options.pairs = [tuple(pair.split(":")) for pair in options.pairs.split(",")]
    for pair in options.pairs:
        if len(pair) != 2 or not set(pair) <= set(DRIVERS) or pair[1] == "none":
            parser.error(f'"{":".join(pair)}" is not a client\'s driver and a server\'s')
    options.cases = {}
    for word in options.suites or SUITES:
        suite, _, part = word.partition(":")
        cases = [case for case in SUITES.get(suite, list)() if part in case.name]
        options.cases[word] = cases or parser.error(f'"{word}" names no installed case')
    return options


def main():
    options = parse_arguments()
    headings = "".join(f" {client}>{server} | remote |" for client, server in options.pairs)
    print(f"| suite | cases |{headings}\n|---|--:|{'--:|--:|' * len(options.pairs)}", flush=True)
    is_well, reasons = True, [Counter() for _ in options.pairs]
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        servers = {driver: stack.enter_context(start_server(f"{folder}/{driver}", driver))
                   for driver in {server for _, server in options.pairs}}
        pool = stack.enter_context(ThreadPoolExecutor(options.jobs))
        table = Table(options.pairs, servers, options.resume)
        runs = {word: pool.map(functools.partial(table.run_case, word.partition(":")[0]), cases)
                for word, cases in options.cases.items()}
        for word, cases in options.cases.items():
            rows = runs[word]
            columns = [[outcome for outcome in column if outcome] for column in zip(*rows)]
            print(f"| {word} | {len(cases)} | {' | '.join(map(cells, columns))} |", flush=True)
            for column, counts in zip(columns, reasons):
                is_well &= bool(column) and not any(outcome.fault for outcome in column)
                for outcome in column:
                    counts.update(outcome.kernels_local)
    for (client, server), counts in zip(options.pairs, reasons):
        print(f"\nLaunches that stayed local, {client}>{server}: {dict(counts) or 'none'}", end="")
    print()
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
