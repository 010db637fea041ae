"""Whether `calibrate` finds a known law. The sensor is a mock that follows CPU time."""

import os
import threading
import time
from pathlib import Path
from unittest import mock

from bench.energy.command import energy
from bench.energy.counting import workloads
from bench.verdict import verdict

IDLE_WATTS = 2.0
CPU_WATTS = 5.0


def cpu_ticks(pid: str) -> int:
    """Of a process and all below it, living or dead."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    return sum(map(int, fields[11:15])) + sum(map(cpu_ticks, children))


def modelled_joules() -> float:
    busy = cpu_ticks(str(os.getpid())) / os.sysconf("SC_CLK_TCK") - time.process_time()
    return IDLE_WATTS * time.monotonic() + CPU_WATTS * busy


def drive_sensor(zone: Path, stop: threading.Event) -> None:
    start, microjoules = modelled_joules(), 0
    while not stop.wait(0.02):
        microjoules = max(microjoules, int(1e6 * (modelled_joules() - start)))
        (zone / "next").write_text(f"{microjoules}\n")
        (zone / "next").replace(zone / "energy_uj")


def main(scratch: str) -> bool:
    zone = Path(scratch, "class/powercap/intel-rapl:0")
    zone.mkdir(parents=True)
    (zone / "name").write_text("package-0\n")
    (zone / "energy_uj").write_text("0\n")
    stop = threading.Event()
    threading.Thread(target=drive_sensor, args=(zone, stop), daemon=True).start()
    with mock.patch.dict(os.environ, EOFFLOAD_SYSFS=scratch, XDG_STATE_HOME=scratch):
        model = energy("calibrate", "--seconds", "2")
        run = energy("run", *workloads(scratch)["compile"])
    stop.set()
    print(f"The mock draws {IDLE_WATTS} W, and {CPU_WATTS} W for each busy CPU; the fit has "
          f"{model['idle_watts']:.2f} W and {model['prices'].get('cpu_seconds', 0):.2f} W")
    # The sensor also sees the machine idle while the command waits for a CPU.
    error = run["joules"] / (run["measured_joules"] - IDLE_WATTS * run["cpu_wait_s"]) - 1
    return verdict(f"a compile is estimated {error:+.1%} from the mock's reading (at most 10%)",
                   abs(error) <= 0.1)
