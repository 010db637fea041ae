"""`energy calibrate`, on a mock sensor that always reads 5 W."""

import configparser

import pytest

from tests.energy.support import energy, energy_json
from tests.harness import BUILD
from tests.hwctl.trees import write_files


@pytest.fixture
def sensor(tmp_path, monkeypatch):
    folder = tmp_path / "sys" / "class" / "hwmon" / "hwmon0"
    write_files(folder, {"name": "ina231", "power1_input": 5000000})
    monkeypatch.setenv("EOFFLOAD_SYSFS", str(tmp_path / "sys"))
    # The workloads are the command itself, and LeakSanitizer cannot run under a tracer.
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    return folder


@pytest.mark.parametrize("counter", ["auto", "ptrace"])
def test_calibrating_gives_a_model_and_a_profile(sensor, counter):
    result = energy_json("calibrate", "--seconds", 0.01, "--counter", counter, "--device", "mock")
    assert result["idle_watts"] == pytest.approx(5, rel=0.02)
    profile = configparser.ConfigParser()
    with open(result["profile"]) as file:
        profile.read_string("[power]\n" + file.read())
    assert {key: float(value) for key, value in profile["power"].items()} == pytest.approx({
        "format": 1, "computing_watts": 5, "waiting_watts": 5, "sending_watts": 6.2,
        "receiving_watts": 5.7})

    later = energy_json("run", "sleep", 0.1)
    assert later["device"] == "mock"
    assert later["joules"] == pytest.approx(5 * later["duration_s"], rel=0.05)
    assert "Galaxy" in energy_json("run", "--model", "phone", "true")["device"]


def test_a_dead_sensor_leaves_the_old_model(sensor, tmp_path):
    (sensor / "power1_input").write_text("0\n")
    (tmp_path / "model").write_text("precious")
    result = energy("calibrate", "--seconds", 0.01, "-o", tmp_path / "model", status=1)
    assert "hwmon" in result.stderr
    assert (tmp_path / "model").read_text() == "precious"


def test_faults_come_before_the_workloads(sensor, tmp_path):
    result = energy("calibrate", "-o", tmp_path / "no" / "model", status=1)
    assert result.stdout == "" and "cannot write" in result.stderr
    result = energy("calibrate", env={"EOFFLOAD_SYSFS": tmp_path}, status=1)
    assert "no power sensor" in result.stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("workload, group, calls", [
    ("read-light", "read", 400), ("write-light", "write", 400), ("stat-light", "stat", 400),
    ("open-light", "open", 400), ("memory-light", "memory_mapping", 40),
    ("socket-light", "send", 200), ("wake-light", "poll", 16),
])
def test_a_workload_makes_the_calls_that_it_is_for(workload, group, calls):
    def count(name):
        result = energy_json("run", BUILD / "eoffload", "energy", "calibrate", "--workload", name,
                             "--seconds", 0.02)
        return result["groups"].get(group, {"calls": 0})["calls"]
    assert count(workload) - count("idle") == pytest.approx(calls, abs=4)
