"""Mock sysfs trees of ordinary files, for EOFFLOAD_SYSFS."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence

CPU_FOLDER = "devices/system/cpu"
LITTLE_STEPS = tuple(range(200_000, 1_400_001, 200_000))
BIG_STEPS = tuple(range(200_000, 2_000_001, 200_000))


@dataclass
class Policy:
    cpus: Sequence[int]
    steps: Sequence[int]
    capacity: Optional[int] = None
    table: bool = True


def two_clusters():
    """A little and a big CPU that really exist here; big is absent on a machine with one."""
    cpus = sorted(os.sched_getaffinity(0))
    big = cpus[1] if len(cpus) > 1 else cpus[0] + 1
    return [Policy([cpus[0]], LITTLE_STEPS, 539), Policy([big], BIG_STEPS, 1024)]


def cpu_list(cpus):
    return ",".join(map(str, sorted(cpus)))


def write_files(folder, files):
    for name, value in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")


def policy_folder(root, policy):
    return Path(root, CPU_FOLDER, "cpufreq", f"policy{policy.cpus[0]}")


def make_tree(root, policies=None, offline=()):
    """Writes the tree, by default of two_clusters(), and returns its root."""
    policies = two_clusters() if policies is None else policies
    present = {cpu for policy in policies for cpu in policy.cpus} | set(offline)
    cpu_folder = Path(root, CPU_FOLDER)
    write_files(cpu_folder,
                {"present": cpu_list(present), "online": cpu_list(present - set(offline))})
    for policy in policies:
        files = {"related_cpus": " ".join(map(str, policy.cpus)), "scaling_governor": "schedutil"}
        for kind in ("cpuinfo", "scaling"):
            files[f"{kind}_min_freq"] = min(policy.steps)
            files[f"{kind}_max_freq"] = max(policy.steps)
        if policy.table:
            files["scaling_available_frequencies"] = " ".join(map(str, policy.steps)) + " "
        write_files(policy_folder(root, policy), files)
        for cpu in policy.cpus:
            (cpu_folder / f"cpu{cpu}").mkdir()
            (cpu_folder / f"cpu{cpu}/cpufreq").symlink_to(f"../cpufreq/policy{policy.cpus[0]}")
            if policy.capacity:
                write_files(cpu_folder, {f"cpu{cpu}/cpu_capacity": policy.capacity})
    return Path(root)


def read_limits(root, policy):
    """(scaling_min_freq, scaling_max_freq); a value may be followed by a longer one's remains."""
    folder = policy_folder(root, policy)
    return tuple(int((folder / f"scaling_{side}_freq").read_text().split()[0])
                 for side in ("min", "max"))
