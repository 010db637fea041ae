"""Pins on real threads."""

import errno
import os
import time
from pathlib import Path

import pytest

from tests.harness import preload
from tests.hwctl.rig import BIG, LITTLE, PINNING, UCLAMP, affinities, eventually
from tests.hwctl.trees import BIG_STEPS, LITTLE_STEPS, Policy, policy_folder

ALL = os.sched_getaffinity(0)


@pytest.fixture
def board(real_rig):
    return real_rig.start_daemon()


def cpus_of(rig, cluster):
    return set(rig.policies[cluster].cpus)


def threaded(rig, count=3):
    program = rig.holder()
    for _ in range(count):
        assert program.start_thread() == 0
    return program


def second_thread(program):
    return min(set(affinities(program.pid)) - {program.pid})


def all_on(process, cpus):
    return all(found == cpus for found in affinities(process).values())


@pytest.mark.parametrize("ending", ["close", "kill", "restart"])
def test_every_thread_moves_and_goes_back(board, ending):
    program, holder = threaded(board), board.holder()
    os.sched_setaffinity(second_thread(program), cpus_of(board, LITTLE))
    before = affinities(program.pid)
    assert holder.pin(LITTLE, program.pid) == holder.pin(BIG, program.pid) == 0
    assert program.start_thread() == 0
    child = board.child_of(program)
    assert all_on(program.pid, cpus_of(board, BIG)) and all_on(child, cpus_of(board, BIG))

    if ending == "restart":
        board.kill_daemon()
        board.start_daemon()
    else:
        getattr(holder, ending)()
    expected = {thread: before.get(thread, ALL) for thread in affinities(program.pid)}
    assert len(expected) == len(before) + 1
    eventually(lambda: affinities(program.pid), expected)
    eventually(lambda: os.sched_getaffinity(child), ALL)


def test_one_thread_moves_alone(board):
    holder = threaded(board)
    before = affinities(holder.pid)
    thread = second_thread(holder)
    assert holder.pin_thread(BIG, thread) == 0
    assert affinities(holder.pid) == {**before, thread: cpus_of(board, BIG)}
    assert holder.pin(LITTLE, 0) == holder.pin_thread(BIG, 0) == 0
    assert os.sched_getaffinity(thread) == cpus_of(board, LITTLE)
    assert holder.release() == 0
    assert affinities(holder.pid) == before


@pytest.mark.parametrize("killed", [False, True])
def test_what_a_pinned_thread_starts_goes_back_too(board, killed):
    program, holder = threaded(board), board.holder()
    assert holder.pin_thread(BIG, program.pid) == program.start_thread() == 0
    child = board.child_of(program)
    assert list(affinities(program.pid).values()).count(cpus_of(board, BIG)) == 2
    if killed:
        board.kill_daemon()
        board.start_daemon()
    holder.release()
    assert all_on(program.pid, ALL) and all_on(child, ALL)


def test_one_of_several_pins_fails_alone(board):
    program, holder = threaded(board), board.holder()
    assert holder.pin_several(BIG, program.pid) == -errno.ESRCH
    assert all_on(program.pid, cpus_of(board, BIG))
    assert holder.release() == 0
    assert all_on(program.pid, ALL)


def test_what_a_program_chose_itself_is_left_alone(board):
    program, holder = threaded(board), board.holder()
    older_child = board.child_of(program)
    os.sched_setaffinity(older_child, cpus_of(board, BIG))
    born = time.clock_gettime(time.CLOCK_BOOTTIME)
    eventually(lambda: time.clock_gettime(time.CLOCK_BOOTTIME) > born + 0.02, True)
    assert holder.pin(BIG, program.pid) == 0
    os.sched_setaffinity(program.pid, cpus_of(board, LITTLE))
    holder.close()
    assert os.sched_getaffinity(program.pid) == cpus_of(board, LITTLE)
    assert os.sched_getaffinity(older_child) == cpus_of(board, BIG)


