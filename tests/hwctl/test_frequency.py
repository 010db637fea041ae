"""Leases on a FUSE tree that behaves like the kernel."""

import errno
import json
import random
import time

import pytest

from tests.hwctl.rig import BIG, CPUFREQ, LITTLE, NO_LIMIT, WITHIN_LIMITS, eventually
from tests.hwctl.trees import BIG_STEPS, LITTLE_STEPS, Policy

# Big has a policy for each CPU, and one of those has been limited by the machine's owner.
POLICIES = [Policy([0, 1], LITTLE_STEPS), Policy([2], BIG_STEPS), Policy([3], BIG_STEPS)]
FOUND = [(200_000, 1_400_000), (200_000, 2_000_000), (600_000, 1_600_000)]
DELAY = 0.02
KERNELS = {"prompt": {}, "late": {"delay": DELAY}, "old": {"delay": DELAY, "strict": 1}}


def held(little=None, big=None):
    return [(khz, khz) if khz else found for khz, found in zip([little, big, big], FOUND)]


def boot(rig, **behaviour):
    rig.build(POLICIES).steer(2, scaling_min_freq=600_000, scaling_max_freq=1_600_000)
    for policy in range(len(POLICIES)):
        rig.steer(policy, **behaviour)
    return rig.mount().start_daemon()


@pytest.fixture
def board(rig):
    return boot(rig)


@pytest.fixture(params=KERNELS)
def any_board(rig, request):
    return boot(rig, **KERNELS[request.param])


def two_holders(board):
    first, second = board.holder(), board.holder()
    first.hold(LITTLE, 800_000)
    second.hold(BIG, 1_800_000)
    eventually(board.in_force, held(800_000, 1_800_000))
    return first, second


def test_each_way_of_ending_restores_exactly(any_board):
    board = any_board
    first, second = two_holders(board)
    first.close()
    assert board.in_force() == board.requests() == held(big=1_800_000)
    second.kill()
    eventually(board.requests, FOUND)

    holders = two_holders(board)
    board.kill_daemon()
    for holder in holders:
        holder.kill()
    assert board.requests() == held(800_000, 1_800_000)
    assert board.start_daemon().requests() == FOUND

    two_holders(board)
    board.stop_daemon()
    assert board.requests() == FOUND
    assert not board.socket.parent.exists()


def test_quick_changes_are_never_taken_for_the_originals(any_board):
    chance = random.Random(1)
    holder = any_board.holder()
    for _ in range(5):
        for _ in range(chance.randint(1, 4)):
            least, most = sorted(chance.choices(BIG_STEPS, k=2))
            assert holder.frequency(BIG, least, most) == CPUFREQ, holder.message
            assert any_board.requests()[1:] == [(least, most)] * 2
        assert holder.release() == 0, holder.message
        assert any_board.requests() == FOUND


def test_only_changes_are_written_and_in_a_safe_order(board):
    holder = board.holder()
    for least, most, writes in [
        (400_000, 400_000, ["min 400000", "max 400000"]),
        (400_000, 400_000, []),
        (900_000, 1_000_000, ["max 1000000", "min 1000000"]),
        (600_000, 1_000_000, ["min 600000"]),
        (0, 0, ["max 1400000", "min 200000", f"max {NO_LIMIT}"]),
    ]:
        assert holder.frequency(LITTLE, least, most) == CPUFREQ
        assert board.take_writes() == [f"policy0 {write}" for write in writes]


def test_a_child_with_the_socket_neither_ends_nor_prolongs_the_lease(board):
    holder = board.holder()
    holder.hold(BIG, 400_000)
    board.child_of(holder, closes=True)
    board.child_of(holder)
    assert holder.check() == 0
    assert board.requests() == held(big=400_000)
    holder.kill()
    eventually(board.requests, FOUND)


