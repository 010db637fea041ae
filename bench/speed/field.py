"""The contenders, their servers, and what has been measured of them."""

from dataclasses import dataclass, field
from typing import Optional

from bench.rig import Rig
from bench.speed.peer import Peer
from bench.speed.probe import Contender

KIB = 1024
MIB = 1024 * KIB

NATIVE = "native"
TCP = "raw TCP"
PEER = "PoCL-Remote"
OURS = "eoffload, TLS"
INSECURE = "eoffload, insecure"

Samples = dict[str, list[float]]


@dataclass
class Field:
    rig: Rig
    insecure_rig: Rig
    peer: Optional[Peer]
    turns: int
    wants_peer: bool = True
    races: dict[str, Samples] = field(default_factory=dict)

    def native(self) -> Contender:
        return Contender(NATIVE, self.rig.native(), remote=False)

    def ours(self, address: str = "") -> Contender:
        return Contender(OURS, self.rig.preloaded(address or self.rig.address, "remote"))

    def everyone(self) -> list[Contender]:
        return [
            self.native(),
            Contender(TCP, self.rig.native(), program="tcp_probe"),
            *([Contender(PEER, self.peer.client())] if self.peer else []),
            self.ours(),
            Contender(INSECURE, self.insecure_rig.preloaded(self.insecure_rig.address, "remote")),
        ]
