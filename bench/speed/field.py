"""The contenders, their servers, and what has been measured of them."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Iterator, Optional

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
    any_driver: bool = False  # and so no peer
    races: dict[str, Samples] = field(default_factory=dict)

    @contextmanager
    def afresh(self) -> Iterator["Field"]:
        """With new servers of ours, which have the present environment and empty caches."""
        with Rig(False, self.any_driver) as rig, Rig(True, self.any_driver) as insecure_rig:
            yield replace(self, rig=rig, insecure_rig=insecure_rig)

    def native(self) -> Contender:
        return Contender(NATIVE, self.rig.native(), remote=False)

    def ours(self, address: str = "") -> Contender:
        return Contender(OURS, self.rig.preloaded(address or self.rig.address, "remote"))

    def with_devices(self, devices: str, address: str) -> Contender:
        return Contender(OURS, {**self.ours(address).environment, "EOFFLOAD_DEVICES": devices})

    def everyone(self) -> list[Contender]:
        return [
            self.native(),
            Contender(TCP, self.rig.native(), program="tcp_probe"),
            *([Contender(PEER, self.peer.client())] if self.peer else []),
            self.ours(),
            Contender(INSECURE, self.insecure_rig.preloaded(self.insecure_rig.address, "remote")),
        ]
