"""No failure is quiet. The scenarios check their own results."""

import pytest

from tests.drivers.drivers import DRIVERS, quirky
from tests.drivers.pairs import app, pair, serve
from tests.offload.server import server  # noqa: F401
from tests.layer.apps import preloaded

# On a busy machine a first launch could otherwise reach the journal's bound in time.
KEEPS_JOURNAL = {"EOFFLOAD_JOURNAL_SECONDS": "86400"}


def run_scenario(name, running, *changes, at_pause=None):
    env = {**running.env, **KEEPS_JOURNAL}
    for change in changes:
        env.update(change)
    return preloaded(app(f"failures {name}"), env, at_pause)


def test_a_refused_launch_fails_what_depends_on_it(server):  # noqa: F811
    server.kill()
    outcome = run_scenario("a_refused_launch_fails_what_depends_on_it", server, quirky("pocl"))
    assert outcome.stderr.count("the local driver refused a command") == 1


@pytest.mark.parametrize("lose_server", [False, True])
def test_results_that_the_local_driver_refuses_are_kept(server, lose_server):  # noqa: F811
    outcome = run_scenario("refused_results_are_kept", server, quirky("pocl"),
                           at_pause=server.kill if lose_server else list)
    assert outcome.report["kernels_remote"] == (1 if lose_server else 2)


def test_a_refused_replay_gives_errors_until_the_memory_is_written(server):  # noqa: F811
    outcome = run_scenario("a_refused_replay_gives_errors", server, quirky("pocl"),
                           at_pause=server.kill)
    assert "to redo the server's work" in outcome.stderr


def test_a_replay_does_not_mix_two_outcomes_of_atomics(server):  # noqa: F811
    report = run_scenario("one_outcome_of_atomics", server, at_pause=server.kill).report
    assert (report["kernels_remote"], report["kernels_replayed"]) == (1, 0)


@pytest.mark.parametrize("client, driver, name, status, words", [
    pair("pocl", "pocl", "integers", -5, "not deterministic"),
    pair("pocl", "pocl", "floats", -5, "not deterministic"),
    pair("rusticl", "pocl", "integers", -5, "not deterministic"),
    pair("rusticl", "pocl", "floats", 0, "may round differently"),
])
def test_only_rounding_may_contradict_a_result(tmp_path, client, driver, name, status, words):
    with serve(tmp_path, driver) as running:
        outcome = run_scenario(f"{name}_differ_by_side", running, DRIVERS[client],
                               at_pause=running.kill)
    assert outcome.stdout == f"paused\n{status}\n"
    assert words in outcome.stderr
    assert outcome.report["replay_contradictions"] == 1


def test_unwritten_bytes_contradict_nothing(server):  # noqa: F811
    scribbling = {"MALLOC_PERTURB_": 85, "MALLOC_MMAP_THRESHOLD_": 1 << 24}
    report = run_scenario("unwritten_bytes_contradict_nothing", server, scribbling,
                          at_pause=server.kill).report
    assert (report["kernels_replayed"], report["replay_contradictions"]) == (1, 0)


@pytest.mark.threaded
def test_destructors_may_call_opencl(server):  # noqa: F811
    report = run_scenario("destructors_call_opencl", server).report
    assert (report["kernels_remote"], report["kernels_local"]) == (3, 1)


def test_a_program_that_closes_our_descriptors_loses_only_its_server(server):  # noqa: F811
    report = run_scenario("descriptors_are_closed", server).report
    assert (report["failovers"], report["kernels_replayed"]) == (1, 1)
