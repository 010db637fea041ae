"""The default model, on made-up /proc and /sys folders."""

import json

import pytest

from tests.energy.support import energy_json, summary_text
from tests.harness import BUILD, ROOT, public_data, run
from tests.hwctl.trees import write_files


def x86(name, family, model, cpus, chips=1, threads=2, flags=""):
    vendor = "AuthenticAMD" if "AMD" in name else "GenuineIntel"
    return "".join(f"processor\t: {cpu}\nvendor_id\t: {vendor}\ncpu family\t: {family}\n"
                   f"model\t\t: {model}\nmodel name\t: {name}\nphysical id\t: {cpu % chips}\n"
                   f"cpu cores\t: {cpus // chips // threads}\nflags\t\t: fpu {flags}\n\n"
                   for cpu in range(cpus))


def arm(cpus, footer=""):
    return "".join(f"processor\t: {cpu}\nCPU implementer\t: 0x41\nCPU part\t: 0xd0b\n\n"
                   for cpu in range(cpus)) + footer


@pytest.fixture
def machine(tmp_path):
    """Describes a machine, and returns its estimates for 1 s at the given CPU times."""
    def estimate(cpuinfo, cpu_seconds, model=None, compatible="", product=""):
        write_files(tmp_path / "proc", {"cpuinfo": cpuinfo, "meminfo": "MemTotal: 201326592 kB"})
        write_files(tmp_path / "sys/class/dmi/id", {"product_name": product})
        if model:
            write_files(tmp_path / "sys/firmware/devicetree/base",
                        {"model": model + "\0", "compatible": compatible})
        (tmp_path / "table").write_text(
            "duration_s,cpu_seconds\n" + "".join(f"1,{seconds}\n" for seconds in cpu_seconds))
        return energy_json("predict", tmp_path / "table", env={"EOFFLOAD_SYSFS": tmp_path / "sys"})
    return estimate


@pytest.mark.parametrize("cpuinfo, described, words, watts", [
    (arm(4), {"model": "Raspberry Pi 5 Model B Rev 1.0"}, "this Raspberry Pi 5", [2.8, 9.7]),
    (arm(4), {"model": "Raspberry Pi 500 Rev 1.0"}, "this Raspberry Pi 500", [3.1, 9]),
    (arm(4, "Model\t\t: Raspberry Pi 4 Model B Rev 1.4\n"), {}, "this Raspberry Pi 4", [1.6, 5]),
    (arm(4), {"model": "Radxa ROCK 5 Model B"}, "this Radxa Rock 5B", [3.6, 17]),
    (arm(4), {"model": "Some NAS", "compatible": "some,nas\0rockchip,rk3588\0"},
     "Some NAS; taken as Orange Pi 5 Max", [1.4, 10.9]),
    (arm(4), {"model": "New\x1b\xe9 board"}, "New board; taken as a typical board", [2.45, 8.2]),
    (arm(4), {"product": "KVM Virtual Machine"}, "virtual machine", [103 / 32, 357 / 32]),
    (x86("Intel(R) N100", 6, 190, 4), {"product": "LattePanda Mu"}, "LattePanda", [5.5, 22.1]),
], ids=range(8))
def test_boards(machine, cpuinfo, described, words, watts):
    idle, half, full = machine(cpuinfo, [0, 2, 4], **described)
    assert words in idle["device"]
    assert [idle["joules"], full["joules"]] == pytest.approx(watts)
    assert half["joules"] == pytest.approx(sum(watts) / 2)
    assert half["low_joules"] < half["joules"] < half["high_joules"]


@pytest.mark.parametrize("name, tdp", [
    ("Intel(R) Xeon(R) CPU E5-2660 0 @ 2.20GHz", 95),
    ("Intel(R) Xeon(R) CPU E5-2699 v4 @ 2.20GHz", 145),
    ("Intel(R) Xeon(R) CPU           X5570  @ 2.93GHz", 95),
    ("INTEL(R) XEON(R) PLATINUM 8380", 270),
    ("AMD EPYC 7763 64-Core Processor", 280),
    ("AMD Ryzen 7 5800HS with Radeon Graphics", 35),
    ("11th Gen Intel(R) Core(TM) i7-11390H @ 3.40GHz", 35),
])
def test_processors_are_known_by_the_names_that_they_give(machine, name, tdp):
    assert f"TDP {tdp} W" in machine(x86(name, 6, 1, 8), [0])[0]["device"]


def test_a_server_and_a_guest_on_one(machine):
    name = "AMD EPYC 7763 64-Core Processor"
    idle, tenth, full = machine(x86(name, 25, 1, 256, chips=2), [0, 25.6, 256])
    assert "2 x AMD EPYC 7763" in full["device"] and "128 cores" in full["device"]
    assert 60 < idle["joules"] < 150 and 400 < full["joules"] < 600
    assert tenth["joules"] - idle["joules"] > 0.1 * (full["joules"] - idle["joules"])

    for shown in (name, "AMD EPYC"):
        guest = machine(x86(shown, 25, 1, 4, flags="hypervisor"), [4])[0]
        assert "Zen 3; 4 of its host's roughly 256 CPUs" in guest["device"]
        assert guest["joules"] == pytest.approx(full["joules"] * 4 / 256, rel=0.1)
        assert guest["high_joules"] / guest["joules"] > full["high_joules"] / full["joules"]


def test_a_guest_that_is_told_nothing_gets_a_wide_range(machine):
    full = machine(x86("Intel(R) Xeon(R) CPU @ 2.20GHz", 6, 250, 2, flags="hypervisor"), [2])[0]
    assert 4 < full["joules"] < 12 and full["high_joules"] > 3 * full["joules"]


def test_calls_are_priced_by_their_time_in_this_kernel(private_home):
    def prices():
        summary = summary_text({"getpid": 1000, "openat": 1000, "frobnicate": 1000})
        groups = energy_json("estimate", "--seconds", 9, "-", input=summary)["groups"]
        return {name: group["joules"] for name, group in groups.items()}

    timed = prices()
    assert timed["open"] > timed["get_pid"] == timed["unknown"] > 0
    assert prices() == timed
    path = private_home / "cache/eoffload/call-costs.json"
    kept = json.loads(path.read_text())
    kept["seconds"]["open"] = 500 * kept["seconds"]["get_pid"]
    path.write_text(json.dumps(kept))
    assert prices()["open"] == pytest.approx(500 * timed["get_pid"])
    path.write_text(json.dumps({**kept, "of": "another machine"}))
    assert prices()["open"] < 250 * timed["get_pid"]


def test_the_programs_energy_is_told_from_the_idle_draw():
    result = energy_json("run", "sleep", 0.1)
    assert result["idle_joules"] == pytest.approx(result["idle_watts"] * result["duration_s"])
    assert result["idle_joules"] + result["program_joules"] == pytest.approx(result["joules"])
    assert result["program_joules"] > 0 and result["warnings"] == []


def test_the_catalogue_is_what_its_source_gives():
    made = run(BUILD / "bench/energy/servers", "catalogue", public_data("machines/processors.csv"))
    assert made.stdout == (ROOT / "predictor/energy/machine/processors.txt").read_text()
