"""What crosses the link, and what is kept for a replay."""

import pytest

from bench.link import Link
from tests.offload.server import Server
from tests.layer.apps import command, preloaded

# On a busy machine a first launch could otherwise reach the journal's bound in time.
NO_TIME_BOUND = {"EOFFLOAD_JOURNAL_SECONDS": "86400"}


@pytest.mark.parametrize(
    "name", ["frames_with_blocking_write", "frames_with_queued_write", "hundreds_of_launches"])
def test_a_round_costs_one_round_trip(shared_server, name):
    def round_trips(rounds):
        with Link(shared_server.port) as link:
            link.shape(10)
            env = {**shared_server.env, "EOFFLOAD_SERVERS": link.address}
            report = preloaded(command(f"flow {name}", rounds), env).report
            assert report["kernels_local"] == 0
            return link.counts().round_trips

    # Connecting takes a few, and heartbeats may add one or two; a second one a round would add 30.
    assert 30 <= round_trips(30) <= 42


def test_only_the_part_that_is_read_is_fetched(shared_server):
    report = preloaded(command("flow part_of_a_result"), shared_server.env).report
    assert report["kernels_remote"] == 1
    assert report["bytes_sent"] + report["bytes_received"] < 64 * 1024


def test_scattered_writes_go_up_as_one(shared_server):
    report = preloaded(command("flow scattered_writes"), shared_server.env).report
    assert report["kernels_remote"] == 1
    assert report["bytes_sent"] < 24000  # the buffer has 16,000; a message for each would be 50,000


def test_a_checkpoint_larger_than_the_journal_is_exact(shared_server):
    env = {**shared_server.env, "EOFFLOAD_JOURNAL_BYTES": "1M"}
    report = preloaded(command("flow large_checkpoint"), env).report
    assert (report["kernels_remote"], report["kernels_replayed"]) == (1, 0)


@pytest.mark.parametrize("setting, least, most", [
    (NO_TIME_BOUND, 50, 50),
    ({"EOFFLOAD_JOURNAL_BYTES": "1M"}, 0, 16),
    ({"EOFFLOAD_JOURNAL_SECONDS": "0"}, 0, 1),
])
def test_the_journals_bounds_limit_a_replay(server, setting, least, most):
    outcome = preloaded(command("flow long_history", 50), {**server.env, **setting}, server.kill)
    assert outcome.report["kernels_remote"] == 50
    assert least <= outcome.report["kernels_replayed"] <= most
    assert outcome.report["replay_contradictions"] == 0


def test_a_replay_uses_the_data_that_was_written(server):
    env = {**server.env, **NO_TIME_BOUND}
    report = preloaded(command("flow written_memory_is_reused"), env, server.kill).report
    assert (report["kernels_replayed"], report["replay_contradictions"]) == (305, 0)


@pytest.mark.parametrize("bound", ["1M", "256M"])
def test_a_large_frame_goes_up_once_and_each_result_comes_down_once(shared_server, bound):
    with Link(shared_server.port) as link:
        link.shape(0, 50)
        env = {**shared_server.env, **NO_TIME_BOUND, "EOFFLOAD_SERVERS": link.address,
               "EOFFLOAD_JOURNAL_BYTES": bound}
        report = preloaded(command("flow same_large_frame", 3), env).report
    assert report["kernels_remote"] == 5
    assert (report["bytes_sent"] >> 20, report["bytes_received"] >> 20) == (6, 18)


@pytest.mark.parametrize("lose_server", [False, True])
def test_kernel_output_appears_once_and_in_order(server, lose_server):
    outcome = preloaded(command("flow prints"), server.env, server.kill if lose_server else list)
    assert outcome.stdout == "kernel 13\npaused\nkernel 24\n"
    assert outcome.report["kernels_remote"] == (2 if lose_server else 4)


@pytest.mark.parametrize("devices, lose_server, remote", [
    ("local", False, 8), ("local", True, 6), ("server", False, 8)])
def test_a_context_with_two_devices(tmp_path, devices, lose_server, remote):
    two = {"POCL_DEVICES": "pthread pthread"}
    with Server(tmp_path, "--device", "all", env=two) as server:
        env = {**server.env, **two, "EOFFLOAD_DEVICES": devices}
        outcome = preloaded(command("flow two_devices"), env, server.kill if lose_server else list)
    assert outcome.report["kernels_remote"] == remote
