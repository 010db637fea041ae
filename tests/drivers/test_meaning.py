"""A kernel means on the server what it means locally, or it stays local."""

import getpass

import pytest

from tests.drivers.drivers import DRIVERS, quirky
from tests.drivers.pairs import app, pair, serve, where
from tests.harness import BUILD, run
from tests.layer.apps import command, native, preloaded

BOTH_WAYS = [pair("pocl", "oclgrind"), pair("oclgrind", "pocl"), pair("pocl", "rusticl"),
             pair("rusticl", "pocl"), pair("pocl", "intel"), pair("intel", "pocl")]

PREDEFINED = """
#ifdef __x86_64__
typedef long word;
#else
typedef int word;
#endif
kernel void architecture(global word *o) { o[1] = 7; }

#define VERSION __OPENCL_VERSION__
#define AT_LEAST(n) (VERSION >= n)
kernel void version(global long *o) {
#if AT_LEAST(310)
    o[0] = 3;
#elif AT_LEAST(200)
    o[0] = 2;
#endif
    o[1] = __clang_major__ * 1000 + __LINE__;
}

#ifndef POCL_DEVICE_ADDRESS_BITS
#define POCL_DEVICE_ADDRESS_BITS 5
#endif
kernel void vendor(global long *o) { o[0] = POCL_DEVICE_ADDRESS_BITS; }

kernel void extension(global long *o) {
#if defined(cl_intel_subgroups) || defined cl_khr_fp16
    o[0] = 8;
#endif
}

#if defined(CLK_GLOBAL_MEM_FENCE) && defined(INT_MAX)
kernel void language(global long *o) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    o[0] = mad24(3, 4, INT_MAX > 0);
}
#endif
"""

OPTIONAL_HALVES = """
#if defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define HAS_HALVES
#endif
kernel void plain(global long *o) { o[0] = 1; }
#ifdef HAS_HALVES
kernel void halves(global long *o) { half h = o[31] + 3; o[0] = h * h; }
#endif
"""

ARITHMETIC = """
kernel void literal(global long *o) { o[0] = (long)((int)o[31] + 16777217 * 1.0); }
kernel void denormal(global long *o) { o[0] = as_int(as_float((int)o[31] + 0x800000) * 0.5f); }
kernel void integer(global long *o) { o[0] = o[31] + 1; }
"""

LOCK_STEP = """
kernel void unrolled(global long *o) {
    volatile local int t[64];
    int i = get_local_id(0);
    t[i] = t[i + 32] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    t[i] += t[i + 2];
    t[i] += t[i + 1];
    o[i] = t[i];
}
kernel void told(global long *o) { o[0] = WAVE_SIZE; }
kernel void careful(global long *o) {
    volatile local int t[64];
    t[get_local_id(0)] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    o[0] = t[5];
}
"""

# Work-items 0 to 3 go round twice.
UNEVEN_LOOP = """
constant int weights[] = {1, 2, 3, 4, 5};
kernel void k(global long *o) {
    local int rows[5][36], sums[36];
    int id = get_local_id(0);
    for (int i = id; i < 5 * 36; i += 32)
        rows[i / 36][i % 36] = i + o[31];
    sums[id + 4] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = o[31]; round < 2; round++) {
        int x = id;
        do {
            int3 sum = 0;
            for (int i = 0; i < 5; i++)
                sum = mad24((int3)(rows[i][x]), weights[i], sum);
            sums[x] = sum.x;
            x += 32;
        } while (x < 36);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < 2)
            o[id] = sums[33 + id];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
"""


def run_kernels(server, client, *sources, options=""):
    """Checks that the results are the client's native ones, and returns where each kernel ran."""
    words = [BUILD / "tests/drivers/app_kernels", options, *sources]
    outcome = preloaded(words, {**server.env, **client})
    assert outcome.stdout == native(words, env=client)
    return where(outcome)


@pytest.mark.parametrize("client, server", BOTH_WAYS)
def test_predefined_macros_are_the_local_ones(tmp_path, client, server):
    words = [BUILD / "tests/drivers/app_kernels", "", PREDEFINED]
    assert native(words, env=DRIVERS[client]) != native(words, env=DRIVERS[server])
    with serve(tmp_path, server) as running:
        places = run_kernels(running, DRIVERS[client], PREDEFINED, options="-Werror")
    assert list(places.values()) == ["remote"] * 5


