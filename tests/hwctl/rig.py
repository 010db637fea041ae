"""A mock machine with its hwctld and its lease holders, all of which end with the test."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.harness import BUILD, environment, eoffload
from tests.hwctl.trees import make_tree, policy_folder, read_limits, two_clusters

PINNING, UCLAMP, CPUFREQ = range(3)
LITTLE, BIG = range(2)
WITHIN_LIMITS = 1
NO_LIMIT = 2**31 - 1


def eventually(probe, expected, seconds=30):
    deadline = time.monotonic() + seconds
    while (found := probe()) != expected and time.monotonic() < deadline:
        time.sleep(0.005)
    assert found == expected


def affinities(process):
    """Each thread's CPUs."""
    return {int(thread): os.sched_getaffinity(int(thread))
            for thread in os.listdir(f"/proc/{process}/task")}


class Holder:
    """A process with one handle; its methods are the commands of holder.c."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.message = ""

    def __getattr__(self, verb):
        def command(*numbers):
            print(verb, *numbers, file=self.process.stdin, flush=True)
            result, _, self.message = self.process.stdout.readline().partition(" ")
            return int(result)
        return command

    def hold(self, cluster, khz):
        assert self.frequency(cluster, khz, khz) == CPUFREQ, self.message

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(60) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


class Rig:
    def __init__(self, folder):
        self.folder = folder
        self.tree = self.sysfs = folder / "tree"
        self.policies = []
        self.daemon = None
        self.socket = None
        self.cleanup = contextlib.ExitStack()

    def build(self, policies=None):
        self.policies = policies or two_clusters()
        make_tree(self.tree, self.policies)
        return self

    def start(self, *command, env=None, **options):
        process = subprocess.Popen(
            [str(word) for word in command], env=environment({**self.env, **(env or {})}),
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)
        return process

    def mount(self):
        """From here on the product sees the tree through kernel_fs.py."""
        if not os.access("/dev/fuse", os.R_OK | os.W_OK):
            pytest.skip("FUSE is not available")
        self.sysfs = self.folder / "sys"
        self.sysfs.mkdir()
        server = self.start(sys.executable, Path(__file__).with_name("kernel_fs.py"), self.tree,
                            self.sysfs, stderr=subprocess.STDOUT)
        first_line = server.stdout.readline()
        if first_line.startswith(("fuse:", "fusermount")):
            pytest.skip(f"FUSE cannot mount here: {first_line}")
        assert first_line == "mounted\n", first_line + server.stdout.read()
        self.cleanup.callback(server.wait, 30)
        self.cleanup.callback(server.terminate)
        return self

    @property
    def env(self):
        return {"EOFFLOAD_SYSFS": self.sysfs}

    def start_daemon(self, *flags, **options):
        """Starts hwctld in plain view, so that a sanitizer's verdict on it is heard."""
        self.daemon = self.start(BUILD / "hwctld", "--sysfs", self.sysfs, *flags, **options)
        self.socket = Path(self.daemon.stdout.readline().removeprefix("listening on ").strip())
        assert self.socket.is_socket()
        self.cleanup.callback(self.stop_daemon)
        return self

    def stop_daemon(self):
        daemon, self.daemon = self.daemon, None
        if daemon:
            daemon.terminate()
            assert daemon.wait(60) == 0

    def kill_daemon(self):
        daemon, self.daemon = self.daemon, None
        daemon.kill()
        daemon.wait()

    def holder(self, program=BUILD / "tests/hwctl/holder", **options):
        return Holder(self.start(program, **options))

    def child_of(self, holder, closes=False):
        child = holder.start_child(int(closes))
        assert child > 0
        self.cleanup.callback(os.kill, child, signal.SIGKILL)
        return child

    def command(self, *arguments, **options):
        return eoffload("hwctl", *arguments, env=self.env, **options)

    def steer(self, policy, **files):
        """Writes files of a policy behind the mount; see kernel_fs.py."""
        folder = policy_folder(self.tree, self.policies[policy])
        for name, value in files.items():
            (folder / "steering").write_text(f"{value}\n")
            (folder / "steering").replace(folder / name)

    def overwrite(self, policy, side, khz):
        """Writes a limit as another power daemon would."""
        folder = policy_folder(self.sysfs, self.policies[policy])
        (folder / f"scaling_{side}_freq").write_text(f"{khz}\n")

    def requests(self):
        """A request for no limit counts as one for the hardware's maximum."""
        return [tuple(max(policy.steps) if khz == NO_LIMIT else khz
                      for khz in read_limits(self.tree, policy)) for policy in self.policies]

    def in_force(self):
        return [read_limits(self.sysfs, policy) for policy in self.policies]

    def take_writes(self):
        log = self.tree / "writes"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return lines
