"""hwctld as a service: starting, whom it serves, its protocol and its records."""

import errno
import grp
import os
import random
import shutil
import socket
import struct
import tempfile
from pathlib import Path

import pytest

from tests.harness import BUILD, preload, run
from tests.hwctl.rig import BIG, CPUFREQ, LITTLE, Rig, affinities, eventually
from tests.hwctl.trees import BIG_STEPS, LITTLE_STEPS, Policy, make_tree

HELLO, METHOD, FREQUENCY, PIN_PROCESS, PIN_THREAD, CHECK, RELEASE, RESTORE = range(1, 9)
POLICIES = [Policy([0], LITTLE_STEPS), Policy([1], BIG_STEPS)]
FOUND = [(200_000, 1_400_000), (200_000, 2_000_000)]
STRANGER = 54321


def request(operation, id=0, khz=(0, 0), clamp=(0, 0), cpus=0, version=1):
    """Version 1 of the protocol, which every later hwctld must understand."""
    return struct.pack("=IIi5I", version, operation, id, *khz, *clamp, 0) + cpus.to_bytes(
        128, "little")


def connect(rig, greet=True):
    client = rig.cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET))
    client.settimeout(60)
    client.connect(str(rig.socket))
    if greet:
        assert ask(client, request(HELLO, os.getpid())) == 0
    return client


def ask(client, packet):
    client.send(packet)
    version, result = struct.unpack_from("=Ii", client.recv(1024))
    assert version == 1
    return result


def daemons_of(rig):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = path.read_bytes().split(b"\0")
        except OSError:
            continue
        if words[0].endswith(b"/hwctld") and bytes(rig.sysfs) in words:
            found.append(path.parent)
    return found


@pytest.mark.threaded
def test_starting_on_demand_leaves_the_host_undisturbed(rig, tmp_path):
    with open(tmp_path / "private", "w") as private:
        holder = rig.build().holder(pass_fds=[private.fileno()],
                                    env={"LD_PRELOAD": preload("libhwctl.so.1")})
    holder.hold(BIG, 400_000)
    assert holder.child_signals() == 0
    assert holder.wait() == -errno.ECHILD
    [daemon] = daemons_of(rig)
    assert (daemon / "environ").read_bytes() == b""
    assert os.readlink(daemon / "cwd") == "/"
    assert os.getsid(int(daemon.name)) != os.getsid(0)
    assert private.name not in [os.readlink(fd) for fd in (daemon / "fd").iterdir()]
    holder.kill()
    eventually(lambda: daemons_of(rig), [])
    assert rig.requests() == FOUND


def test_clients_that_start_together_share_one_daemon(rig):
    rig.build(POLICIES)
    holders = [rig.holder() for _ in range(6)]
    for i, holder in enumerate(holders):
        print("frequency", BIG, BIG_STEPS[i], BIG_STEPS[i], file=holder.process.stdin, flush=True)
    results = [int(holder.process.stdout.readline().split()[0]) for holder in holders]
    assert sorted(results) == [-errno.EBUSY] * 5 + [CPUFREQ]
    for holder in holders:
        holder.close()
    assert rig.requests() == FOUND


def test_a_holders_death_is_seen_without_pidfds(rig):
    rig.build(POLICIES).start_daemon(env={"LD_PRELOAD": preload("tests/hwctl/mock_kernel.so")})
    holder = rig.holder()
    holder.hold(BIG, 400_000)
    rig.child_of(holder)
    holder.process.kill()
    eventually(rig.requests, FOUND)


def test_a_removed_tree_leaves_no_record(rig):
    holder = rig.build(POLICIES).start_daemon().holder()
    holder.hold(BIG, 400_000)
    shutil.rmtree(rig.tree)
    rig.stop_daemon()
    assert not rig.socket.parent.exists()


def test_a_second_daemon_leaves_the_first_alone(rig):
    holder = rig.build(POLICIES).start_daemon().holder()
    holder.hold(BIG, 400_000)
    assert run(BUILD / "hwctld", "--on-demand", "--sysfs", rig.sysfs).stdout == ""
    assert rig.socket.is_socket() and rig.requests()[BIG] == (400_000, 400_000)


