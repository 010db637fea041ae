"""No harm: CLBlast's xaxpy tests behind the LAN preset, where offloading never pays."""

import json
import statistics
import subprocess
import time

from bench.link import Link
from bench.rig import Environment, Rig
from bench.verdict import verdict

PAIRS = 150  # one pair's ratio varies by a tenth, and the target is a twentieth


def time_tests(environment: Environment) -> float:
    start = time.monotonic()
    subprocess.run(["clblast_test_xaxpy"], env=environment, stdin=subprocess.DEVNULL,
                   stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def time_pair(rig: Rig, link: Link, native_first: bool) -> tuple[float, float]:
    if native_first:
        return time_tests(rig.native()), time_tests(rig.preloaded(link.address))
    ours = time_tests(rig.preloaded(link.address))
    return time_tests(rig.native()), ours


def main() -> bool:
    with Rig() as rig, Link(rig.port, "lan") as link:
        report = rig.folder / "report.json"
        time_tests(rig.native())
        time_tests({**rig.preloaded(link.address), "EOFFLOAD_REPORT": str(report)})
        counts = json.loads(report.read_text())
        pairs = [time_pair(rig, link, native_first=index % 2 == 0) for index in range(PAIRS)]
        connections = link.counts().accepted
    low, ratio, high = statistics.quantiles([ours / native for native, ours in pairs])
    print(f"{counts['kernels_local']} launches ran here and {counts['kernels_remote']} on the "
          f"server; {PAIRS + 1} runs made {connections} connections")
    print(f"native {statistics.median(native for native, _ in pairs):.3f} s; "
          f"quartiles of the ratio {low:.3f} and {high:.3f}")
    return verdict(f"{ratio:.3f} times native (at most 1.05)", ratio <= 1.05)
