"""Each scenario checks its own results. Here: that it does so natively too, and where it ran."""

import pytest

from tests.offload.server import Server
from tests.layer.apps import command, native, preloaded

ALL_REMOTE = [
    "flow read_feeds_write",
    "flow host_memory_without_maps",
    "flow constant_host_memory",
    "flow prints_before_a_blocking_write_returns",
    "events polling_ends",
    "events callbacks_have_run_when_a_call_returns",
    "events blocking_write_completes_what_came_before",
    "events callbacks_call_opencl",
    "events profiling_has_one_clock",
    "events markers_time_what_lies_between",
    "events destructors_run",
    "events queries",
    "events threads_share_contexts",
    "programs compile_and_link",
    "programs rebuild",
    "programs clone_keeps_arguments",
    "programs value_like_a_handle",
    "programs values_behind_typedefs",
    "programs type_follows_a_hidden_extension",
    "programs extension_waits_for_an_earlier_event",
]


def threaded_if_events(scenario):
    return pytest.param(scenario, marks=[pytest.mark.threaded] if "events" in scenario else [])


@pytest.mark.parametrize("scenario", map(threaded_if_events, ALL_REMOTE))
def test_runs_on_the_server_as_it_does_natively(shared_server, scenario):
    outcome = preloaded(command(scenario), shared_server.env)
    assert (outcome.stdout, outcome.stderr) == (native(command(scenario)), "")
    assert outcome.report["devices"] == "local"
    assert outcome.report["kernels_remote"] > 0
    assert outcome.report["kernels_local"] == 0


@pytest.mark.parametrize("scenario", [
    threaded_if_events(each) for each in ALL_REMOTE
    if "host_memory" not in each and "extension_waits" not in each])
def test_server_devices_give_the_same(shared_server, scenario):
    outcome = preloaded(command(scenario), {**shared_server.env, "EOFFLOAD_DEVICES": "server"})
    assert (outcome.stdout, outcome.stderr) == (native(command(scenario)), "")
    assert outcome.report["devices"] == "server"


@pytest.mark.threaded
@pytest.mark.parametrize("policy", ["auto", "paper", "random:3"])
@pytest.mark.parametrize("name", ["queries", "threads_share_contexts", "callbacks_call_opencl"])
def test_other_policies_do_not_show(shared_server, name, policy):
    words = command(f"events {name}")
    outcome = preloaded(words, {**shared_server.env, "EOFFLOAD_POLICY": policy})
    assert (outcome.stdout, outcome.stderr) == (native(words), "")


@pytest.mark.parametrize("scenario, kernel, reason, remote", [
    ("events user_event_gates_work", "add", "user_event", 2),
    ("programs server_cannot_build", "shift", "build_refused", 2),
    ("programs server_cannot_launch", "shift", "launch_refused", 2),
    ("programs program_scope_variable", "shift", "program_state", 2),
    ("programs shared_virtual_memory", "add", "svm", 1),
    ("programs unknown_extension", "add", "extension", 1),
])
def test_what_cannot_go_stays_with_a_reason(shared_server, scenario, kernel, reason, remote):
    outcome = preloaded(command(scenario), shared_server.env)
    assert outcome.places == {("add", "remote", "policy"): remote, (kernel, "local", reason): 1}


def test_a_released_sampler_serves_its_launch(tmp_path):
    scribbling = {"MALLOC_PERTURB_": "85", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    with Server(tmp_path, env=scribbling) as server:
        env = {**server.env, "EOFFLOAD_DEVICES": "server"}
        report = preloaded(command("flow sampler_is_released_early"), env).report
    assert report["kernels_remote"] == 2


def test_a_call_that_bypasses_us_sees_the_programs_arguments(shared_server):
    words = command("programs extension_sees_current_arguments")
    assert preloaded(words, shared_server.env).stderr == ""


def test_headers_travel_with_the_source(shared_server, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/extra.h").write_text("#define EXTRA 1000\n")
    outcome = preloaded(command("programs header_through_a_macro"), shared_server.env, cwd=tmp_path)
    assert outcome.places["shift", "remote", "policy"] == 1


def test_a_binary_goes_only_if_its_source_was_seen(shared_server, tmp_path):
    save, load = command("programs save_binary"), command("programs load_binary")
    native(save, cwd=tmp_path)
    assert ("shift", "local", "unknown_binary") in preloaded(
        load, shared_server.env, cwd=tmp_path).places
    preloaded(save, shared_server.env, cwd=tmp_path)
    assert ("shift", "remote", "policy") in preloaded(load, shared_server.env, cwd=tmp_path).places


def test_darktable_tells_a_binarys_source_once_and_compiles_nothing(shared_server, tmp_path):
    native(command("programs save_binary"), cwd=tmp_path)
    program, scenario = command("programs fall_back_on_source")
    (tmp_path / "darktable-cli").symlink_to(program)
    for expected in True, False:
        outcome = preloaded([tmp_path / "darktable-cli", scenario], shared_server.env, cwd=tmp_path)
        assert ("not compiled again" in outcome.stdout) == expected
        assert ("shift", "remote", "policy") in outcome.places


@pytest.mark.parametrize("devices", ["local", "server"])
def test_invalid_calls_return_their_native_codes(shared_server, devices):
    words = command("invalid invalid_calls")
    outcome = preloaded(words, {**shared_server.env, "EOFFLOAD_DEVICES": devices})
    assert outcome.stdout == native(words)
    assert outcome.stdout.count("\n") == 35
    assert outcome.report["kernels_remote"] >= 35
