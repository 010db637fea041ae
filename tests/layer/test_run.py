"""Settings, bad and good, and `eoffload run`."""

import json
import socket

import pytest

from tests.harness import BUILD, eoffload, run
from tests.offload.server import write_key
from tests.layer.apps import command, native, preloaded

APP = command("process use_once")


@pytest.fixture
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def expect_local_after_one_line(outcome, cause):
    (line,) = outcome.stderr.splitlines()
    assert line.startswith("eoffload: ") and cause in line
    assert (outcome.report["kernels_local"], outcome.report["kernels_remote"]) == (1, 0)


@pytest.mark.parametrize("changes, cause", [
    ({"EOFFLOAD_KEY_FILE": None}, "EOFFLOAD_KEY_FILE"),
    ({"EOFFLOAD_KEY_FILE": "/no/such/key"}, "/no/such/key"),
    ({"EOFFLOAD_KEY_FILE": None, "EOFFLOAD_INSECURE": 1}, "key"),
    ({"EOFFLOAD_SERVERS": "127.0.0.1:port"}, "127.0.0.1:port"),
    # A label this long is refused by the resolver itself, so no query leaves the machine.
    ({"EOFFLOAD_SERVERS": "x" * 64 + ".invalid:7000"}, "x" * 64),
    ({"EOFFLOAD_POLICY": "fastest"}, '"fastest"'),
    ({"EOFFLOAD_DEVICES": "gpu"}, "expected local or server"),
    ({"EOFFLOAD_LOG": "loud"}, '"loud"'),
    ({"EOFFLOAD_JOURNAL_BYTES": "lots"}, '"lots"'),
])
def test_a_bad_setting_means_local(shared_server, changes, cause):
    expect_local_after_one_line(preloaded(APP, {**shared_server.env, **changes}), cause)


def test_a_wrong_key_means_local(shared_server, tmp_path):
    key = write_key(tmp_path / "key", "eoffload-key-1 " + "11" * 32 + " other\n")
    outcome = preloaded(APP, {**shared_server.env, "EOFFLOAD_KEY_FILE": key})
    expect_local_after_one_line(outcome, "key")


def test_a_server_that_is_down_means_local(closed_port):
    env = {"EOFFLOAD_SERVERS": f"127.0.0.1:{closed_port}", "EOFFLOAD_INSECURE": 1}
    expect_local_after_one_line(preloaded(APP, env), "refused")


def test_under_auto_a_silent_server_is_not_waited_for():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"EOFFLOAD_SERVERS": f"127.0.0.1:{silent.getsockname()[1]}", "EOFFLOAD_INSECURE": 1,
               "EOFFLOAD_POLICY": "auto", "EOFFLOAD_TIMEOUT": 600}
        assert preloaded(APP, env).report["kernels_local"] == 1


def test_without_servers_calls_are_only_passed_on():
    outcome = preloaded(APP, {})
    assert (outcome.stderr, outcome.places) == ("", {("add", "local", "not_configured"): 1})


def test_a_programs_section_comes_first(shared_server, private_home):
    config = private_home / "config/eoffload/config.ini"
    config.parent.mkdir(parents=True)
    config.write_bytes(
        f"\ufeffServers = {shared_server.address}\r\nkey-file = {shared_server.key_file}\r\n"
        "policy = local\r\n[app_process]\r\npolicy = remote\r\n".encode())
    assert preloaded(APP, {"EOFFLOAD_POLICY": None}).report["kernels_remote"] == 1
    other = preloaded(command("events queries"), {"EOFFLOAD_POLICY": None})
    assert other.places == {("add", "local", "policy"): 1}


@pytest.mark.parametrize("workload", ["sobel", "matmul", "hmm", "nbody"])
def test_the_papers_workloads_run_in_the_servers_process(shared_server, workload):
    words = [BUILD / "bench" / workload, "--size", 64, "--rounds", 2, "--json"]
    here = json.loads(native(words))
    there = json.loads(preloaded(words, shared_server.env).stdout)
    assert (here["rounds_on_server"], there["rounds_on_server"]) == (0, 2)
    assert there["checksum"] == here["checksum"]


@pytest.mark.unsanitized
def test_run_ends_with_what_ran_where_and_why(shared_server, tmp_path):
    flags = ["--servers", shared_server.address, "--key-file", shared_server.key_file,
             "--policy", "remote", "--report", "report"]
    script = f"cd /; {BUILD}/tests/layer/app_programs server_cannot_build; echo own; exit 7"
    result = eoffload("run", *flags, "--", "sh", "-c", script, cwd=tmp_path, status=7)
    assert result.stdout == "own\n"
    lines = [" ".join(line.split()) for line in result.stderr.splitlines()]
    assert lines[1].startswith("kernels took ") and "add 2 server: the policy says so" in lines
    assert [line for line in lines if line.startswith("shift 1 here: the server could not build it")
            and line.endswith("not here")]
    assert json.loads((tmp_path / "report").read_text())["kernels_remote"] == 2


@pytest.mark.unsanitized
def test_run_adds_up_processes():
    result = eoffload("run", "--json", *command("process fork_before_first_call"))
    summary = json.loads(result.stderr)
    assert (summary["processes"], summary["kernels_local"]) == (2, 2)


def test_run_reports_a_wrong_call():
    assert "cannot run" in eoffload("run", "--", "/no/such/program", status=127).stderr
    assert "did you mean --policy" in eoffload("run", "--polcy=auto", "true", status=2).stderr
    assert "did you mean run" in run(BUILD / "eoffload", "rnu", status=2).stderr
