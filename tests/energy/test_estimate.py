"""`energy estimate`, on summaries as people have them."""

import json

import pytest

from tests.energy.support import DATA, energy, energy_json, summary_text

COUNTS = {"read": 1200, "futex": 300, "mmap2": 45}
PRESENT = summary_text(COUNTS)

OLD = """\
% time     seconds  usecs/call     calls    errors syscall
------ ----------- ----------- --------- --------- ----------------
 80.00    0.008000           6      1200        17 read
  -nan    0.000000           0       300           futex
 20.00    0.002000          44        45           mmap2
------ ----------- ----------- --------- --------- ----------------
100.00    0.010000                  1545        17 total
"""

REORDERED = """\
syscall             errors     calls  longest
---------------- --------- --------- --------
read                    17      1200 0.000031
futex                            300 0.000009
mmap2                             45 0.000012
---------------- --------- --------- --------
total                   17      1545 0.000031
"""


def stamped(stamp):
    return "".join(stamp + line + "\n" for line in f"making\n\n{OLD}done".split("\n")).encode()


FORMS = {
    "old": OLD.encode(),
    "-U": REORDERED.encode(),
    "-C": ('read(3, "calls syscall", 9) = 9\n+++ exited with 0 +++\n' + OLD).encode(),
    "decimal commas": OLD.replace(".", ",").encode(),
    "pasted": OLD.replace("  ", " \xa0").encode(),
    "adb": OLD.replace("\n", "\r\r\n").encode(),
    "windows": OLD.replace("\n", "\r\n").replace("  ", " \xa0").encode("cp1252"),
    "ci log": stamped("2031-01-02T03:04:05.6789012Z "),
    "syslog": stamped("Jan  2 03:04:05 box job[77]: "),
    "logger": stamped("03:04:05,678 - INFO - "),
    "docker": stamped("#8 0.532 "),
    "output with no line end": ("caf\xe9 100" + OLD + "bye\n").encode("latin-1"),
    "two tables": (summary_text({"read": 1000, "futex": 300})
                   + "System call usage summary for 32 bit mode:\n"
                   + summary_text({"read": 200, "mmap2": 45})).encode(),
}


def estimate(text, *flags, seconds=60):
    return energy_json("estimate", "--seconds", seconds, *flags, "-", input=text)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, tmp_path):
    (tmp_path / "summary").write_bytes(FORMS[form])
    result = energy_json("estimate", "--seconds", 60, tmp_path / "summary")
    assert (result["calls"], result["syscalls"]) == (1545, COUNTS)
    assert result["joules"] == estimate(PRESENT)["joules"]


@pytest.mark.parametrize("text, complaint", [
    ("", "has no summary"),
    (OLD.replace("  300", "  3x0"), 'line 4, column 4 (calls): "3x0" is not a count'),
    (OLD.replace(" 1200", "-1200"), "line 3, column 4 (calls)"),
    (OLD.replace("     1200", " 9999999999999999"), "the limits are"),
    (OLD.replace("300           futex", ""), "line 4: this is no row"),
    (OLD.replace("           mmap2", "         3"), 'line 5, column 6 (syscall): "3" is not'),
    ("seconds syscall\n------- -------\n0.1 read\n", 'line 1: the header has no column "calls"'),
])
def test_faults_name_their_place(text, complaint):
    assert complaint in energy("estimate", "--seconds", 1, "-", input=text, status=1).stderr


def test_a_cut_or_edited_table_gets_a_warning():
    lines = OLD.splitlines(keepends=True)
    for kept, warning in ((lines[:4], "cut short"), (lines[:3] + lines[4:], "1245 calls")):
        assert warning in energy("estimate", "--seconds", 1, "-", input="".join(kept)).stderr
    assert energy("estimate", "--seconds", 1, "-", input=OLD).stderr == ""


@pytest.mark.parametrize("flags", [[], ["--seconds", 0], ["--seconds", 1, "--idle-watts", "-1"]])
def test_wrong_calls(flags):
    energy("estimate", *flags, "-", input=OLD, status=2)


def test_utf_16_is_refused_by_name(tmp_path):
    (tmp_path / "summary").write_text(OLD, encoding="utf-16")
    assert "UTF-16" in energy("estimate", "--seconds", 1, tmp_path / "summary", status=1).stderr


def test_numbers_in_flags_may_have_a_decimal_comma():
    result = estimate(OLD, "--idle-watts", "0,5", "--grid-intensity", "360,0", seconds="1,5")
    assert (result["duration_s"], result["idle_joules"]) == (1.5, 0.75)
    assert result["co2_grams"] == pytest.approx(result["joules"] / 10000)
    assert "co2_grams" not in estimate(OLD)


def test_names_of_every_architecture_cost_the_same():
    arm = estimate(summary_text({"mmap2": 90, "stat64": 50, "open": 70, "_llseek": 20}))
    arm64 = estimate(summary_text({"mmap": 90, "newfstatat": 50, "openat": 70, "lseek": 20}))
    assert arm["groups"] == arm64["groups"] and arm["unknown_calls"] == {}


@pytest.mark.parametrize("call", ["write", "ioctl", "frobnicate"])
def test_more_calls_always_cost_more(call):
    for model in ("machine", "phone"):
        results = [estimate(summary_text({call: count}), "-m", model)
                   for count in (10, 10**4, 10**7, 10**8)]
        joules = [result["joules"] for result in results]
        assert joules == sorted(set(joules))
    assert any("outside the training data" in text for text in results[-1]["warnings"])
    assert bool(results[0]["warnings"]) == (call == "frobnicate")


@pytest.mark.parametrize("model", ["phone", "paper"])
def test_idle_power_can_be_given(model):
    quiet = estimate(OLD, "--model", model, "--idle-watts", "quiet")
    given = estimate(OLD, "--model", model, "--idle-watts", 1.2)
    assert given["joules"] - quiet["joules"] == pytest.approx(0.5 * 60)
    assert given["low_joules"] <= given["joules"] < given["high_joules"]
    assert "Galaxy Nexus" in given["device"]


def test_a_model_of_format_1_keeps_its_meaning():
    result = energy_json("estimate", "--seconds", 10, "-", input=summary_text({"read": 500}),
                         env={"EOFFLOAD_ENERGY_MODEL": DATA / "model-1.json"})
    # Idle, the intercept, the base price, and 500 reads with the knee at 100.
    assert result["joules"] == pytest.approx(20 + 1 + 0.05 + 0.01 * 116.0943791)
    assert result["high_joules"] == pytest.approx(result["joules"] * 1.2)
    assert result["device"] == "a test board"


def test_a_model_saved_with_decimal_points_reads_the_same(tmp_path):
    fixture = DATA / "model-1.json"
    (tmp_path / "model").write_text(json.dumps(json.loads(fixture.read_text(), parse_int=float)))
    assert estimate(OLD, "--model", tmp_path / "model") == estimate(OLD, "--model", fixture)


@pytest.mark.parametrize("old, new, complaint", [
    ('"version": 1', '"version": 2', "version 2"),
    ('"idle_watts": 2', '"idle_watts": "2"', '"idle_watts" of a fit must be a number'),
    ('"read"', '"reed"', '"reed" is unknown'),
    ('"fits": [', '"fits": ', "line "),
    ("eoffload-energy-model", "other", "no energy model"),
])
def test_a_damaged_model_is_refused(old, new, complaint, tmp_path):
    (tmp_path / "model").write_text((DATA / "model-1.json").read_text().replace(old, new))
    result = energy("estimate", "--seconds", 1, "-m", tmp_path / "model", "-", input=OLD, status=1)
    assert complaint in result.stderr
