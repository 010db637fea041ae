"""eoffload hwctl run, restore and selftest, as a user types them."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from tests.harness import BUILD
from tests.hwctl.rig import BIG, eventually
from tests.hwctl.trees import BIG_STEPS, CPU_FOLDER, LITTLE_STEPS, Policy, policy_folder

FOUND = [(200_000, 1_400_000), (200_000, 2_000_000)]


def print_big_limits(rig):
    folder = policy_folder(rig.sysfs, rig.policies[BIG])
    return ["cat", folder / "scaling_min_freq", folder / "scaling_max_freq"]


def start_run(rig):
    """Returns eoffload, and the id of its command, which lives until its input ends."""
    runner = rig.start(BUILD / "eoffload", "hwctl", "run", "--cluster", "big", "--khz", 800_000,
                       "sh", "-c", "echo $$; exec cat", stderr=subprocess.PIPE)
    return runner, int(runner.stdout.readline())


@pytest.mark.parametrize("flags, khz", [
    (["--khz", "800000"], 800_000), (["--freq", "800MHz"], 800_000),
    (["--freq=1.4GHz"], 1_400_000), (["--freq", "1,4 ghz"], 1_400_000),
    (["--khz", "800001"], 1_000_000)])
def test_a_command_runs_at_the_frequency(real_rig, flags, khz):
    result = real_rig.command("run", "--cluster", "BIG", *flags, "--", *print_big_limits(real_rig))
    assert (result.stdout.split(), result.stderr) == ([str(khz)] * 2, "")
    assert real_rig.requests() == FOUND


def test_input_and_status_pass_through(real_rig):
    result = real_rig.command("run", "--cluster", "little", "sh", "-c", "cat; exit 7",
                              input="text", status=7)
    assert result.stdout == "text"
    assert "cannot run" in real_rig.command("run", "--cluster", "big", "--khz", 400_000,
                                            "/no/such/program", status=127).stderr
    assert real_rig.requests() == FOUND


@pytest.mark.parametrize("flags, words", [
    (["--cluster", "huge"], 'no cluster "huge" is online; this machine has: little, big'),
    (["--cluster", "little", "--freq", "1.5GHz"], "200000, 400000, 600000, 800000, 1000000"),
    (["--cluster", "big", "--khz", "0"], "outside the range"),
    (["--cluster", "big", "--khz", str(2 ** 32 + 800_000)], "outside the range"),
    (["--cluster", "big", "--khz", str(2 ** 64 - 1)], "outside the range"),
    (["--cluster", "big", "--khz", "fast"], "expected a whole number"),
    (["--cluster", "big", "--freq", "800"], "expected a number with a unit"),
    (["--cluster", "big", "--freq", "1GHz", "--khz", "1"], "either"),
    (["--khz", "800000"], "expected --cluster"),
    ([], "expected --cluster"),
])
def test_a_wrong_call_changes_and_runs_nothing(rig, flags, words):
    result = rig.build().command("run", *flags, "--", "echo", "ran", status=2)
    assert words in result.stderr and result.stdout == ""
    assert rig.requests() == FOUND


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_restores_the_machine(real_rig, number):
    runner, command = start_run(real_rig)
    assert os.sched_getaffinity(command) == set(real_rig.policies[BIG].cpus)
    runner.send_signal(number)
    assert runner.wait(60) == (128 + number if number == signal.SIGTERM else -number)
    eventually(real_rig.requests, FOUND)
    if number == signal.SIGKILL:
        assert os.sched_getaffinity(command) == os.sched_getaffinity(0)


def test_restore_ends_a_running_setting(real_rig):
    runner, command = start_run(real_rig)
    assert json.loads(real_rig.command("restore", "--json").stdout) == {"restored": 2}
    assert real_rig.requests() == FOUND
    assert os.sched_getaffinity(command) == os.sched_getaffinity(0)
    assert "has ended this setting" in runner.communicate(timeout=60)[1]
    assert "nothing to restore" in real_rig.command("restore").stdout


def test_restore_cleans_up_after_a_killed_daemon(real_rig):
    runner, _ = start_run(real_rig.start_daemon())
    real_rig.kill_daemon()
    runner.kill()
    assert real_rig.requests() != FOUND
    assert real_rig.command("restore").stdout == "Restored 2 settings.\n"
    assert real_rig.requests() == FOUND


def test_run_tells_of_another_daemon(real_rig):
    runner, _ = start_run(real_rig)
    real_rig.steer(BIG, scaling_max_freq=1_200_000)
    assert runner.communicate(timeout=60)[1].count("another program") == 1
    assert real_rig.requests()[BIG] == (200_000, 1_200_000)


def test_without_cpufreq_the_command_is_still_pinned(real_rig):
    shutil.rmtree(real_rig.tree / CPU_FOLDER / "cpufreq")
    result = real_rig.command("run", "--cluster", "big", "--freq", "1GHz", "grep",
                              "Cpus_allowed_list", "/proc/self/status")
    assert "using pinning alone" in result.stderr and "no cpufreq" in result.stderr
    assert result.stdout.split()[1] == str(*real_rig.policies[BIG].cpus)


def test_a_cluster_out_of_reach_gets_its_frequency_or_nothing(rig):
    rig.build([Policy([0], LITTLE_STEPS), Policy([1000], BIG_STEPS)])
    result = rig.command("run", "--cluster", "big", "--khz", 400_000, *print_big_limits(rig))
    assert result.stdout.split() == ["400000"] * 2
    assert "holding only the frequency" in result.stderr
    assert rig.command("run", "--cluster", "big", "echo", "ran", status=1).stdout == ""


def test_selftest(real_rig):
    report = json.loads(real_rig.command("selftest", "--json").stdout)
    assert report["passed"] and [check["result"] for check in report["checks"]] == ["passed"] * 6
    assert real_rig.requests() == FOUND
