"""What the energy tests share: the command, and tables made from a known law."""

import json
import random

from tests.harness import ROOT, eoffload

DATA = ROOT / "tests" / "energy" / "data"
IDLE_WATTS = 0.6
PRICES = {"read": 0.002, "write": 0.005, "futex": 0.001, "cpu_seconds": 0.9}


def energy(*arguments, **options):
    return eoffload("energy", *arguments, **options)


def energy_json(command, *arguments, **options):
    return json.loads(energy(command, "--json", *arguments, **options).stdout.splitlines()[-1])


def make_rows(apps=6, versions=10, noise=0.0, seed=1, fixed_joules=0.0):
    generator = random.Random(seed)
    rows = []
    for app in range(apps):
        for version in range(versions):
            row = {"app": f"app{app}", "version": version, "duration_s": generator.uniform(20, 90)}
            row.update({call: generator.randrange(5000) for call in ("read", "write", "futex")})
            row["cpu_seconds"] = generator.uniform(0, 15)
            joules = IDLE_WATTS * row["duration_s"] + sum(row[k] * PRICES[k] for k in PRICES)
            row["joules"] = (joules + fixed_joules) * generator.gauss(1, noise)
            rows.append(row)
    return rows


def table_text(rows, without=()):
    columns = [name for name in rows[0] if name not in without]
    lines = [columns] + [[str(row[name]) for name in columns] for row in rows]
    return "".join(",".join(line) + "\n" for line in lines)


def write_table(path, rows, without=()):
    path.write_text(table_text(rows, without))
    return path


def summary_text(counts):
    """A summary in strace's present layout."""
    rule = "------ ----------- ----------- --------- --------- ----------------\n"
    rows = "".join(f" 10.00    0.000010           1 {count:9}           {name}\n"
                   for name, count in counts.items())
    return ("% time     seconds  usecs/call     calls    errors syscall\n" + rule + rows + rule
            + f"100.00    0.000100           1 {sum(counts.values()):9}           total\n")
