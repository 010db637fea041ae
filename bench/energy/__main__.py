"""`make bench-energy`. Exits with 1 if a target is missed."""

import os
import platform
import sys
import tempfile

from bench.energy import accuracy, calibration, counting, gate, machines, scaling

PARTS = {"counting": counting.main, "scaling": scaling.main, "accuracy": accuracy.main,
         "calibration": calibration.main, "machines": machines.main, "gate": gate.main}


def main(names: list[str]) -> int:
    for name in names:
        if name not in PARTS:
            print(f'there is no part "{name}"; choose from {", ".join(PARTS)}', file=sys.stderr)
            return 2
    print(f"Machine: {platform.machine()}, {os.cpu_count()} CPUs, Linux {platform.release()}")
    met = True
    for name in names or PARTS:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            met &= PARTS[name](scratch)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
