"""`make bench-scheduler`. Exits with 1 if a target is missed."""

import json
import subprocess
import sys

from bench.link import BUILD
from bench.rig import WEAK_CLIENT_WORDS, server_words
from bench.scheduler import adaptation, grid, harm, servers
from bench.scheduler.client import CPU_SHARE, OUTPUT, ROUND_TRIP_MS, steady_machine
from bench.verdict import verdict


def decision() -> bool:
    times = json.loads(subprocess.run([BUILD / "bench/decision"], stdout=subprocess.PIPE,
                                      check=True).stdout)
    return all([
        verdict(f"{policy}: {each['median']:.2f} microseconds with 5,000 instances (at most 10); "
                f"99th percentile {each['p99']:.2f}", each["median"] <= 10)
        for policy, each in times.items()
    ])


PARTS = {"grid": grid.main, "adaptation": adaptation.main, "servers": servers.main,
         "harm": harm.main, "decision": decision}


def main(names: list[str]) -> int:
    for name in names:
        if name not in PARTS:
            print(f'there is no part "{name}"; choose from {", ".join(PARTS)}', file=sys.stderr)
            return 2
    OUTPUT.mkdir(parents=True, exist_ok=True)
    print(f"Client: {WEAK_CLIENT_WORDS}, on {CPU_SHARE:.1%} of a core (for harm: not slowed)")
    print(f"Server: {server_words()}")
    print(f"Link:   a relay on loopback with a round trip of {ROUND_TRIP_MS} ms")
    met = True
    for name in names or PARTS:
        print(f"\n== {name}", flush=True)
        with steady_machine():
            met &= PARTS[name]()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
