"""`energy run`, with each way of counting."""

import functools
import json
import os
import platform
import signal
import subprocess

import pytest

from tests.energy.support import energy, energy_json
from tests.harness import BUILD, run
from tests.hwctl.trees import write_files

CALLER = BUILD / "tests" / "energy" / "caller"

# getpid, which is 20 on i386 where x86-64 has writev, 300 times; then exit.
I386_PROGRAM = """
.globl _start
_start: mov $300, %esi
again:  mov $20, %eax; int $0x80; dec %esi; jnz again
        mov $1, %eax; xor %ebx, %ebx; int $0x80
"""


@functools.cache
def refusal(name):
    message = energy("run", "--counter", name, "true", status=None).stderr
    return message if "not permitted" in message or "not implemented" in message else None


@pytest.fixture(params=["ebpf", "ptrace"])
def counter(request):
    if refusal(request.param):
        pytest.skip(refusal(request.param))
    return f"--counter={request.param}"


@pytest.mark.parametrize("way, calls", [
    ("plain", 500), ("threads", 2000), ("forks", 2000), ("exec-in-thread", 1000), ("orphan", 500),
])
def test_the_whole_tree_is_counted(counter, way, calls):
    result = energy_json("run", counter, "--wait-all", CALLER, way)
    assert result["syscalls"]["getppid"] == calls
    assert result["calls"] == sum(result["syscalls"].values())
    assert sum(result["shares"].values()) == pytest.approx(1)


def test_counts_equal_those_of_strace(counter, tmp_path):
    run("strace", "-f", "-c", "-o", tmp_path / "summary", CALLER)
    traced = energy_json("estimate", "--seconds", 1, tmp_path / "summary")
    assert energy_json("run", counter, CALLER)["syscalls"] == traced["syscalls"]