def test_wrong_calls(tmp_path):
    assert "no group" in run(BUILD / "hwctld", "--group", "no such group", status=2).stderr
    assert "as the sysfs root" in run(BUILD / "hwctld", "--sysfs", tmp_path, status=1).stderr


def test_version_1_of_the_protocol(rig):
    client = connect(rig.build(POLICIES).start_daemon(), greet=False)
    assert ask(client, request(METHOD, cpus=2)) == -errno.EPROTO
    assert ask(client, request(HELLO, os.getpid() + 1)) == -errno.EXDEV
    assert ask(client, request(HELLO, os.getpid())) == 0
    assert ask(client, request(FREQUENCY, khz=(1, 2 ** 32 - 1), cpus=1)) == CPUFREQ
    assert ask(client, request(FREQUENCY, khz=(300_000, 900_000), cpus=2)) == CPUFREQ
    assert rig.requests() == [FOUND[0], (400_000, 1_000_000)]
    assert ask(client, request(99)) == -errno.EOPNOTSUPP
    assert ask(client, request(CHECK)) == ask(client, request(RELEASE)) == 0
    assert rig.requests() == FOUND


def test_a_malformed_packet_ends_only_its_own_lease(rig):
    other = rig.build(POLICIES).start_daemon().holder()
    other.hold(LITTLE, 400_000)
    for packet in (b"x", request(CHECK) + b"x" * 50_000, request(CHECK, version=2)):
        client = connect(rig)
        assert ask(client, request(FREQUENCY, khz=(400_000, 400_000), cpus=2)) == CPUFREQ
        assert ask(client, packet) == -errno.EPROTO
        assert client.recv(1024) == b""
        assert rig.requests() == [(400_000, 400_000), FOUND[1]]


def test_random_requests_leave_nothing_behind(rig):
    rig.build(POLICIES).start_daemon()
    program, chance = rig.holder(), random.Random(7)
    program.start_thread()
    before = affinities(program.pid)
    clients = [connect(rig) for _ in range(3)]
    accepted = 0
    for _ in range(1500):
        khz = [chance.choice([0, 1, 2 ** 32 - 1, *BIG_STEPS]) for _ in range(2)]
        accepted += ask(chance.choice(clients), request(
            chance.randrange(2, 10), chance.choice([*before, 0, -1, 2 ** 31 - 1]), khz,
            [chance.choice([0, 0, 1024, 2000]) for _ in range(2)],
            chance.choice([0, 1, 2, 3, chance.getrandbits(1024)]))) >= 0
    assert accepted > 300
    for client in clients:
        client.close()
    eventually(lambda: (rig.requests(), affinities(program.pid)), (FOUND, before))


def test_clients_are_bounded(rig):
    rig.build(POLICIES).start_daemon()
    for _ in range(64):
        connect(rig)
    holder = rig.holder()
    assert holder.method(BIG) == -errno.EUSERS
    assert "64 for each user" in holder.message


@pytest.mark.parametrize("same_boot", [True, False])
def test_version_1_of_the_records(rig, same_boot):
    program = rig.build(POLICIES).start_daemon().holder()
    rig.kill_daemon()
    everywhere = os.sched_getaffinity(program.pid)
    pinned = min(everywhere)
    os.sched_setaffinity(program.pid, {pinned})
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    values = {"BOOT_ID": boot_id if same_boot else "another", "PROCESS": program.pid,
              "USER": os.getuid(), "PINNED": pinned,
              "BIRTH": Path(f"/proc/{program.pid}/stat").read_text().split()[21]}
    for fixture in Path(__file__).with_name("records-v1").iterdir():
        text = fixture.read_text()
        for name, value in values.items():
            text = text.replace(name, str(value))
        rig.socket.with_name(fixture.name).write_text(text)
    rig.start_daemon()
    assert rig.requests()[0] == ((400_000, 1_200_000) if same_boot else FOUND[0])
    assert os.sched_getaffinity(program.pid) & everywhere == (everywhere if same_boot else {pinned})
    assert list(rig.socket.parent.glob("*.json")) == []