@pytest.mark.more_drivers
def test_opencl_c_2_goes_to_a_server_that_has_only_3(tmp_path):
    source = """kernel void k(global long *o) {
        vstore2((long2)(__OPENCL_C_VERSION__, 7) + vload2(1, o), 0, o); }"""
    with serve(tmp_path, "pocl") as server:
        places = run_kernels(server, DRIVERS["intel"], source, options="-cl-std=CL2.0")
    assert places == {"k": "remote"}


def test_macros_from_the_environment_are_pinned_but_ours_are_not(tmp_path):
    source = "kernel void k(global long *o) { o[0] = LANES; o[1] = EOFFLOAD_WHERE; }"
    with serve(tmp_path, "pocl", POCL_EXTRA_BUILD_FLAGS="-DLANES=8 -DEOFFLOAD_WHERE=1") as server:
        for lanes, value, kept in ("(2+2)", 4, 1), ("(2+2)", 4, 1), ("16", 16, 2):
            env = {**server.env, "POCL_EXTRA_BUILD_FLAGS": f"-DLANES={lanes} -DEOFFLOAD_WHERE=0",
                   "XDG_CACHE_HOME": tmp_path / "client"}
            outcome = preloaded([BUILD / "tests/drivers/app_kernels", "", source], env)
            assert outcome.stdout == f"k {value} 1\n"
            assert len(list(tmp_path.glob("client/eoffload/answers-*/Predefined-*"))) == kept


@pytest.mark.parametrize("client, server, expected", [
    pair("pocl", "rusticl", {"plain": "remote"}),
    pair("pocl", "oclgrind", {"plain": "remote"}),
    pair("oclgrind", "pocl", {"plain": "remote", "halves": "build_refused"}),
    pair("pocl", "intel", {"plain": "remote"}),
    pair("intel", "pocl", {"plain": "remote", "halves": "build_refused"}),
])
def test_only_the_kernels_that_need_an_extension_stay(tmp_path, client, server, expected):
    with serve(tmp_path, server) as running:
        assert run_kernels(running, DRIVERS[client], OPTIONAL_HALVES) == expected


@pytest.mark.parametrize("client, server, place", [
    pair("pocl", "pocl", "remote"), pair("pocl", "rusticl", "compiler")])
def test_a_question_to_the_compiler_goes_only_to_the_same_one(tmp_path, client, server, place):
    source = ("kernel void k(global long *o) {\n#if __has_builtin(__builtin_ia32_pause)\n"
              "o[0] = 1;\n#endif\n}")
    with serve(tmp_path, server) as running:
        assert run_kernels(running, DRIVERS[client], source) == {"k": place}


@pytest.mark.parametrize("client, server, place", [
    pair("rusticl", "pocl", "remote"), pair("pocl", "rusticl", "arithmetic"),
    pair("rusticl", "intel", "remote"), pair("pocl", "intel", "remote")])
def test_arithmetic_is_the_local_devices(tmp_path, client, server, place):
    with serve(tmp_path, server) as running:
        assert run_kernels(running, DRIVERS[client], ARITHMETIC) == {
            "literal": place, "denormal": place, "integer": "remote"}


def test_denormals_are_flushed_where_the_local_device_does_so(tmp_path):
    client = {**quirky("pocl", no_denormals=1, build_ms=0), "XDG_CACHE_HOME": tmp_path / "client"}
    command = [BUILD / "tests/drivers/app_kernels", "", ARITHMETIC]
    assert "denormal 0 0" in native(command, env=client)
    with serve(tmp_path, "pocl") as server:
        first, second = (preloaded(command, {**server.env, **client}) for _ in range(2))
    for outcome in first, second:
        assert outcome.stdout == native(command, env=client)
        assert set(where(outcome).values()) == {"remote"}
    assert first.stderr.count("building from source") > second.stderr.count("building from source")