def test_other_processes_are_not_counted(counter):
    with subprocess.Popen(["sh", "-c", f"read go; {CALLER}; echo done"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as other:
        ends = other.stdin.fileno(), other.stdout.fileno()
        script = "echo >/proc/self/fd/{}; read line </proc/self/fd/{}".format(*ends)
        result = energy_json("run", counter, "sh", "-c", script, pass_fds=ends)
    assert result["syscalls"].get("getppid", 0) < 5


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")
def test_a_32_bit_program_has_its_own_call_numbers(counter, tmp_path):
    program = tmp_path / "program"
    run("cc", "-m32", "-nostdlib", "-static", "-x", "assembler", "-", "-o", program,
        input=I386_PROGRAM)
    try:
        run(program)
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    assert energy_json("run", counter, program)["syscalls"] == {"execve": 1, "getpid": 300}


def test_unknown_calls_are_reported(counter):
    result = energy_json("run", counter, CALLER, "unknown")
    assert result["unknown_calls"] == {"syscall_1000": 1}
    assert any("syscall_1000" in warning for warning in result["warnings"])


def test_input_output_and_status_pass_through(counter):
    result = energy("run", counter, "sh", "-c", "cat; echo aside >&2; exit 7", input="text\n",
                    status=7)
    assert result.stdout == "text\n"
    assert result.stderr.startswith("aside\n")
    assert " on this " in result.stderr and "Warning" not in result.stderr
    energy("run", counter, "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)


def test_a_missing_command_gets_no_estimate(counter):
    result = energy("run", counter, "--json", "no-such-command", status=127)
    assert result.stdout == "" and "no-such-command" in result.stderr


def test_the_command_inherits_nothing_extra(counter):
    script = "ls /proc/self/fd; exec grep -E 'Sig(Blk|Ign)' /proc/self/status"
    repeated = energy("run", counter, "--repeat", 2, "sh", "-c", script,
                      preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    direct = run("sh", "-c", script,
                 preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert repeated.stdout == 2 * direct.stdout


def test_signals_reach_the_command(counter):
    script = "trap 'exit 5' TERM; echo ready; read line"
    with subprocess.Popen([BUILD / "eoffload", "energy", "run", counter, "sh", "-c", script],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        process.terminate()
        try:
            status = process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            # A shell that is signalled just before it reads runs the trap only afterwards.
            process.stdin.close()
            status = process.wait(timeout=60)
    assert status == 5


def test_a_stopped_command_waits_to_be_continued(counter, tmp_path):
    script = """(until grep -q '^State:.[tT]' /proc/$$/status; do :; done; echo first
                 until [ -e resumed ]; do kill -CONT $$; sleep 0.02; done) &
                kill -STOP $$; echo second; : >resumed; wait"""
    assert energy("run", counter, "sh", "-c", script, cwd=tmp_path).stdout == "first\nsecond\n"


def test_a_daemon_is_left_unharmed(counter, tmp_path):
    os.mkfifo(tmp_path / "in")
    os.mkfifo(tmp_path / "out")
    script = "(exec >/dev/null 2>&1; read line <in; echo $line >out) &"
    result = energy("run", counter, "sh", "-c", script, cwd=tmp_path)
    assert run("sh", "-c", "echo alive >in; read line <out; echo $line",
               cwd=tmp_path).stdout == "alive\n"
    assert "--wait-all" in result.stderr


def test_cpu_time_of_children_and_sleep_are_both_seen(counter):
    spin = "import time\nwhile time.process_time() < 0.25: sum(range(10**5))"
    result = energy_json("run", counter, "sh", "-c", f"/usr/bin/python3 -Sc '{spin}'; sleep 0.1")
    assert result["cpu_seconds"] >= 0.1
    assert 0.1 <= result["duration_s"] <= result["elapsed_s"]


def test_waits_that_are_no_sleep_count_as_duration(counter):
    script = "import select\nfor _ in range(10): select.select([], [], [], 0.03)"
    assert energy_json("run", counter, "/usr/bin/python3", "-Sc", script)["duration_s"] >= 0.27


@pytest.fixture
def crowded_cpu():
    """A command prefix for a CPU on which three others compute."""
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    others = [subprocess.Popen([*pin, "sh", "-c", "while :; do :; done"]) for _ in range(3)]
    yield pin
    for other in others:
        other.kill()
        other.wait()


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="the kernel does not tell")
def test_waiting_for_a_cpu_is_left_out_but_sleep_is_not(counter, crowded_cpu):
    script = "import time\nwhile time.process_time() < 0.12: sum(range(10**4))\ntime.sleep(0.1)"
    result = json.loads(run(*crowded_cpu, BUILD / "eoffload", "energy", "run", "--json", counter,
                            "/usr/bin/python3", "-Sc", script).stdout)
    queued = result["elapsed_s"] - result["cpu_seconds"] - 0.1
    assert queued > 0.1
    assert -0.06 < result["duration_s"] - result["cpu_seconds"] - 0.1 < queued / 2
    assert result["duration_s"] + result["cpu_wait_s"] == pytest.approx(result["elapsed_s"])


def test_work_beside_a_sleep_does_not_shorten_it(counter, crowded_cpu):
    script = "sleep 0.2 & awk 'BEGIN { for (i = 0; i < 1000000; i++) s += i }'; wait"
    result = json.loads(run(*crowded_cpu, BUILD / "eoffload", "energy", "run", "--json", counter,
                            "sh", "-c", script).stdout)
    assert result["duration_s"] > 0.14


def test_the_tracers_stops_are_not_the_commands_switches():
    if refusal("ptrace"):
        pytest.skip(refusal("ptrace"))
    result = energy_json("run", "--counter=ptrace", CALLER)
    assert result["context_switches"] < result["calls"]
    assert result["duration_s"] < result["elapsed_s"]


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run without privilege")
def test_without_privilege_ptrace_takes_over():
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", BUILD / "eoffload", "energy"]
    result = json.loads(run(*powerless, "run", "--json", CALLER).stdout)
    assert (result["counter"], result["syscalls"]["getppid"]) == ("ptrace", 500)
    refused = run(*powerless, "run", "--counter=ebpf", "echo", "ran", status=1)
    assert refused.stdout == "" and "CAP_BPF" in refused.stderr


def test_a_sensor_is_read_beside_the_estimate(tmp_path):
    zone = tmp_path / "class" / "powercap" / "intel-rapl:0"
    write_files(zone, {"name": "package-0", "energy_uj": 1000000, "max_energy_range_uj": 10**9})
    spend = ["sh", "-c", f"echo 3500000 >{tmp_path}/next; mv {tmp_path}/next {zone}/energy_uj"]
    result = energy_json("run", *spend, env={"EOFFLOAD_SYSFS": tmp_path})
    assert (result["measured_joules"], result["sensor"]) == (2.5, "powercap")
    assert "measured_joules" not in energy_json("run", "true", env={"EOFFLOAD_SYSFS": zone})
    frozen = energy("run", "true", env={"EOFFLOAD_SYSFS": tmp_path}).stderr
    assert frozen.startswith("Not measured: the powercap sensor showed no energy")


def test_a_home_that_cannot_be_entered_means_default_settings(tmp_path):
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if run(*powerless, "true", status=None).returncode != 0:
        pytest.skip("root cannot give up its privileges here")
    env = {f"XDG_{kind}_HOME": None for kind in ("CONFIG", "STATE", "CACHE")} | {"HOME": tmp_path}
    command = [*powerless, BUILD / "eoffload", "energy", "run", "true"]
    write_files(tmp_path / ".config/eoffload", {"config.ini": "energy_model = phone"})
    (tmp_path / ".config/eoffload/config.ini").chmod(0)
    assert "cannot read" in run(*command, env=env, status=1).stderr
    tmp_path.chmod(0)
    try:
        assert " on this " in run(*command, env=env).stderr
    finally:
        tmp_path.chmod(0o700)