def test_a_conflict_is_refused_and_an_equal_setting_is_shared(board):
    first, second = board.holder(), board.holder()
    first.hold(BIG, 400_000)
    assert second.frequency(BIG, 800_000, 800_000) == -errno.EBUSY
    assert "another lease holds CPUs 2 at 400000" in second.message
    second.hold(BIG, 400_000)
    assert first.frequency(BIG, 800_000, 800_000) == -errno.EBUSY
    first.close()
    assert board.requests() == held(big=400_000)
    second.hold(BIG, 800_000)
    second.close()
    assert board.requests() == FOUND


def test_a_holder_outlives_hwctld(board):
    holder = board.holder()
    holder.hold(BIG, 400_000)
    board.kill_daemon()
    assert holder.check() == -errno.ESTALE
    holder.hold(LITTLE, 600_000)
    assert board.requests() == held(little=600_000)
    assert holder.release() == -errno.ESTALE
    assert board.requests() == FOUND
    assert holder.check() == 0
    holder.close()
    eventually(board.socket.exists, False)


@pytest.mark.parametrize("bound", [{"cap": 1_000_000}, {"floor": 800_000}])
def test_the_kernels_own_bound_is_not_made_permanent(any_board, bound):
    any_board.steer(1, **bound)
    holder = any_board.holder()
    for khz in (1_800_000, 400_000) if "cap" in bound else (1_800_000,):
        holder.hold(BIG, khz)
    assert holder.release() == 0, holder.message
    assert any_board.requests() == FOUND


def test_caps_that_come_and_go_among_quick_changes(any_board):
    chance = random.Random(1)
    holder = any_board.holder()
    holder.hold(BIG, 1_600_000)
    for _ in range(12):
        if chance.random() < 0.3:
            time.sleep(DELAY)  # A cap that changes while writes are under way can mislead.
            cap = chance.choice(["", 800_000, 900_000, 1_300_000])
            any_board.steer(1, cap=cap)
            any_board.steer(2, cap=cap)
        holder.hold(BIG, chance.choice(BIG_STEPS))
        if chance.random() < 0.3:
            assert holder.release() == 0, holder.message
            assert any_board.requests() == FOUND
    holder.close()
    assert any_board.requests() == FOUND


def test_a_cap_that_comes_during_the_lease_is_no_rival(board):
    holder = board.holder()
    holder.hold(BIG, 1_800_000)
    board.steer(1, cap=1_000_000)
    board.steer(2, cap=1_000_000)
    assert holder.check() == 0, holder.message
    assert board.requests() == held(big=1_800_000)
    assert holder.release() == 0
    assert board.requests() == FOUND


@pytest.mark.parametrize("side, khz, left", [
    ("max", 600_000, (200_000, 600_000)),
    ("max", 1_200_000, (200_000, 1_200_000)),
    ("max", 1_400_000, (200_000, 1_400_000)),
    ("min", 400_000, (400_000, 1_400_000)),
])
@pytest.mark.parametrize("kernel", ["prompt", "late"])
def test_another_daemon_is_reported_and_not_fought(rig, kernel, side, khz, left):
    board = boot(rig, **KERNELS[kernel])
    holder = board.holder()
    holder.hold(LITTLE, 800_000)
    eventually(board.in_force, held(little=800_000))
    assert holder.check() == 0
    board.overwrite(0, side, khz)
    eventually(lambda: khz in board.in_force()[0], True)
    assert holder.frequency(LITTLE, 1_000_000, 1_000_000) == -errno.ESTALE
    assert "another program" in holder.message
    assert board.requests()[0] == left
    board.take_writes()
    assert holder.frequency(LITTLE, 800_000, 800_000) == holder.release() == -errno.ESTALE
    assert board.take_writes() == []
    holder.hold(LITTLE, 200_000)
    holder.close()
    assert board.requests()[0] == left


def test_a_limit_set_between_leases_is_what_comes_back(board):
    holder = board.holder()
    for khz in (1_200_000, 800_000, 1_400_000):
        board.overwrite(0, "max", khz)
        holder.hold(LITTLE, 800_000)
        assert holder.release() == 0
        assert board.requests()[0] == (200_000, khz)