@pytest.mark.parametrize("there, place", [(16, "lock_step"), (32, "remote"), (64, "remote")])
def test_lock_step_does_not_go_to_a_narrower_device(tmp_path, there, place):
    with serve(tmp_path, quirky("pocl", width=there)) as server:
        places = run_kernels(server, quirky("pocl", width=32), LOCK_STEP, options="-DWAVE_SIZE=32")
    assert places == {"unrolled": place, "told": place, "careful": "remote"}


def test_a_large_programs_habits_serve_the_next_run(tmp_path):
    client = {**quirky("pocl", width=32), "XDG_CACHE_HOME": tmp_path / "cache"}
    large = f"{LOCK_STEP}/* {'padding ' * 3000} */"
    with serve(tmp_path, quirky("pocl", width=16)) as server:
        for _ in range(2):
            assert run_kernels(server, client, large, options="-DWAVE_SIZE=32") == {
                "unrolled": "lock_step", "told": "lock_step", "careful": "remote"}
            assert len(list(tmp_path.glob("cache/eoffload/answers-*/Habits-*"))) == 1


@pytest.mark.parametrize("client, server", [pair("pocl", "rusticl")])
def test_a_large_programs_macros_are_pinned_in_the_next_run_too(tmp_path, client, server):
    client = {**DRIVERS[client], "XDG_CACHE_HOME": tmp_path / "cache"}
    large = f"{PREDEFINED}/* {'padding ' * 3000} */"
    files = set()
    with serve(tmp_path, server) as running:
        for _ in range(2):
            assert set(run_kernels(running, client, large).values()) == {"remote"}
            files |= {kept.stat().st_ino for kept in tmp_path.glob("cache/*/answers-*/Names-*")}
    assert len(files) == 1


@pytest.mark.parametrize("client, server", [pair("oclgrind", "pocl"), pair("intel", "pocl")])
def test_a_kernel_does_not_go_to_a_driver_that_miscompiles_it(tmp_path, client, server):
    words = [BUILD / "tests/drivers/app_kernels", "", UNEVEN_LOOP]
    is_sound = native(words, env=DRIVERS[server]) == native(words, env=DRIVERS[client])
    with serve(tmp_path, server) as running:
        assert run_kernels(running, DRIVERS[client], UNEVEN_LOOP) == {
            "k": "remote" if is_sound else "driver_fault"}


@pytest.mark.more_drivers
@pytest.mark.parametrize("client", ["intel", "none"])
def test_il_runs_on_the_server_with_its_constants(tmp_path, client):
    words = command("programs il_with_constants")
    with serve(tmp_path, "intel") as server:
        outcome = preloaded(words, {**server.env, **DRIVERS[client]})
    assert outcome.stdout == native(words, env=DRIVERS["intel"])
    assert (outcome.report["kernels_remote"], outcome.report["kernels_local"]) == (3, 0)


def run_scenario(tmp_path, name, client, server):
    with serve(tmp_path, server) as running:
        return preloaded(app(f"meaning {name}"), {**running.env, **client})


@pytest.mark.parametrize("client, server", [
    pair("none", "pocl"), pair("none", "intel"), pair("pocl", "intel")])
def test_kernels_see_no_extension_that_the_host_does_not(tmp_path, client, server):
    outcome = run_scenario(tmp_path, "kernels_see_the_listed_extensions", DRIVERS[client], server)
    assert where(outcome) == {"k": "remote"}


@pytest.mark.parametrize("client, server", [pair("none", "intel")])
def test_a_read_just_past_a_buffer_does_not_crash_the_server(tmp_path, client, server):
    outcome = run_scenario(tmp_path, "reads_just_past_a_buffer", DRIVERS[client], server)
    assert where(outcome) == {"k": "remote"}


@pytest.mark.parametrize("server, shown", [
    pytest.param(DRIVERS["intel"], "OpenCL 3.0 300\n", marks=pytest.mark.more_drivers),
    (quirky("pocl", version="OpenCL 3.1 later"), "OpenCL 3.0 300\n"),
    (quirky("pocl", version="OpenCL 2.0 between"), "OpenCL 1.2 120\n"),
])
def test_server_devices_promise_no_version_that_they_lack(tmp_path, server, shown):
    outcome = run_scenario(tmp_path, "kernels_see_the_listed_version", DRIVERS["none"], server)
    assert outcome.stdout == shown