def test_refusals(board):
    program, first, second = threaded(board), board.holder(), board.holder()
    assert first.pin(BIG, program.pid) == 0
    assert second.pin(LITTLE, program.pid) == -errno.EBUSY
    assert second.pin_thread(LITTLE, second_thread(program)) == -errno.EBUSY
    assert all_on(program.pid, cpus_of(board, BIG))
    program.kill()
    assert first.pin(LITTLE, program.pid) == first.pin(LITTLE, -1) == -errno.ESRCH
    assert first.release() == 0


def test_absent_cpus_are_passed_over(rig):
    cpu = min(ALL)
    rig.build([Policy([cpu, 1000], LITTLE_STEPS), Policy([1001], BIG_STEPS)]).start_daemon()
    holder = threaded(rig)
    assert holder.pin(LITTLE, 0) == 0
    assert holder.pin(BIG, 0) == -errno.ENXIO
    assert "CPUs 1001: they are offline, absent or outside its cpuset" in holder.message
    assert all_on(holder.pid, {cpu})
    assert holder.release() == 0
    assert all_on(holder.pid, ALL)


@pytest.fixture
def cpuset():
    """A cpuset of our own, under the one that we are in."""
    own = Path("/proc/self/cpuset")
    parent = Path("/sys/fs/cgroup/cpuset" + (own.read_text().strip() if own.exists() else ""))
    if not os.access(parent / "cpuset.mems", os.W_OK):
        pytest.skip("a version 1 cpuset cannot be made here")
    folder = parent / f"eoffload-test-{os.getpid()}"
    folder.mkdir()
    (folder / "cpuset.mems").write_text((parent / "cpuset.mems").read_text())
    yield folder
    eventually(lambda: (folder / "tasks").read_text(), "")
    folder.rmdir()


def test_a_pin_stays_within_the_cpuset(cpuset, board):
    program, holder = threaded(board), board.holder()
    (cpuset / "cpuset.cpus").write_text(str(*cpus_of(board, BIG)))
    (cpuset / "cgroup.procs").write_text(str(program.pid))
    assert holder.pin(LITTLE, program.pid) == -errno.ENXIO
    assert holder.pin(BIG, program.pid) == holder.release() == 0
    assert all_on(program.pid, cpus_of(board, BIG))


def test_confining_needs_no_lease_and_slowing_down_takes_the_callers_cluster(board):
    holder = threaded(board)
    found = board.requests()
    assert holder.confine(BIG) == 0
    assert holder.slow_down() >= 0
    assert board.requests() == [found[0], (200_000, 200_000)]
    assert holder.release() == 0
    assert board.requests() == found
    assert all_on(holder.pid, cpus_of(board, BIG))


@pytest.mark.parametrize("ending", ["release", "restart"])
def test_uclamp_stands_in_for_limits_that_cannot_be_written(real_rig, tmp_path, ending):
    rig, folder = real_rig, tmp_path / "clamps"
    folder.mkdir()
    for policy in rig.policies:
        (policy_folder(rig.tree, policy) / "scaling_max_freq").unlink()
    rig.steer(LITTLE, scaling_governor="ondemand")
    kernel = {"LD_PRELOAD": preload("tests/hwctl/mock_kernel.so"), "MOCK_UCLAMP": folder}
    holder = threaded(rig.start_daemon(env=kernel))

    def clamps():
        return [(folder / str(thread)).read_text() for thread in sorted(affinities(holder.pid))]

    for thread in affinities(holder.pid):
        (folder / str(thread)).write_text("0 1024" if thread == holder.pid else "10 900")
    before = clamps()
    assert holder.frequency(LITTLE, 400_000, 400_000) == PINNING
    assert holder.frequency(BIG, 1_000_000, 1_000_000) == UCLAMP
    assert "scaling_max_freq" in holder.message
    assert holder.pin(BIG, 0) == 0
    assert set(clamps()) == {"512 512"}
    assert holder.pin(LITTLE, 0) == 0
    assert clamps() == before
    assert holder.pin(BIG, 0) == 0
    assert holder.frequency(BIG, 1_000_000, 2_000_000) == UCLAMP
    assert set(clamps()) == {"512 1024"}
    if ending == "release":
        assert holder.release() == 0
    else:
        rig.kill_daemon()
        rig.start_daemon(env=kernel)
    assert clamps() == before
