"""Policy auto in real programs. The margins are wide, so a loaded machine decides the same."""

import csv
import json
import socket

import pytest

from bench.link import Link
from bench.rig import WEAK_CLIENT
from tests.harness import BUILD, eoffload
from tests.offload.server import Server
from tests.layer.apps import preloaded, shared_server  # noqa: F401


@pytest.fixture
def server(shared_server):  # noqa: F811
    return shared_server


def run_workload(server, name, size, rounds, **changes):
    env = {**server.env, **WEAK_CLIENT, "EOFFLOAD_POLICY": "auto", **changes}
    outcome = preloaded([BUILD / "bench" / name, "--size", size, "--rounds", rounds, "--json"], env)
    assert json.loads(outcome.stdout)["rounds_on_server"] == outcome.report["kernels_remote"]
    return outcome


def fill_cache(server, size):
    run_workload(server, "nbody", size, 1, EOFFLOAD_POLICY="remote")


def test_a_heavy_kernel_goes_to_the_server_in_its_first_run(server, private_home):
    assert run_workload(server, "nbody", 4000, 16).report["kernels_remote"] > 0
    state = json.loads((private_home / "state/eoffload/scheduler/nbody.json").read_text())
    (kernel,) = state["kernels"]
    assert kernel["rounds"] == 16 and kernel["servers"][0]["instances"]


def test_a_light_kernel_stays_here_and_sends_nothing(server):
    with Link(server.port, "ec2") as link:
        report = run_workload(server, "nbody", 16, 200, EOFFLOAD_SERVERS=link.address).report
    assert (report["kernels_local"], report["kernels_remote"]) == (200, 0)


def test_heavy_work_does_not_wait_for_a_server_that_is_down(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        report = run_workload(server, "nbody", 6000, 3, EOFFLOAD_SERVERS=address).report
    assert (report["kernels_local"], report["seconds_transfers"]) == (3, 0)


def test_work_finds_the_faster_of_two_servers(server, tmp_path):
    fill_cache(server, 4000)
    slow_driver = {**WEAK_CLIENT, "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable -DEOFFLOAD_WHERE=1"}
    with Server(tmp_path, env=slow_driver) as slow, Link(slow.port) as near, \
            Link(server.port, "lan") as far:
        run_workload(server, "nbody", 4000, 24, EOFFLOAD_SERVERS=f"{near.address},{far.address}",
                     EOFFLOAD_RECORD=tmp_path / "runs.csv")
    rows = csv.DictReader((tmp_path / "runs.csv").open())
    round_trips = [float(row["round_trip_seconds"]) for row in rows if row["place"] == "offload"]
    assert sum(seconds > 0.01 for seconds in round_trips) > len(round_trips) / 2


def test_a_power_profile_can_keep_heavy_work_here(server, tmp_path):
    profile = tmp_path / "power.ini"
    profile.write_text("format = 1\ncomputing_watts = 0.1\nwaiting_watts = 100\n")
    outcome = run_workload(server, "nbody", 4000, 16, EOFFLOAD_OBJECTIVE="energy",
                           EOFFLOAD_POWER_PROFILE=profile)
    assert outcome.report["kernels_remote"] == 0


def test_a_power_profile_can_send_light_work_away(server, tmp_path):
    profile = tmp_path / "power.ini"
    profile.write_text("format = 1\ncomputing_watts = 1000\ntail_watts = 0\n")
    fill_cache(server, 600)
    with Link(server.port, "lan") as link:
        outcome = run_workload(server, "nbody", 600, 300, EOFFLOAD_SERVERS=link.address,
                               EOFFLOAD_OBJECTIVE="energy", EOFFLOAD_POWER_PROFILE=profile)
    assert outcome.places[("nbody", "remote", "saves_energy")] > 0


def test_damaged_state_gets_one_warning(server, private_home):
    path = private_home / "state/eoffload/scheduler/nbody.json"
    path.parent.mkdir(parents=True)
    path.write_text('{"format": 1, "kern')
    (warning,) = run_workload(server, "nbody", 16, 1).stderr.splitlines()
    assert "nbody.json.damaged" in warning


def test_recordings_of_both_sides_make_cases(server, tmp_path):
    path = tmp_path / "runs.csv"
    for policy in ("local", "remote"):
        run_workload(server, "nbody", 2000, 4, EOFFLOAD_POLICY=policy, EOFFLOAD_RECORD=path)
    rows = list(csv.DictReader(path.open()))
    assert [row["place"] for row in rows] == ["local"] * 4 + ["offload"] * 4
    assert {(row["kernel"], row["work_items"], row["down_bytes"]) for row in rows} == {
        ("nbody", "2000", "32004")}
    assert [row["cold"] for row in rows[:2]] == ["1", "0"]
    assert "nbody,2000," in eoffload("offload", "export", path).stdout
