"""Runs the conformance suites and prints the table of docs/conformance.md."""

import argparse
import dataclasses
import getpass
import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from tests.conformance.cases import SUITES
from tests.conformance.comparison import DEVICES, Outcome, compare, start_server
from tests.harness import BUILD

RESULTS = BUILD / "conformance"


def outcome_of(suite, case, server, resume):
    path = RESULTS / suite / f"{case.name}.json"
    if resume and path.exists():
        outcome = Outcome(**json.loads(path.read_text()))
        if not outcome.faults:
            return outcome
    outcome = compare(case, server, shares_cache=case.is_slow_to_compile)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(dataclasses.asdict(outcome)))
    for devices, fault in outcome.faults.items():
        print(f"FAILED {suite} {case.name}, {devices} devices, {fault}", file=sys.stderr)
    return outcome


def row(suite, outcomes):
    passing = [outcome for outcome in outcomes if outcome.passes_natively]
    remote = sum(outcome.kernels_remote for outcome in passing)
    launches = remote + sum(outcome.kernels_local for outcome in passing)
    same = [sum(devices not in outcome.faults for outcome in passing) for devices in DEVICES]
    cells = suite, len(outcomes), len(passing), *same, f"{remote:,} of {launches:,}"
    return f"| {' | '.join(map(str, cells))} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE[:PART]",
                        help=f"{', '.join(SUITES)}; PART keeps the cases whose names contain it")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--resume", action="store_true", help="keep earlier runs' passes")
    options = parser.parse_args()
    chosen = {}
    for word in options.suites or SUITES:
        suite, _, part = word.partition(":")
        cases = [case for case in SUITES.get(suite, list)() if part in case.name]
        chosen[word] = cases or parser.error(f'"{word}" names no installed case')

    print("| suite | cases | pass natively | local devices | server devices "
          "| launches on the server |\n|---|--:|--:|--:|--:|--:|", flush=True)
    is_well = True
    # Workers run as this user, so that both ends can write to one compiler cache.
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool, \
            start_server(folder, "--user", getpass.getuser()) as server:
        for word, cases in chosen.items():
            suite = word.partition(":")[0]
            outcomes = list(pool.map(
                lambda case: outcome_of(suite, case, server, options.resume), cases))
            print(row(word, outcomes), flush=True)
            is_well &= any(outcome.passes_natively for outcome in outcomes)
            is_well &= not any(outcome.faults for outcome in outcomes)
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
