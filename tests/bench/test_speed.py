"""The speed benchmark's own checks. Its figures are not tested."""

import pytest

from bench.rig import MARK_BY_LAYER
from bench.speed import loopback
from bench.speed.probe import Contender, Probe
from tests.harness import environment, preload
from tests.offload.server import Server

TRIALS = ["finish", "objects", "frame", "random", "unchanged", "patched", "compressible",
          "download", "glimpse", "blocking", "spin", "stream", "weights"]


def test_every_trial_gets_right_results_from_a_server(tmp_path):
    with Server(tmp_path, env={"POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1"}) as server:
        env = {**server.env, "EOFFLOAD_POLICY": "remote",
               "LD_PRELOAD": preload("libeoffload.so")}
        with Probe(Contender("ours", environment(env))) as probe:
            for trial in TRIALS:
                assert probe.run(trial, 10 if trial in ("finish", "objects") else 128 * 1024, 2) > 0


def test_work_that_stayed_local_is_not_counted():
    with pytest.raises(RuntimeError, match="ran on the wrong side"):
        Probe(Contender("ours", environment()))


def test_the_raw_socket_echoes_and_refuses_an_unknown_trial(capfd):
    with Probe(Contender("tcp", environment(), program="tcp_probe")) as probe:
        assert probe.run("frame", 1 << 20, 2) > 0
        with pytest.raises(RuntimeError, match="ended with status 1"):
            probe.run("nothing")
    assert 'there is no trial "nothing"' in capfd.readouterr().err


@pytest.mark.parametrize("ours, met", [([6, 6, 60], True), ([1, 8, 8], False)])
def test_a_target_is_judged_by_the_medians(ours, met):
    samples = {"ours": ours, "peer": [9, 10, 11]}
    assert loopback.judge(samples, loopback.Target("ours", 0.7, "peer")) == met


def test_a_target_is_missed_where_its_peer_is_absent():
    assert not loopback.judge({"ours": [1, 1]}, loopback.Target("ours", 0.7, "peer"))


@pytest.mark.unsanitized
def test_the_layer_marks_kernels_on_any_driver():
    with Probe(Contender("marked", environment(MARK_BY_LAYER))) as probe:
        assert probe.run("finish") > 0