def test_a_server_refuses_a_driver_for_opencl_1_1():
    driver = quirky("pocl", version="OpenCL 1.1 old")
    result = run(BUILD / "rpcd", "--insecure", "--listen", "127.0.0.1:0",
                 "--user", getpass.getuser(), env=driver, status=1)
    assert '"OpenCL 1.1 old", and rpcd needs OpenCL 1.2' in result.stderr


@pytest.mark.parametrize("client, server", [pair("small", "pocl"), pair("pocl", "intel")])
def test_a_free_size_keeps_within_the_local_limit(tmp_path, client, server):
    outcome = run_scenario(tmp_path, "free_size_keeps_within_the_limit", DRIVERS[client], server)
    assert where(outcome) == {"k": "remote"}


@pytest.mark.parametrize("client, server, place", [
    (quirky("pocl", suggest=512), "pocl", "remote"),
    (quirky("pocl", suggest=512), "small", "group_size"),
    pytest.param(DRIVERS["intel"], "intel", "remote", marks=pytest.mark.more_drivers),
])
def test_a_free_size_is_the_suggested_one(tmp_path, client, server, place):
    assert where(run_scenario(tmp_path, "free_size_is_the_suggested_one", client, server)) == {
        "k": place}


def with_sub_groups(size):
    return {**quirky("pocl", sub_group=size),
            "POCL_EXTRA_BUILD_FLAGS": f"-DEOFFLOAD_SUB_GROUP={size}"}


@pytest.mark.parametrize("client, server, place", [
    (with_sub_groups(16), with_sub_groups(16), "remote"),
    (with_sub_groups(16), with_sub_groups(8), "sub_groups"),
    pytest.param(DRIVERS["intel"], "intel", "remote", marks=pytest.mark.more_drivers),
    pytest.param(DRIVERS["intel-avx2"], {**DRIVERS["intel"], "CL_CONFIG_CPU_TARGET_ARCH": "corei7"},
                 "sub_groups", marks=pytest.mark.more_drivers),
])
def test_sub_groups_are_the_counted_ones(tmp_path, client, server, place):
    assert where(run_scenario(tmp_path, "sub_groups_are_the_counted_ones", client, server)) == {
        "k": place}


@pytest.mark.parametrize("client, server", [
    (quirky("pocl", unstamped=1), "pocl"),
    (DRIVERS["pocl"], quirky("pocl", unstamped=1)),
    pytest.param(DRIVERS["intel"], "pocl", marks=pytest.mark.more_drivers),
    pytest.param(DRIVERS["pocl"], "intel", marks=pytest.mark.more_drivers),
    pytest.param(DRIVERS["none"], "intel", marks=pytest.mark.more_drivers),
])
def test_times_are_in_order_on_the_local_clock(tmp_path, client, server):
    assert where(run_scenario(tmp_path, "times_are_in_order", client, server)) == {"add": "remote"}


@pytest.mark.parametrize("name", ["writes_to_read_only_memory_are_kept",
                                  "a_late_write_to_read_only_memory_is_kept"])
@pytest.mark.parametrize("client, server", [pair("pocl", "pocl"), pair("intel", "pocl")])
def test_writes_to_read_only_memory_are_kept(tmp_path, client, server, name):
    report = run_scenario(tmp_path, name, DRIVERS[client], server).report
    assert report["kernels_remote"] > report["kernels_local"] > 0


def test_unchanged_weights_cross_the_link_once(tmp_path):
    report = run_scenario(tmp_path, "unchanged_weights", {}, "pocl").report
    assert (report["kernels_remote"], report["kernels_local"]) == (8, 4)
    assert report["bytes_sent"] < 10 << 20 and report["bytes_received"] < 1 << 20


def test_a_stored_address_keeps_its_context_local(tmp_path):
    assert run_scenario(tmp_path, "a_stored_address_stays_valid", {}, "pocl").places == {
        ("add", "remote", "policy"): 1, ("add", "local", "addresses"): 1,
        ("k", "local", "addresses"): 1}