@pytest.mark.parametrize("before", [None, 2_000_000])
def test_a_write_that_fails_half_way_is_rolled_back(rig, before):
    holder = rig.build(POLICIES).mount().start_daemon().holder()
    if before:
        holder.hold(BIG, before)
    expected = rig.requests()
    rig.steer(2, broken="max")
    assert holder.frequency(BIG, 800_000, 800_000) == -errno.EIO
    assert "policy3: Input/output error" in holder.message
    assert "policy3 min 800000" in rig.take_writes()
    assert rig.requests() == expected


@pytest.mark.parametrize("restart", [False, True])
def test_an_offline_policy_is_restored_when_it_returns(board, restart):
    holder = board.holder()
    holder.hold(BIG, 400_000)
    board.steer(2, offline=1)
    holder.hold(BIG, 800_000)
    holder.close()
    assert board.requests() == FOUND[:2] + [(400_000, 400_000)]
    assert "offline" in board.command("restore", status=1).stderr
    if restart:
        board.kill_daemon()
        board.start_daemon()
    board.steer(2, offline="")
    eventually(board.requests, FOUND)


def test_a_cluster_that_has_gone_offline_is_refused(board):
    holder = board.holder()
    assert holder.method(LITTLE) == CPUFREQ
    board.steer(0, offline=1)
    assert holder.frequency(LITTLE, 400_000, 400_000) == -errno.ENXIO
    assert "offline" in holder.message
    board.steer(0, offline="")
    holder.hold(LITTLE, 400_000)


@pytest.mark.parametrize("killed", [False, True])
def test_turbo_comes_back_after_a_lease_that_began_without_it(board, killed):
    holder = board.holder()
    for _ in range(2):
        board.steer(0, cpuinfo_max_freq=1_000_000)
        holder.hold(LITTLE, 400_000)
        if killed:
            board.kill_daemon()
            board.start_daemon()
        holder.release()
        assert board.in_force()[0] == (200_000, 1_000_000)
        board.steer(0, cpuinfo_max_freq=1_400_000)
        assert board.in_force() == FOUND


def test_a_lease_within_limits_keeps_to_each_policys_own(board):
    holder = board.holder()
    board.overwrite(1, "max", 1_100_000)
    assert holder.terms(0, WITHIN_LIMITS) == 0
    for khz, first, second in [(2_000_000, 1_100_000, 1_600_000), (200_000, 200_000, 600_000)]:
        holder.hold(BIG, khz)
        assert board.requests()[1:] == [(first, first), (second, second)]
    holder.close()
    assert board.requests()[1:] == [(200_000, 1_100_000), FOUND[2]]


def test_a_lease_that_is_not_renewed_lapses_even_under_a_new_hwctld(board):
    holder = board.holder()
    assert holder.terms(-1, 0) == holder.terms(1, 2) == -errno.EINVAL
    assert holder.terms(300, 0) == 0
    board.kill_daemon()
    board.start_daemon().take_writes()
    holder.hold(LITTLE, 400_000)
    eventually(board.requests, FOUND)
    assert "policy0 max 400000" in board.take_writes()
    assert holder.check() == -errno.ETIME
    assert holder.release() == holder.check() == 0


def test_show_names_leases_holders_and_limits(board):
    holder = board.holder()
    holder.hold(LITTLE, 400_000)
    shown = json.loads(board.command("show", "--json").stdout)
    assert shown["leases"] == [{"cpus": "0-1", "min_khz": 400_000, "max_khz": 400_000,
                                "pid": holder.pid, "program": "holder"}]
    assert [(one["limit_min_khz"], one["limit_max_khz"]) for one in shown["clusters"]] == \
        held(little=400_000)[:2]
    text = board.command("show").stdout
    assert "little limits now: 400 to 400 MHz" in text
    assert f"holder ({holder.pid})  CPUs 0-1 at 400 to 400 MHz" in text


def test_the_selftest_can_fail(board):
    assert board.command("selftest").stdout.count("frequency      passed") == 2
    board.steer(0, broken="max")
    assert "little   frequency      failed: cannot write" in board.command(
        "selftest", status=1).stdout
