import csv
import errno
import json
import random
import shutil
import tarfile

import pytest

from tests.harness import eoffload, public_data
from tests.hwctl.trees import CPU_FOLDER, Policy, make_tree, policy_folder, write_files

BOARDS = ["exynos5422-galaxy-s5", "exynos9810-galaxy-s9", "snapdragon810-nexus6p",
          "tensor-g3-pixel8", "intel-i7-1370p", "intel-ultra7-164u", "intel-arrowlake-h",
          "amd-epyc-9555"]


def show(root, *flags, **options):
    return eoffload("hwctl", "show", *flags, env={"EOFFLOAD_SYSFS": root}, **options)


def clusters(root):
    return json.loads(show(root, "--json").stdout)["clusters"]


def layout(root):
    return [(cluster["name"], cluster["cpus"]) for cluster in clusters(root)]


def span(first, last):
    return list(range(first, last + 1))


def per_cpu(cpus, mhz, capacity=None):
    return [Policy([cpu], [400_000, mhz * 1000], capacity, table=False) for cpu in cpus]


@pytest.mark.parametrize("board", BOARDS)
def test_real_machines(board, tmp_path):
    with tarfile.open(public_data(f"sysfs/{board}.tar.gz")) as archive:
        archive.extractall(tmp_path)
    with open(public_data("sysfs/expected.csv")) as table:
        rows = [row for row in csv.DictReader(table) if row["board"] == board]
    found = clusters(tmp_path / board)
    assert len(found) == len(rows) > 0
    for cluster, row in zip(found, rows):
        ends = [int(cpu) for cpu in row["cpus"].split("-")]
        assert (cluster["name"], cluster["cpus"]) == (row["class"], span(ends[0], ends[-1]))
        for field in ("frequency_domains", "min_khz", "max_khz"):
            assert cluster[field] == int(row[field])
        steps = cluster["steps_khz"]
        assert steps == sorted(set(steps)) and len(steps) > 5
        assert (steps[0], steps[-1]) == (cluster["min_khz"], cluster["max_khz"])


@pytest.mark.parametrize("seed", range(6))
def test_interleaved_types_with_favoured_cores(seed, tmp_path):
    chance = random.Random(seed)
    count = 1 + seed % 4
    kinds = list(range(count)) * 3
    chance.shuffle(kinds)
    policies = []
    for cpu, kind in enumerate(kinds):
        speed = 1.25 ** (kind + 1 - count) * chance.uniform(0.94, 1)
        # With capacities, the clock is misleading on purpose.
        policies += per_cpu([cpu], 2000, int(1024 * speed)) if seed % 2 else per_cpu(
            [cpu], int(5000 * speed))
    names = [["uniform"], ["little", "big"], ["little", "mid", "big"],
             ["little", "mid1", "mid2", "big"]][count - 1]
    assert layout(make_tree(tmp_path, policies)) == [
        (name, [cpu for cpu, kind in enumerate(kinds) if kind == rank])
        for rank, name in enumerate(names)]


def test_equal_capacities_say_nothing(tmp_path):
    make_tree(tmp_path, per_cpu([0, 1], 4900, 1024) + per_cpu([2, 3], 3500, 1024))
    assert layout(tmp_path) == [("little", [2, 3]), ("big", [0, 1])]


def test_two_policies_of_one_type_are_one_cluster(tmp_path):
    make_tree(tmp_path, [Policy(span(0, 3), [408_000, 1_800_000], 414),
                         Policy([4, 5], [408_000, 2_256_000], 1002),
                         Policy([6, 7], [408_000, 2_304_000], 1024)])
    big = clusters(tmp_path)[1]
    assert (big["cpus"], big["frequency_domains"]) == (span(4, 7), 2)
    assert big["steps_khz"] == [408_000, 2_256_000, 2_304_000]


