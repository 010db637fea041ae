"""The default model on servers whose processor it was not fitted to."""

import json
import os
import subprocess
from pathlib import Path
from statistics import mean

from bench.link import BUILD
from bench.verdict import verdict


def main(scratch: str) -> bool:
    table = Path(os.environ.get("MACHINE_DATA", "."), "servers.csv")
    if not table.exists():
        return verdict(f"there is no {table}; set MACHINE_DATA", False)
    result = json.loads(subprocess.run([BUILD / "bench/energy/servers", "test", table],
                                       stdout=subprocess.PIPE, check=True, timeout=1800).stdout)
    print(f"{result['machines']} servers with {result['designs']} processors, each left out in "
          f"turn; {result['in_catalogue']} have a name that the catalogue knows")
    for tenth, figures in enumerate(result["tenths"]):
        print(f"  {tenth / 10:4.0%} load: mean error {figures['error']:5.1%}, "
              f"{figures['held']:5.1%} inside the range")
    error, held = (mean(each[key] for each in result["tenths"][1:]) for key in ("error", "held"))
    return all([
        verdict(f"10-100% load: mean error {error:.1%} (at most 18%; TDP times load gives "
                f"{result['tdp_error']:.0%})", error <= 0.18),
        verdict(f"the 90% range holds {held:.1%} (87% to 93%)", 0.87 <= held <= 0.93)])