@pytest.fixture
def shared_rig():
    """A rig, and a copy of the programs, that other users can reach."""
    if os.geteuid() != 0 or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("acting as other users needs root, and pinning two CPUs")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        for name in ("hwctld", "libhwctl.so.1", "tests/hwctl/holder"):
            shutil.copy(BUILD / name, folder)
        rig = Rig(Path(folder)).build()
        with rig.cleanup:
            yield rig


def stranger(rig, groups=(), user=STRANGER):
    return rig.holder(rig.folder / "holder", user=user, group=user, extra_groups=list(groups),
                      env={"LD_LIBRARY_PATH": rig.folder, "LSAN_OPTIONS": None}, cwd="/")


def test_a_member_sets_frequencies_but_moves_only_their_own_processes(shared_rig):
    rig, group = shared_rig, grp.getgrgid(1)
    rig.start_daemon("--group", group.gr_name)
    member, other_member = stranger(rig, [1]), stranger(rig, [1], STRANGER + 1)
    roots = rig.holder()
    member.hold(BIG, 400_000)
    assert member.pin(BIG, 0) == 0
    assert os.sched_getaffinity(member.pid) == set(rig.policies[BIG].cpus)
    assert member.pin(BIG, roots.pid) == member.pin_thread(BIG, other_member.pid) == -errno.EPERM
    assert os.sched_getaffinity(roots.pid) == os.sched_getaffinity(0)
    assert other_member.restore() == 0
    assert rig.requests()[BIG] == (400_000, 400_000)
    assert roots.restore() == 2
    assert member.check() == -errno.ESTALE
    assert (rig.requests(), os.sched_getaffinity(member.pid)) == (FOUND, os.sched_getaffinity(0))


@pytest.mark.parametrize("roots_daemon", [True, False])
def test_anybody_else_still_gets_pinning(shared_rig, roots_daemon):
    rig = shared_rig
    if roots_daemon:
        rig.start_daemon("--group", grp.getgrgid(1).gr_name)
    holder, program = stranger(rig), stranger(rig)
    assert 0 <= holder.frequency(BIG, 400_000, 400_000) < CPUFREQ, holder.message
    assert "Permission denied; run hwctld as root and join its group" in holder.message
    assert rig.requests() == FOUND
    assert holder.pin(BIG, program.pid) == 0
    assert os.sched_getaffinity(program.pid) == set(rig.policies[BIG].cpus)
    holder.kill()
    eventually(lambda: os.sched_getaffinity(program.pid), os.sched_getaffinity(0))


def test_two_users_who_can_write_the_files_take_turns(shared_rig):
    for path in shared_rig.tree.glob("**/policy*/scaling_m*_freq"):
        path.chmod(0o666)
    first, second = stranger(shared_rig), stranger(shared_rig, user=STRANGER + 1)
    first.hold(BIG, 400_000)
    assert second.frequency(BIG, 800_000, 800_000) == -errno.EBUSY
    assert first.release() == 0
    second.hold(BIG, 800_000)
    assert second.release() == 0
    assert shared_rig.requests() == FOUND


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize("owned", ["bin", "bin/hwctld"])
def test_a_strangers_link_to_a_program_is_not_run(tmp_path, owned):
    tree = make_tree(tmp_path / "sys")
    for folder in ("bin", "lib"):
        (tmp_path / folder).mkdir()
    shutil.copy(BUILD / "eoffload", tmp_path / "lib")
    (tmp_path / "roots").write_text(f"#!/bin/sh\n>{tmp_path}/ran; echo no\n")
    (tmp_path / "roots").chmod(0o755)
    (tmp_path / "bin/hwctld").symlink_to(tmp_path / "roots")

    def is_run():
        (tmp_path / "ran").unlink(missing_ok=True)
        run(tmp_path / "lib/eoffload", "hwctl", "show", env={"EOFFLOAD_SYSFS": tree})
        return (tmp_path / "ran").exists()

    assert is_run()
    os.lchown(tmp_path / owned, STRANGER, STRANGER)
    assert not is_run()
