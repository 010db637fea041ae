"""The library in other people's processes."""

import re

import pytest

from tests.harness import BUILD, ROOT, preload, run
from tests.layer.apps import command, preloaded

STUB = BUILD / "libeoffload.so"
ENTRIES = re.findall(r", (cl[A-Z]\w+)", (ROOT / "preload/opencl/stub/entry_list.h").read_text())
SERVERS = {"LD_PRELOAD": STUB, "EOFFLOAD_SERVERS": "127.0.0.1:1", "EOFFLOAD_INSECURE": 1}


@pytest.mark.unsanitized
@pytest.mark.parametrize("library, exported, needed", [
    ("libeoffload.so",
     {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties", "dlsym", *ENTRIES}, {"libc"}),
    ("libeoffload-core.so",
     {"eoffload_init_layer", "eoffload_check_settings", "clGetExtensionFunctionAddress"},
     {"libc", "libm"}),
])
def test_exported_names_and_dependencies_are_pinned(library, exported, needed):
    symbols = run("nm", "-D", "--defined-only", BUILD / library).stdout
    assert {line.split()[-1] for line in symbols.splitlines()} == exported
    dynamic = run("readelf", "-d", BUILD / library).stdout
    assert set(re.findall(r"NEEDED.*\[(lib[\w-]+)\.so", dynamic)) == needed


@pytest.mark.unsanitized
@pytest.mark.parametrize("words", [
    ["cat", "/proc/self/status", "/proc/self/maps"],
    ["bash", "-c", 'echo "$(</proc/$$/status)"; cat /proc/$$/maps; true'],
])
def test_other_programs_get_no_thread_and_no_dependency(words, tmp_path):
    def libraries(text):
        return set(re.findall(r"/\S+\.so\S*", text))

    result = run(*words, env={**SERVERS, "EOFFLOAD_REPORT": tmp_path / "report"})
    assert libraries(result.stdout) - libraries(run(*words).stdout) == {str(STUB.resolve())}
    assert "Threads:\t1\n" in result.stdout
    assert result.stderr == ""
    assert not (tmp_path / "report").exists()


@pytest.mark.unsanitized
@pytest.mark.parametrize("before", [None, "/their/layer.so"])
def test_nested_shells_list_the_layer_once(before):
    script = "bash -c 'printenv OPENCL_LAYERS; printenv OCL_ICD_VENDORS'; true"
    env = {**SERVERS, "OPENCL_LAYERS": before, "OCL_ICD_VENDORS": None}
    result = run("bash", "-c", script, env=env)
    assert result.stdout.split() == [":".join(filter(None, [before, str(STUB.resolve())]))]


@pytest.mark.unsanitized
def test_a_child_with_local_devices_gets_the_users_drivers_back():
    script = "printenv OCL_ICD_VENDORS; EOFFLOAD_DEVICES=local printenv OCL_ICD_VENDORS"
    env = {**SERVERS, "EOFFLOAD_DEVICES": "server", "OCL_ICD_VENDORS": "/etc/OpenCL/vendors"}
    assert run("bash", "-c", script, env=env).stdout.split() == [
        str((BUILD / "libeoffload-core.so").resolve()), "/etc/OpenCL/vendors"]


@pytest.mark.parametrize("driver", [None, "libgone.so.1\n", "/gone/libdriver.so\n"])
def test_a_machine_with_no_driver_gets_the_servers_devices(shared_server, tmp_path, driver):
    if driver:
        (tmp_path / "stale.icd").write_text(driver)
    env = {**shared_server.env, "OCL_ICD_VENDORS": tmp_path}
    report = preloaded(command("process use_once"), env).report
    assert (report["devices"], report["kernels_remote"]) == ("server", 1)


@pytest.mark.parametrize("name, remote, stdout", [
    ("fork_before_first_call", [1, 1], ""),
    pytest.param("fork_with_work_pending", [2], "", marks=pytest.mark.unsanitized),
    ("release_from_atexit", [2], "released\n"),
    ("exec_with_work_pending", [], "0 sockets\n"),
])
@pytest.mark.parametrize("devices", ["local", "server"])
def test_process_life(shared_server, name, remote, stdout, devices):
    env = {**shared_server.env, "EOFFLOAD_DEVICES": devices}
    outcome = preloaded(command(f"process {name}"), env)
    assert [report["kernels_remote"] for report in outcome.reports] == remote
    assert (outcome.stdout, outcome.stderr) == (stdout, "")


# With server devices the child inherits a connection, whose memory it cannot free.
@pytest.mark.parametrize("devices, name", [
    ("local", "fork_after_listing_platforms"),
    pytest.param("server", "fork_after_listing_platforms", marks=pytest.mark.unsanitized),
    pytest.param("server", "child_starts_afresh", marks=pytest.mark.unsanitized),
])
def test_a_child_forked_after_the_first_call_offloads_too(shared_server, devices, name):
    env = {**shared_server.env, "EOFFLOAD_DEVICES": devices}
    outcome = preloaded(command(f"process {name}"), env)
    assert [report["kernels_remote"] for report in outcome.reports] == [1, 1]
    assert outcome.stderr == ""


def test_a_programs_own_openssl_and_protobuf_are_left_alone(shared_server):
    libraries = f"{preload('libeoffload.so')}:{BUILD / 'tests/layer/own_libraries.so'}"
    env = {**shared_server.env, "LD_PRELOAD": libraries}
    assert preloaded(command("process use_once"), env).report["kernels_remote"] == 1


def test_exit_with_work_pending(shared_server):
    outcome = preloaded(command("process exit_with_work_pending"), shared_server.env)
    assert outcome.stderr == ""
    assert outcome.report["kernels_remote"] >= 1


@pytest.mark.parametrize("policy", ["remote", "random:1", "auto"])
def test_a_driver_without_later_entry_points_or_argument_info(shared_server, policy):
    env = {**shared_server.env, "OPENCL_LAYERS": BUILD / "tests/layer/old_driver.so",
           "EOFFLOAD_POLICY": policy}
    report = preloaded(command("flow frames_with_blocking_write", 20), env).report
    assert report["kernels_remote"] + report["kernels_local"] == 20
    assert report["kernels_remote"] > 0 or policy == "auto"
