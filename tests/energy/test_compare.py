"""`energy compare`."""

import json

import pytest

from tests.energy.support import DATA, energy, energy_json

MODEL = f"--model={DATA / 'model-1.json'}"


def save(path, durations, reads=0):
    runs = [{"format": "eoffload-energy-run", "version": 1, "duration_s": seconds,
             "syscalls": {"read": reads}} for seconds in durations]
    path.write_text("".join(json.dumps(run) + "\n" for run in runs))
    return path


def test_the_interval_is_welchs(tmp_path):
    # 2 W and 1 J make these 20, 21, 22 and 40, 42, 44 J. With 4 degrees of freedom, t is 2.776.
    result = energy_json("compare", MODEL, save(tmp_path / "a", [9.5, 10, 10.5]),
                         save(tmp_path / "b", [19.5, 20.5, 21.5]))
    assert result["change_percent"] == pytest.approx(100)
    assert result["low_percent"] == pytest.approx(79.54, abs=0.01)
    assert result["high_percent"] == pytest.approx(122.79, abs=0.01)


def test_the_causes_add_up_to_the_change(tmp_path):
    result = energy_json("compare", MODEL, save(tmp_path / "a", [10, 10]),
                         save(tmp_path / "b", [10.1, 10.1], reads=100))
    assert [(cause["name"], cause["joules"]) for cause in result["causes"]] == [
        ("read", pytest.approx(1.01)), ("idle", pytest.approx(0.2))]
    assert result["after"]["joules"] - result["before"]["joules"] == pytest.approx(1.21)


@pytest.mark.parametrize("after, status, words", [
    ([11, 11.1, 11.2], 1, "above the limit of 5%"),
    ([10.3, 10.4, 10.5], 0, "+2.8%"),
    ([5, 5.1, 5.2], 0, "-47.2%"),
    ([8, 11, 16], 0, "within the noise"),
    ([11], 1, "two or more runs"),
])
def test_the_gate(after, status, words, tmp_path):
    result = energy("compare", MODEL, save(tmp_path / "a", [10, 10.1, 10.2]),
                    save(tmp_path / "b", after), "--fail-above", "5%", status=status)
    assert words in result.stdout + result.stderr


def test_runs_of_format_1_are_read_however_they_were_kept(tmp_path):
    lines = (DATA / "runs-1.json").read_text().splitlines()
    (tmp_path / "log").write_text(f"built {{ok}}\r\nno line end{lines[0]}\r\n\r\n{lines[1]}\r\nbye")
    (tmp_path / "list").write_text(json.dumps([json.loads(line) for line in lines], indent=2),
                                   encoding="utf-16")
    for name in ("log", "list"):
        result = energy_json("compare", MODEL, DATA / "runs-1.json", tmp_path / name)
        assert result["before"] == result["after"] == {
            "joules": pytest.approx(22.5053), "calls": 53, "duration_s": 10.5, "runs": 2}


def test_commands_and_saved_runs_mix(tmp_path):
    copy = "dd if=/dev/zero of=/dev/null bs=1 status=none count={}".format
    energy("run", "-n", 2, "-o", tmp_path / "old.json", "sh", "-c", copy(10))
    for operands in ([tmp_path / "old.json", copy(510)],
                     ["--", *copy(10).split(), "--", *copy(510).split()]):
        result = energy_json("compare", "-n", 2, *operands)
        write = next(cause for cause in result["causes"] if cause["name"] == "write")
        assert (write["before"], write["after"]) == (10, 510) and write["joules"] > 0
        assert result["before"]["runs"] == result["after"]["runs"] == 2


def test_commands_take_turns_after_a_warm_up(tmp_path):
    energy("compare", "-n", 2, "printf a >>log", "printf b >>log", cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "abbaab"


@pytest.mark.parametrize("operands, status, words", [
    (["true", "exit 3"], 1, '"exit 3" ended with status 3'),
    (["missing.json", "true"], 1, "cannot read missing.json"),
    ([DATA / "model-1.json", "true"], 1, "holds no saved run"),
    (["true", "true", "--fail-above", "lots"], 2, "not a percentage"),
    (["ls", "a", "b"], 2, "quotes"),
])
def test_faults(operands, status, words):
    assert words in energy("compare", *operands, status=status).stderr


def test_runs_that_a_tool_has_rewritten_read_the_same(tmp_path):
    runs = [json.loads(line, parse_int=float)
            for line in (DATA / "runs-1.json").read_text().splitlines()]
    (tmp_path / "runs").write_text(json.dumps([dict(reversed(run.items())) for run in runs]))
    result = energy_json("compare", MODEL, DATA / "runs-1.json", tmp_path / "runs")
    assert result["after"] == result["before"] and result["after"]["runs"] == 2
