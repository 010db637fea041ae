import json
import re
import shutil

import pytest

from bench.link import Link
from tests.cli.terminal import on_terminal
from tests.harness import eoffload, run
from tests.hwctl.trees import make_tree, two_clusters, write_files
from tests.offload.server import Server, server, write_key  # noqa: F401


def doctor(env=None, status=0):
    checks = json.loads(eoffload("doctor", "--json", env=env, status=status).stdout)["checks"]
    assert all(bool(check["remedy"]) == (check["status"] != "ok") for check in checks)
    return checks


def only(checks, name, status, field="detail"):
    (detail,) = (each[field] for each in checks
                 if (each["check"], each["status"]) == (name, status))
    return detail


def test_a_working_set_up(server):  # noqa: F811
    with Link(server.port) as link:
        link.shape(20, 2)
        checks = doctor({**server.env, "EOFFLOAD_SERVERS": link.address})
    assert {check["check"] for check in checks} == {
        "settings", "library", "loader", "drivers", "server", "cpufreq", "sensors", "ebpf",
        "chromium", "fit"}
    assert only(checks, "loader", "ok") == "it loads layers"
    detail = only(checks, "server", "ok")
    assert "the test kernel is right" in detail
    assert float(detail.split("round trip ")[1].split()[0]) >= 20


def test_a_server_with_lower_limits_gets_a_note(tmp_path):
    with Server(tmp_path, env={"POCL_MAX_WORK_GROUP_SIZE": 256}) as small:
        notes = [check["detail"] for check in doctor(small.env) if check["check"] == "fit"]
    assert "a work-group of 256, and this device 4096" in notes[0]


def test_each_server_is_checked_by_itself(server, tmp_path):  # noqa: F811
    checks = doctor({**server.env, "EOFFLOAD_SERVERS": f"127.0.0.1:1 {server.address}"}, status=1)
    assert "refused" in only(checks, "server", "failed")
    assert server.address in only(checks, "server", "ok")

    key = write_key(tmp_path / "key", "eoffload-key-1 " + "11" * 32 + " other\n")
    checks = doctor({**server.env, "EOFFLOAD_KEY_FILE": key}, status=1)
    assert "key" in only(checks, "server", "failed")
    assert "same key file" in only(checks, "server", "failed", "remedy")


def test_a_programs_section_is_checked_too(private_home):
    config = private_home / "config/eoffload/config.ini"
    config.parent.mkdir(parents=True)
    config.write_text("[ffmpeg]\nservers = 127.0.0.1:1\ninsecure = 1\n")
    assert "start rpcd" in only(doctor(status=1), "server", "failed", "remedy")
    config.write_text("[ffmpeg]\npolicy = fast\n")
    assert 'config.ini:2: policy is "fast"' in only(doctor(status=1), "settings", "failed")


def test_a_stale_icd_file(tmp_path):
    shutil.copytree("/etc/OpenCL/vendors", tmp_path / "vendors")
    (tmp_path / "vendors/old.icd").write_text("libremoved.so.1\n")
    checks = doctor({"OCL_ICD_VENDORS": tmp_path / "vendors"}, status=1)
    assert "old.icd is stale" in only(checks, "drivers", "failed")


@pytest.mark.parametrize("env, cause", [
    ({"EOFFLOAD_POLICY": "fast"}, '"fast"'),
    ({"EOFFLOAD_DEVICES": "server"}, "names none"),
    ({"EOFFLOAD_SERVERS": "127.0.0.1:1", "EOFFLOAD_KEY_FILE": "/no/key"}, "/no/key"),
    ({"EOFFLOAD_SERVERS": "127.0.0.1:1," * 9, "EOFFLOAD_INSECURE": 1}, "at most 8"),
    ({"EOFFLOAD_MIN_FPS": "600"}, "from 1 to 500"),
    ({"EOFFLOAD_BROWSER_POLICY": "off"}, "auto, paper or observe"),
    ({"EOFFLOAD_FPS_MODEL": "/no/model"}, "/no/model"),
    ({"EOFFLOAD_ENERGY_MODEL": "/no/model"}, "/no/model"),
])
def test_a_bad_setting_is_not_blamed_on_a_server(env, cause):
    checks = doctor(env, status=1)
    assert cause in only(checks, "settings", "failed")
    assert "server" not in {check["check"] for check in checks}


def test_a_list_of_targets_is_good_and_a_slip_gets_a_note():
    checks = doctor({"EOFFLOAD_MIN_FPS": "scroll@300=24,pinch=30", "EOFFLOAD_SERVER": "a:1"})
    assert only(checks, "settings", "ok")
    assert "did you mean EOFFLOAD_SERVERS?" in only(checks, "settings", "note")


def test_clusters_that_can_be_set(tmp_path):
    checks = doctor({"EOFFLOAD_SYSFS": make_tree(tmp_path / "sys", two_clusters())})
    assert [each["status"] for each in checks if each["check"] == "cpufreq"] == ["ok", "ok"]


def test_a_battery_counts_only_while_it_discharges(tmp_path):
    env = {"EOFFLOAD_SYSFS": make_tree(tmp_path)}
    battery = tmp_path / "class/power_supply/BAT0"
    write_files(battery, {"type": "Battery", "status": "Charging", "power_now": 5_000_000})
    assert "unplug" in only(doctor(env), "sensors", "note", "remedy")
    write_files(battery, {"status": "Discharging"})
    assert only(doctor(env), "sensors", "ok").endswith("battery: BAT0")


def test_a_pipe_gets_no_colour():
    output = eoffload("doctor", env={"TERM": "xterm"}).stdout
    assert "Remedy: set EOFFLOAD_SERVERS" in output and "\x1b" not in output


def test_a_terminal_gets_colour_unless_that_is_refused():
    colour = re.compile(r"\x1b\[[\d;]+m")
    assert colour.search(on_terminal("doctor"))
    plain = on_terminal("doctor", env={"NO_COLOR": 1})
    assert "Checking the local drivers" in plain and not colour.search(plain)


@pytest.mark.unsanitized
def test_a_driver_that_brings_a_newer_libstdcxx_is_in_good_health(tmp_path):
    def build(name, source, *flags):
        run("cc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o", tmp_path / name, *flags,
            input=source)

    build("libstdc++.so.6", "int newer;", "-Wl,-soname,libstdc++.so.6")
    build("driver.so", "extern int newer; int *needed = &newer;", tmp_path / "libstdc++.so.6",
          "-Wl,-rpath,$ORIGIN")
    (tmp_path / "new.icd").write_text(f"{tmp_path}/driver.so\n")
    doctor({"OCL_ICD_VENDORS": tmp_path})

    (tmp_path / "libstdc++.so.6").unlink()
    checks = doctor({"OCL_ICD_VENDORS": tmp_path}, status=1)
    assert "undefined symbol: newer" in only(checks, "drivers", "failed")
    assert "remove" not in only(checks, "drivers", "failed", "remedy")
