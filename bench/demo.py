"""`make demo`: four workloads and ffmpeg on a weakened client, natively and through the library."""

import json
import subprocess
import sys
import time
from typing import Any, NamedTuple

from bench.apps.client import POCL, Client
from bench.apps.programs import nlmeans
from bench.link import BUILD, Link
from bench.rig import WEAK_CLIENT, WEAK_CLIENT_WORDS, Environment, Rig, inherited, server_words

ROUNDS = 8
FRAME = "128x96"


class Network(NamedTuple):
    name: str
    round_trip_ms: float
    megabytes_a_second: float


ETHERNET = Network("Ethernet", 0.5, 110)
WIFI = Network("Wi-Fi", 10.8, 6.5)
CASES = [
    ("matmul", 384, WIFI),
    ("hmm", 1024, ETHERNET),
    ("nbody", 5000, WIFI),
    ("sobel", 1400, ETHERNET),
    ("sobel", 1400, WIFI),
    ("matmul", 16, WIFI),
]
HEADINGS = ["program", "network", "native", "eoffload", "speed-up", "on server", "results"]
ROW = "{:<14} {:<9} {:>7} {:>9} {:>9} {:>10}  {}"


def run(name: str, size: int, rounds: int, environment: Environment) -> dict[str, Any]:
    """The workload's own summary, with the time of the whole process."""
    start = time.monotonic()
    output = subprocess.run(
        [str(BUILD / "bench" / name), "--size", str(size), "--rounds", str(rounds), "--json"],
        env={**environment, **WEAK_CLIENT}, stdout=subprocess.PIPE, check=True, timeout=600,
    ).stdout
    return {**json.loads(output), "seconds": time.monotonic() - start}


def compare(rig: Rig, link: Link, name: str, size: int, network: Network) -> None:
    link.preset("loopback")
    run(name, size, 1, rig.native())
    for policy in ("local", "remote"):
        run(name, size, 1, rig.preloaded(link.address, policy))

    link.shape(network.round_trip_ms, network.megabytes_a_second)
    native = run(name, size, ROUNDS, rig.native())
    ours = run(name, size, ROUNDS, rig.preloaded(link.address))
    show(f"{name} {size}", network, native["seconds"], ours["seconds"],
         f"{ours['rounds_on_server']} of {ROUNDS}", ours["checksum"] == native["checksum"])


def compare_ffmpeg(rig: Rig, link: Link, network: Network) -> None:
    client = Client(nlmeans(FRAME, ROUNDS), rig.folder / "ffmpeg", {**POCL, **WEAK_CLIENT})
    link.preset("loopback")
    client.run("remote", rig.preloaded(link.address, "remote"))
    client.restore("native")

    link.shape(network.round_trip_ms, network.megabytes_a_second)
    native = client.run("native", inherited())
    ours = client.run("auto", rig.preloaded(link.address))
    if fault := native.fault or ours.fault:
        sys.exit(f"ffmpeg {fault}")
    show("ffmpeg nlmeans", network, native.seconds, ours.seconds,
         f"{ours.launches_remote / (ours.launches_remote + ours.launches_local):.0%}",
         ours.is_identical)


def show(program: str, network: Network, native_s: float, ours_s: float, on_server: str,
         is_identical: bool) -> None:
    print(ROW.format(program, network.name, f"{native_s:.2f} s", f"{ours_s:.2f} s",
                     f"{native_s / ours_s:.1f}x", on_server,
                     "identical" if is_identical else "right, but rounded otherwise"), flush=True)


def main() -> int:
    print(f"Each workload runs {ROUNDS} rounds and checks them, and ffmpeg denoises {ROUNDS} "
          f"frames of {FRAME}.\nThe scheduler starts with no state.")
    print("Times are of the whole process, with the drivers' caches warm.\n")
    print(ROW.format(*HEADINGS))
    with Rig() as rig, Link(rig.port) as link:
        for case in CASES:
            compare(rig, link, *case)
        compare_ffmpeg(rig, link, ETHERNET)
    print(f"\nStand-ins\n  client    {WEAK_CLIENT_WORDS}\n  server    {server_words()}")
    for network in (ETHERNET, WIFI):
        print(f"  {network.name:<9} a relay on loopback: round trip {network.round_trip_ms} ms, "
              f"{network.megabytes_a_second} MB/s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
