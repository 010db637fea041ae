"""Running `eoffload energy`."""

import json
import subprocess
from typing import Any

from bench.link import BUILD

ENERGY = [str(BUILD / "eoffload"), "energy"]


def energy(command: str, *arguments: str) -> Any:
    output = subprocess.run([*ENERGY, command, "--json", *arguments], stdout=subprocess.PIPE,
                            check=True, timeout=1800).stdout
    return json.loads(output.splitlines()[-1])
