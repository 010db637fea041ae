"""Frames that are enqueued without waiting, where upload, kernel and download should overlap."""

from bench.link import Link
from bench.speed.field import MIB, Field
from bench.speed.probe import Contender, Probe
from bench.verdict import verdict

GIGABIT_BYTES_A_SECOND = 125e6
ROUND_TRIP_MS = 0.5
SIZE = 64 * MIB
FEW, MANY = 3, 11
TRIAL_STEPS = 10_000_000
MOST = 1.2


def keeps_pace(devices: str, contender: Contender) -> bool:
    """The pace is what each further frame adds, as the first and last pass through all stages."""
    transfer = SIZE / GIGABIT_BYTES_A_SECOND
    with Probe(contender) as probe:
        probe.run("stream", SIZE, 1)
        step = min(probe.run("spin", TRIAL_STEPS) for _ in range(3)) / TRIAL_STEPS
        kernel = probe.run("spin", int(transfer / step), 2)
        few, many = (frames * probe.run("stream", SIZE, frames) for frames in (FEW, MANY))
    pace, slowest = (many - few) / (MANY - FEW), max(transfer, kernel)
    print(f"  a transfer takes {transfer:.3f} s, the kernel {kernel:.3f} s, and {MANY} frames "
          f"{many:.2f} s")
    return verdict(f"with {devices} devices a frame takes {pace:.3f} s, {pace / slowest:.2f}x the "
                   f"slowest stage (at most {MOST})", pace <= MOST * slowest)


def main(field: Field) -> bool:
    with Link(field.rig.port) as link:
        link.shape(ROUND_TRIP_MS, GIGABIT_BYTES_A_SECOND / 1e6)
        return all([keeps_pace(devices, field.with_devices(devices, link.address))
                    for devices in ("server", "local")])
