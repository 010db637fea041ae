"""A program that uploads the same weights in each run, behind 100 Mbit/s."""

from bench.link import Link
from bench.speed.field import Field
from bench.speed.probe import Contender, Probe
from bench.verdict import verdict

MEGABYTES_A_SECOND = 12.5
ROUND_TRIP_MS = 5
LAYERS = 100
LAYER_BYTES = 1_000_000
MOST = 0.1


def spares_later_runs(devices: str, contender: Contender, link: Link) -> bool:
    """A run is from the first OpenCL call to the result. A smaller one has compiled the kernels."""
    with Probe(contender) as probe:
        probe.run("weights", 4, 1)
    seconds = []
    for _ in range(3):
        link.reset()
        with Probe(contender) as probe:
            seconds.append(probe.start_seconds + LAYERS * probe.run("weights", LAYER_BYTES, LAYERS))
    counts, share = link.counts(), seconds[-1] / seconds[0]
    print(f"  three runs take {', '.join(f'{each:.2f}' for each in seconds)} s; the last sends "
          f"{counts.bytes_up:,} bytes in {counts.round_trips + 1} round trips")
    return verdict(f"with {devices} devices the third run takes {share:.3f}x the first "
                   f"(at most {MOST})", share <= MOST)


def main(field: Field) -> bool:
    met = True
    for devices in "server", "local":
        with field.afresh() as empty, Link(empty.rig.port) as link:
            link.shape(ROUND_TRIP_MS, MEGABYTES_A_SECOND)
            met &= spares_later_runs(devices, empty.with_devices(devices, link.address), link)
    return met
