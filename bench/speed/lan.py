"""Transfers on the relay's LAN preset, where the link is the limit and bytes are what counts."""

import json
import statistics
from typing import NamedTuple

from bench.link import Link
from bench.speed.field import KIB, MIB, Field
from bench.speed.probe import Probe
from bench.verdict import verdict

LINK_BYTES_A_SECOND = 6.5e6
SIZE = 8 * MIB
GLIMPSE_BYTES = 4 * KIB
REPEATS = 3


class Transfer(NamedTuple):
    """The rate is the median of the repeats, and the bytes are the most of any."""

    of_link_rate: float
    bytes_up: int
    bytes_down: int


def transfer(probe: Probe, link: Link, trial: str) -> Transfer:
    seconds, counts = [], []
    for _ in range(REPEATS):
        link.reset()
        seconds.append(probe.run(trial, SIZE))
        counts.append(link.counts())
    return Transfer(SIZE / statistics.median(seconds) / LINK_BYTES_A_SECOND,
                    max(each.bytes_up for each in counts), max(each.bytes_down for each in counts))


def compressed_share_on_loopback(field: Field) -> float:
    """By the library's own count, as the relay would slow the link until LZ4 pays."""
    rounds, report, ours = 100, field.rig.folder / "report", field.ours()
    with Probe(ours._replace(environment={**ours.environment,
                                          "EOFFLOAD_REPORT": str(report)})) as probe:
        probe.run("compressible", SIZE, rounds)
    return float(json.loads(report.read_text().splitlines()[-1])["bytes_sent"]) / SIZE / rounds


def main(field: Field) -> bool:
    with Link(field.rig.port, "lan") as link, Probe(field.ours(link.address)) as probe:
        up, unchanged, patched, compressible, glimpse, down = (
            transfer(probe, link, trial) for trial in
            ("random", "unchanged", "patched", "compressible", "glimpse", "download"))
    unslowed = compressed_share_on_loopback(field)
    return all([
        verdict(f"random data goes up at {up.of_link_rate:.1%} of the link's rate (at least 90%)",
                up.of_link_rate >= 0.9),
        verdict(f"random data comes down at {down.of_link_rate:.1%} of it (at least 90%)",
                down.of_link_rate >= 0.9),
        verdict(f"an unchanged buffer sends {unchanged.bytes_up / SIZE:.3%} of its bytes "
                f"(under 1%)", unchanged.bytes_up < 0.01 * SIZE),
        verdict(f"with 1% changed it sends {patched.bytes_up / SIZE:.2%} (under 5%)",
                patched.bytes_up < 0.05 * SIZE),
        verdict(f"compressible data goes at {compressible.of_link_rate:.1f}x the link's rate "
                f"(over 1), as {compressible.bytes_up / SIZE:.0%} of its bytes",
                compressible.of_link_rate > 1),
        verdict(f"on bare loopback, {unslowed:.0%} of them are sent (LZ4 is off: over 90%)",
                unslowed > 0.9),
        verdict(f"reading {GLIMPSE_BYTES} bytes of {SIZE // MIB} MiB fetches {glimpse.bytes_down} "
                f"(under 1 KiB more)", glimpse.bytes_down < GLIMPSE_BYTES + KIB),
    ])
