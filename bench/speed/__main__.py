"""`make bench`. Exits with 3 if a target is missed."""

import argparse
import json
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Callable, Optional

from bench.link import BUILD
from bench.rig import Rig
from bench.speed import chart, faults, footprint, lan, loopback, start, stream, weights
from bench.speed.field import Field
from bench.speed.peer import Peer, enter_private_network

OUTPUT = BUILD / "bench/speed"
PARTS: dict[str, Callable[[Field], bool]] = {
    **{name: race.run for name, race in loopback.RACES.items()},
    "narrow": loopback.narrow, "stream": stream.main, "weights": weights.main,
    "start": start.main, "lan": lan.main, "memory": footprint.memory,
    "late": faults.late, "upkeep": faults.upkeep,
    "growth": footprint.growth, "idle": footprint.idle,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.speed", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--peer", type=Path, default=BUILD / "peer", metavar="FOLDER",
                        help="where PoCL-Remote is installed")
    parser.add_argument("--turns", type=int, default=11, metavar="N",
                        help="of each contender in a race (11)")
    parser.add_argument("--any-driver", action="store_true",
                        help="for a driver other than PoCL; no peer, and no chart")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f'there is no part "{name}"; choose from {", ".join(PARTS)}')
    if arguments.turns < 2:
        parser.error("--turns must be at least 2")
    return arguments


def usable_peer(prefix: Path) -> Optional[Path]:
    if not (prefix / "bin/pocld").exists():
        print(f'PoCL-Remote is left out: it is not in "{prefix}"; run make bench-peer')
    elif not enter_private_network():
        print("PoCL-Remote is left out: it listens on every address, and no network namespace "
              "could be made for it")
    else:
        return prefix.resolve()
    return None


def main() -> int:
    arguments = parse_arguments()
    prefix = None if arguments.any_driver else usable_peer(arguments.peer)
    machine = f"Clients and servers share {os.cpu_count()} cores and this machine's OpenCL driver."
    print(machine)
    met = True
    with ExitStack() as stack:
        rig, insecure = (stack.enter_context(Rig(each, arguments.any_driver))
                         for each in (False, True))
        field = Field(rig, insecure,
                      stack.enter_context(Peer(prefix, rig.native())) if prefix else None,
                      arguments.turns, arguments.any_driver)
        for name in arguments.parts or PARTS:
            print(f"\n== {name}", flush=True)
            met &= PARTS[name](field)
    if field.races and not arguments.any_driver:
        OUTPUT.mkdir(parents=True, exist_ok=True)
        (OUTPUT / "races.json").write_text(json.dumps({"version": 1, "seconds": field.races}))
        chart.draw(field.races, machine, OUTPUT / "performance.svg")
        print(f"\nThe samples and their chart are in {OUTPUT}")
    return 0 if met else 3


if __name__ == "__main__":
    sys.exit(main())
