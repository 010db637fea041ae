"""Round trips from a program's first OpenCL call to its first result, with warm caches."""

from bench.link import Link
from bench.speed import peer
from bench.speed.field import PEER, Field
from bench.speed.probe import Contender, Probe
from bench.verdict import verdict

# Both are so long that the local build cannot hide a round trip.
SHORT_MS = 200
LONG_MS = 400
MOST_ROUND_TRIPS = 3
PEER_RELAY_PORT = peer.PORT + 10


def start_seconds(contender: Contender, links: list[Link], round_trip_ms: float) -> float:
    for link in links:
        link.shape(round_trip_ms)
    with Probe(contender) as probe:
        return probe.start_seconds


def round_trips(contender: Contender, links: list[Link]) -> float:
    """How much later the result comes on a longer link. The relay delays TCP's handshake too."""
    _, short, long = (start_seconds(contender, links, each) for each in (0, SHORT_MS, LONG_MS))
    return (long - short) * 1e3 / (LONG_MS - SHORT_MS)


def starts_soon(field: Field, devices: str) -> bool:
    with Link(field.rig.port) as link:
        ours = field.with_devices(devices, link.address)
        print(f"  with {devices} devices we take {round_trips(ours, [link]):.1f} round trips")
        link.reset()
        with Probe(ours):
            counted = link.counts().round_trips + 1
    return verdict(f"the relay counts {counted} round trips, with TCP's and TLS's "
                   f"(at most {MOST_ROUND_TRIPS})", counted <= MOST_ROUND_TRIPS)


def main(field: Field) -> bool:
    if field.peer:
        with Link(peer.PORT, port=PEER_RELAY_PORT) as commands, \
                Link(peer.PORT + 1, port=PEER_RELAY_PORT + 1) as data:
            theirs = round_trips(Contender(PEER, field.peer.client(commands.port)),
                                 [commands, data])
        print(f"  {PEER} takes {theirs:.1f} round trips")
    return all([starts_soon(field, "local"), starts_soon(field, "server")])
