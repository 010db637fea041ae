"""The cross-driver tests for a driver that we have never met. The bundle runs them.

OCL_ICD_VENDORS names the GPU's driver, and EOFFLOAD_TEST_OTHER_DRIVERS is a JSON list of the host's
others. Results must be right. Where a kernel ran depends on the drivers, so that is only printed.
"""

import json
import os
from pathlib import Path

import pytest

from tests.conformance.programs import PROGRAMS, run_sequences
from tests.drivers import test_meaning as meaning
from tests.drivers.drivers import DRIVERS
from tests.drivers.pairs import app, serve
from tests.harness import BUILD, run
from tests.layer.apps import preloaded

OTHERS = {Path(vendors).stem: {"OCL_ICD_VENDORS": vendors}
          for vendors in json.loads(os.environ.get("EOFFLOAD_TEST_OTHER_DRIVERS", "[]"))}
HERE = {**OTHERS, "gpu": {}, "none": DRIVERS["none"]}
WITH_A_DRIVER = [("gpu", "gpu"), *((name, "gpu") for name in OTHERS),
                 *(("gpu", name) for name in OTHERS)]
with_a_driver = pytest.mark.parametrize("client, server", WITH_A_DRIVER)
every_pair = pytest.mark.parametrize("client, server", [("none", "gpu"), *WITH_A_DRIVER])


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    running = {}

    def get(name):
        if name not in running:
            running[name] = serve(tmp_path_factory.mktemp("server"), HERE[name])
        return running[name]

    yield get
    for each in running.values():
        each.stop()


@with_a_driver
@pytest.mark.parametrize("source", ["PREDEFINED", "OPTIONAL_HALVES", "ARITHMETIC", "UNEVEN_LOOP"])
def test_kernels_mean_what_they_do_locally(servers, client, server, source):
    places = meaning.run_kernels(servers(server), HERE[client], getattr(meaning, source))
    print(places)
    assert places.get("integer", "remote") == "remote"


@every_pair
@pytest.mark.parametrize("name", ["kernels_see_the_listed_extensions",
                                  "free_size_keeps_within_the_limit", "times_are_in_order"])
def test_kernels_agree_with_the_hosts_queries(servers, client, server, name):
    outcome = preloaded(app(f"meaning {name}"), {**servers(server).env, **HERE[client]})
    assert outcome.report["kernels_remote"] > 0


@every_pair
@pytest.mark.parametrize("seed", [1, 101, 201])
def test_random_sequences(servers, tmp_path, client, server, seed):
    """With all the commands that both drivers get right on their own."""
    def is_right(name, options):
        return run(PROGRAMS / "sequences", seed, 20, 150, *options, env=HERE[name],
                   status=None).returncode == 0

    options = next((each for each in ([], ["--plain"], ["--buffers"])
                    if all(is_right(name, each) for name in {client, server} - {"none"})), None)
    if options is None:
        pytest.skip("a driver gets these sequences wrong without eoffload")
    if options:
        print(f"a driver needs {options[0]}, even without eoffload")
    report = run_sequences(tmp_path, seed, 20, servers(server).env, HERE[client],
                           {"EOFFLOAD_POLICY": f"random:{seed}"}, options=options).report
    assert report["failovers"] == 0 < report["kernels_remote"]


@every_pair
@pytest.mark.parametrize("workload", ["sobel", "matmul"])
def test_workloads(servers, client, server, workload):
    """Each checks its own results."""
    outcome = preloaded([BUILD / "bench" / workload, "--rounds", 2],
                        {**servers(server).env, **HERE[client]})
    assert " 2 right rounds " in outcome.stdout
    print(outcome.places)


@with_a_driver
def test_a_lost_server_costs_only_time(tmp_path, client, server):
    with serve(tmp_path, HERE[server]) as running:
        env = {**running.env, **HERE[client], "EOFFLOAD_JOURNAL_SECONDS": 86400}
        report = preloaded(app("failures unwritten_bytes_contradict_nothing"), env,
                           running.kill).report
    assert (report["kernels_replayed"], report["replay_contradictions"]) == (1, 0)
