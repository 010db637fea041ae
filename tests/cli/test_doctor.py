import json
import shutil

from bench.link import Link
from tests.harness import eoffload
from tests.hwctl.trees import make_tree, two_clusters
from tests.offload.server import server, write_key  # noqa: F401


def doctor(env=None, status=0):
    checks = json.loads(eoffload("doctor", "--json", env=env, status=status).stdout)["checks"]
    assert all(bool(check["remedy"]) == (check["status"] != "ok") for check in checks)
    return checks


def only(checks, name, status):
    (detail,) = (each["detail"] for each in checks
                 if (each["check"], each["status"]) == (name, status))
    return detail


def test_a_working_set_up(server):  # noqa: F811
    with Link(server.port) as link:
        link.shape(20, 2)
        checks = doctor({**server.env, "EOFFLOAD_SERVERS": link.address})
    assert {check["check"] for check in checks} == {
        "settings", "library", "loader", "drivers", "server", "cpufreq", "sensors", "ebpf",
        "chromium"}
    assert only(checks, "loader", "ok") == "it loads layers"
    detail = only(checks, "server", "ok")
    assert "the test kernel is right" in detail
    assert float(detail.split("round trip ")[1].split()[0]) >= 20


def test_each_server_is_checked_by_itself(server, tmp_path):  # noqa: F811
    checks = doctor({**server.env, "EOFFLOAD_SERVERS": f"127.0.0.1:1, {server.address}"}, status=1)
    assert "refused" in only(checks, "server", "failed")
    assert server.address in only(checks, "server", "ok")

    key = write_key(tmp_path / "key", "eoffload-key-1 " + "11" * 32 + " other\n")
    assert "key" in only(doctor({**server.env, "EOFFLOAD_KEY_FILE": key}, 1), "server", "failed")


def test_a_stale_icd_file(tmp_path):
    shutil.copytree("/etc/OpenCL/vendors", tmp_path / "vendors")
    (tmp_path / "vendors/old.icd").write_text("libremoved.so.1\n")
    checks = doctor({"OCL_ICD_VENDORS": tmp_path / "vendors"}, status=1)
    assert "old.icd is stale" in only(checks, "drivers", "failed")


def test_a_bad_setting():
    assert '"fast"' in only(doctor({"EOFFLOAD_POLICY": "fast"}, status=1), "settings", "failed")


def test_clusters_that_can_be_set(tmp_path):
    checks = doctor({"EOFFLOAD_SYSFS": make_tree(tmp_path / "sys", two_clusters())})
    assert [each["status"] for each in checks if each["check"] == "cpufreq"] == ["ok", "ok"]


def test_a_pipe_gets_no_colour():
    output = eoffload("doctor", env={"TERM": "xterm"}).stdout
    assert "Remedy: set EOFFLOAD_SERVERS" in output and "\x1b" not in output
