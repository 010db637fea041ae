"""OpenCL libraries that load no layers, and programs that use none."""

import re
import sys
from pathlib import Path

import pytest

from tests.cli.test_doctor import doctor, only
from tests.harness import BUILD, ROOT, eoffload, run
from tests.offload.server import Server
from tests.layer.apps import command, native, preloaded

pytestmark = pytest.mark.unsanitized

STUB = BUILD / "libeoffload.so"
PROGRAMS = BUILD / "tests/loaders"
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt.so")
NVIDIA = ROOT / "build/nvidia/libOpenCL.so.1"  # see `make nvidia-loader`


def system_loader():
    return Path(re.search(r"libOpenCL.so.1 => (\S+)", run("ldd", BUILD / "rpcd").stdout)[1])


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module", params=[
    "without layers", pytest.param("NVIDIA's", marks=pytest.mark.more_drivers), "a driver"])
def library(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "libOpenCL.so.1"
    if request.param == "without layers":
        path.write_bytes(system_loader().read_bytes().replace(b"OPENCL_LAYERS", b"NO_SUCH_THING"))
        return path
    if request.param == "a driver" and not OCLGRIND.is_file():
        pytest.skip("this release has no oclgrind")
    path.symlink_to((OCLGRIND if request.param == "a driver" else NVIDIA).resolve(strict=True))
    return path


def using(library, tmp_path):
    """PoCL alone, whatever else is installed. NVIDIA's loader needs the slash."""
    (tmp_path / "pocl.icd").write_text("libpocl.so.2\n")
    return {"LD_LIBRARY_PATH": library.parent, "OCL_ICD_VENDORS": f"{tmp_path}/"}


@pytest.mark.parametrize("devices", ["local", "server"])
def test_a_program_that_links_it(server, library, tmp_path, devices):
    scenario = "events callbacks_call_opencl"
    env = {**using(library, tmp_path), **server.env, "EOFFLOAD_DEVICES": devices}
    outcome = preloaded(command(scenario), env)
    assert outcome.stdout == native(command(scenario)) and "eoffload:" not in outcome.stderr
    assert outcome.report["devices"] == devices
    assert outcome.report["kernels_remote"] > 0 == outcome.report["kernels_local"]


def test_a_program_that_opens_it(server, library, tmp_path):
    env = {**using(library, tmp_path), **server.env}
    words = (PROGRAMS / "opens_opencl", library)
    own_device, side = native(words, env=env).split(": ")
    assert side == "0\n"
    assert preloaded(words, env).stdout == f"{own_device}: 1\n"
    assert preloaded(words, {**env, "EOFFLOAD_POLICY": "local"}).stdout == f"{own_device}: 0\n"
    result = eoffload("run", "--devices", "server", "--", words[0], library.name, env=env)
    assert result.stdout.endswith(": 1\n") and "Oclgrind" not in result.stdout
    assert "1 on the server" in result.stderr


def test_a_plug_in_that_links_it(server, library, tmp_path):
    """Python loads pyopencl, and with it the library, out of the global scope."""
    script = "import pyopencl; print(pyopencl.get_platforms()[0].get_devices()[0].name)"
    env = {**using(library, tmp_path), **server.env, "EOFFLOAD_DEVICES": "server"}
    outcome = preloaded([sys.executable, "-c", script], env)
    assert outcome.report["devices"] == "server" and "Oclgrind" not in outcome.stdout


def test_the_doctor_finds_it_and_the_server_in_good_health(server, library, tmp_path):
    checks = doctor({**using(library, tmp_path), **server.env})
    assert "no layers" in only(checks, "loader", "ok")
    detail = only(checks, "server", "ok")
    assert "the test kernel is right" in detail and "Oclgrind" not in detail
    nobody = {**using(library, tmp_path), **server.env, "EOFFLOAD_SERVERS": "127.0.0.1:1"}
    assert "refused" in only(doctor(nobody, status=1), "server", "failed")


def test_we_export_all_that_the_systems_loader_does():
    def functions(path):
        return set(re.findall(r" T (cl\w+)", run("nm", "-D", path).stdout))

    assert functions(system_loader()) - functions(STUB) == set()


def test_a_program_without_opencl_cannot_tell_that_we_are_there():
    alone = run(PROGRAMS / "bystander").stdout
    assert "default clGetPlatformIDs: absent, an error" in alone
    assert run(PROGRAMS / "bystander", env={"LD_PRELOAD": STUB}).stdout == alone


def test_other_preloaded_libraries_keep_their_dlsym_and_their_place(tmp_path):
    env = {"LD_PRELOAD": f"{STUB}:{PROGRAMS / 'next_dlsym.so'}"}
    assert "made_up: found" in run(PROGRAMS / "bystander", env=env).stdout
    # If RTLD_NEXT were taken as ours, this wrapper would find itself.
    source = ("#include <dlfcn.h>\nint getpid(void) { int (*next)(void) = dlsym(RTLD_NEXT, "
              '"getpid"); return next == getpid ? 1 : 2; }')
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "w.so",
        input=source)
    env = {"LD_PRELOAD": f"{STUB}:{tmp_path / 'w.so'}"}
    assert run("sh", "-c", "echo $$", env=env).stdout == "2\n"


def test_a_driver_that_offers_no_platform_does_not_hide_the_server(server, tmp_path):
    """The loader then loads no layer."""
    (tmp_path / "idle.icd").write_text("libm.so.6\n")
    env = {**server.env, "OCL_ICD_VENDORS": tmp_path}
    report = preloaded(command("process use_once"), env).report
    assert (report["devices"], report["kernels_remote"]) == ("server", 1)
