"""A program that uploads the same weights in every run. It checks its own results."""

import hashlib
import json

import pytest

from bench.link import Link
from bench.speed.probe import Contender, Probe
from tests.conformance.programs import SERVER_DEVICES, Driven
from tests.harness import environment, preload
from tests.offload.server import Server

LAYER_BYTES, LAYERS = 100_000, 60
ALL = LAYER_BYTES * LAYERS


@pytest.mark.parametrize("devices", ["local", "server"])
def test_weights_cross_the_link_twice_and_again_only_if_they_differ(tmp_path, devices):
    def run():
        report = tmp_path / "report"
        report.unlink(missing_ok=True)
        env = {**server.env, "EOFFLOAD_SERVERS": link.address, "EOFFLOAD_DEVICES": devices,
               "EOFFLOAD_POLICY": "remote", "EOFFLOAD_REPORT": report, "EOFFLOAD_TIMEOUT": 120,
               "LD_PRELOAD": preload("libeoffload.so")}
        with Probe(Contender("ours", environment(env))) as probe:
            link.reset()
            probe.run("weights", LAYER_BYTES, LAYERS)
            counts = link.counts()
        assert json.loads(report.read_text())["failovers"] == 0
        return counts

    flags = ("--cache-dir", tmp_path / "cache", "--content-cache-size", "100M")
    with Server(tmp_path, *flags) as server, Link(server.port) as link:
        link.shape(2, 100)
        assert run().bytes_up > ALL and run().bytes_up > ALL
        counts = run()
        assert counts.bytes_up < 0.01 * ALL and counts.round_trips < LAYERS / 6

        damaged, deleted, other, *_ = sorted(tmp_path.glob("cache/contents-1/*/*-*"))
        damaged.write_bytes(bytes(LAYER_BYTES))
        deleted.unlink()
        # As if the last run's weights had differed where the fingerprint does not look.
        changed = other.read_bytes()[::-1]
        other.write_bytes(changed)
        other.rename(other.with_name(other.name[:-64] + hashlib.sha256(changed).hexdigest()))
        assert 3 * LAYER_BYTES < run().bytes_up < 4 * LAYER_BYTES
        assert run().bytes_up < 0.01 * ALL


def test_one_run_that_reconnects_leaves_nothing(tmp_path):
    flags = ("--cache-dir", tmp_path / "cache", "--content-cache-size", "100M")
    with Server(tmp_path, *flags) as server, Link(server.port) as link, \
            Driven(tmp_path, server.env, SERVER_DEVICES,
                   {"EOFFLOAD_SERVERS": link.address}) as program:
        program.do("scatter 4", "pour", "launch", "finish")
        link.cut()
        program.do("read", "gather")
    assert program.report["kernels_replayed"] > 0
    assert [file.name for file in tmp_path.glob("cache/contents-1/*/*")] == ["sightings"]