def test_named_core_types_part_cpus_of_like_speed(tmp_path):
    intel = make_tree(tmp_path / "intel", per_cpu([0, 1], 3000) + per_cpu([2, 3], 3000))
    write_files(intel, {"devices/cpu_core/cpus": "0-1", "devices/cpu_atom/cpus": "2-3"})
    assert layout(intel) == [("little", [2, 3]), ("big", [0, 1])]
    arm = make_tree(tmp_path / "arm", [Policy([0, 1], [1_800_000]), Policy([2, 3], [1_900_000])])
    for cpu, midr in enumerate(["410fd034", "410fd034", "410fd092", "411fd090"]):
        write_files(arm / CPU_FOLDER, {f"cpu{cpu}/regs/identification/midr_el1": f"0x{midr:0>16}"})
    assert layout(arm) == [("little", [0, 1]), ("big", [2, 3])]


@pytest.mark.parametrize("files, steps", [
    ({"scaling_boost_frequencies": "1300000 1200000 "}, [500, 1000, 1200, 1300]),
    ({"stats/time_in_state": "1300000 7\n1100000 900000\n500000 0"}, [500, 1000, 1100, 1300]),
    ({}, [500, 1000, 1300]),
    ({"scaling_available_frequencies": ""}, span(5, 13)),
])
def test_steps_include_boost(files, steps, tmp_path):
    policy = Policy([0], [1_000_000, 500_000])
    make_tree(tmp_path, [policy])
    write_files(policy_folder(tmp_path, policy), {"cpuinfo_max_freq": 1_300_000, **files})
    unit = 1000 if steps[0] == 500 else 100_000
    assert clusters(tmp_path)[0]["steps_khz"] == [step * unit for step in steps]


@pytest.mark.parametrize("described", [True, False])
@pytest.mark.parametrize("offline, expected", [
    ([1], [("little", [0]), ("mid", [2, 3]), ("big", [4, 5])]),
    ([0, 1], [("mid", [2, 3]), ("big", [4, 5])]),
    ([2, 3], [("little", [0, 1]), ("big", [4, 5])]),
    ([4, 5], [("little", [0, 1]), ("mid", [2, 3])]),
])
def test_offline_cpus_do_not_rename_the_others(offline, expected, described, tmp_path):
    policies = [Policy([2 * i, 2 * i + 1], [300_000, 1_000_000 * (i + 1)]) for i in range(3)]
    kept = [policy for policy in policies if described or list(policy.cpus) != offline]
    assert layout(make_tree(tmp_path, kept, offline)) == expected


def test_offline_siblings_leave_a_machine_uniform(tmp_path):
    make_tree(tmp_path, per_cpu([0, 1], 4000), offline=[2, 3])
    assert layout(tmp_path) == [("uniform", [0, 1])]
    assert "offline CPUs: 2-3" in show(tmp_path).stdout


def test_a_handle_follows_cpus_that_come_and_go(rig):
    holder = rig.build([Policy([0], [500_000]), Policy([1], [900_000])]).holder()
    assert holder.refresh() == 2
    write_files(rig.tree / CPU_FOLDER, {"online": "0"})
    assert holder.refresh() == 1
    assert holder.method(1) == -errno.EINVAL


def test_a_machine_without_cpufreq_is_told_what_works(tmp_path):
    shutil.rmtree(make_tree(tmp_path, per_cpu([0, 1], 1000)) / CPU_FOLDER / "cpufreq")
    assert clusters(tmp_path) == [{
        "name": "uniform", "cpus": [0, 1], "min_khz": 0, "max_khz": 0, "steps_khz": [],
        "capacity": 1024, "frequency_domains": 0, "method": "pinning", "limit_min_khz": 0,
        "limit_max_khz": 0}]
    assert "pinning works, but frequencies cannot be set" in show(tmp_path).stdout


@pytest.mark.parametrize("online, words", [
    (None, "No such file"), ("", "lists no CPU"), ("3-1", "cannot read the list of CPUs"),
    ("0-99999999999999999999", "more than the 1024 CPUs")])
def test_a_bad_tree_is_named(online, words, tmp_path):
    if online is not None:
        write_files(tmp_path / CPU_FOLDER, {"online": online})
    message = show(tmp_path, status=1).stderr
    assert words in message and str(tmp_path) in message
