"""`energy compare`."""

import json

import pytest

from tests.energy.support import DATA, energy, energy_json

MODEL = f"--model={DATA / 'model-1.json'}"


def save(path, durations, reads=0, **fields):
    runs = [{"format": "eoffload-energy-run", "version": 1, "duration_s": seconds,
             "syscalls": {"read": reads}, **fields} for seconds in durations]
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
    ([8, 11, 16], 3, "within the noise"),
    ([7, 10, 13], 3, "cannot tell"),
    ([11], 1, "two or more runs"),
])
def test_the_gate(after, status, words, tmp_path):
    result = energy("compare", MODEL, save(tmp_path / "a", [10, 10.1, 10.2]),
                    save(tmp_path / "b", after), "--fail-above", "5%", status=status)
    assert words in result.stdout + result.stderr


def test_without_a_limit_nothing_fails(tmp_path):
    before = save(tmp_path / "a", [10, 10.1, 10.2])
    for after, verdict in (([20, 20.1], "rose"), ([7, 14], "cannot_tell")):
        result = energy_json("compare", MODEL, before, save(tmp_path / "b", after))
        assert (result["verdict"], result["failed"]) == (verdict, False)


@pytest.mark.parametrize("before, after, words", [
    ({}, {"exit_status": 3}, "b, line 1: this run failed with exit status 3"),
    ({"counter": "ebpf"}, {"counter": "ptrace"}, "different counters"),
    ({"machine": "one"}, {"machine": "another"}, "different machines cannot be compared: one, and"),
])
def test_runs_that_cannot_be_compared_are_refused(before, after, words, tmp_path):
    files = save(tmp_path / "a", [10, 10], **before), save(tmp_path / "b", [1, 1], **after)
    result = energy_json("compare", *files, "--fail-above=5", status=4)
    assert result["verdict"] == "could_not_run" and words in result["error"]
    (tmp_path / "both").write_text(files[0].read_text() + files[1].read_text())
    energy("compare", tmp_path / "both", tmp_path / "both", status=4)


def test_a_command_is_counted_as_the_saved_runs_were(tmp_path):
    energy("run", "-n", 2, "--counter=ptrace", "-o", tmp_path / "old.json", "true")
    energy("compare", "-n", 2, tmp_path / "old.json", "true")
    elsewhere = save(tmp_path / "other.json", [1, 1], machine="another")
    assert "different machines" in energy("compare", elsewhere, ": >ran", cwd=tmp_path,
                                          status=4).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("fields, verdict", [
    ({}, "passed"),
    ({"syscalls": {"clock_nanosleep": 1}}, "rose"),
    ({"cpu_wait_s": 0}, "rose"),
])
def test_saved_runs_that_do_not_say_how_long_they_queued(fields, verdict, tmp_path):
    fields = {"counter": "ebpf", "cpu_seconds": 1, **fields}
    result = energy_json("compare", save(tmp_path / "a", [1.1, 1.2, 1.1], **fields),
                         save(tmp_path / "b", [4, 5, 4.5], **fields))
    assert result["verdict"] == verdict
    assert bool(result["warnings"]) == ("cpu_wait_s" not in fields)


def test_more_runs_are_taken_only_while_they_could_help(tmp_path):
    # A model that prices only writes, and commands that make a known number of them.
    model = json.loads((DATA / "model-1.json").read_text())
    fit = model["fits"][0]
    fit.update(idle_watts=0, base_joules=0, intercept_joules=0,
               terms={"write": {"joules": 1, "knee_rate": 0, "highest_rate": 1e9}})
    (tmp_path / "model").write_text(json.dumps(model))
    steady = "echo; echo; echo"
    uneven = "read n <n; echo $((n + 1)) >n; [ $((n % 2)) = 0 ] || { echo; echo; echo; echo; }"

    def compare(after, *flags, status):
        (tmp_path / "n").write_text("0\n")
        result = energy_json("compare", "-m", "model", "--fail-above=5%", "-n", 2, *flags, steady,
                             after, cwd=tmp_path, status=status)
        return result["verdict"], result["after"]["runs"]

    assert compare(steady, "--max-repeat", 6, status=0) == ("passed", 2)
    assert compare(uneven, "--max-repeat", 6, status=3) == ("cannot_tell", 6)
    assert compare(uneven, "--max-repeat", 6, "--max-seconds", 0, status=3) == ("cannot_tell", 2)


def test_markdown_for_a_pull_request(tmp_path):
    (tmp_path / "model").write_text((DATA / "model-1.json").read_text().replace(
        "a test board", "<b>a|b</b>\\n# @all"))
    lines = energy("compare", "-m", tmp_path / "model", "--markdown", "--grid-intensity", 360,
                   save(tmp_path / "a", [9.5, 9.5]), save(tmp_path / "b", [19.5, 19.5]),
                   "--fail-above", "2,5%", status=1).stdout.splitlines()
    assert lines[0] == "### Energy: rose by more than 2.5%"
    assert "| After | 40 J | 1 J | 39 J | 19.5 s | 2 | 0.004 g |" in lines
    assert "| `idle` | +20 J | 9.5000 to 19.5000 s |" in lines
    assert lines[-1].endswith(r"on \<b\>a\|b\</b\> \# \@all.")
    assert "could not run" in energy("compare", "--markdown", "true", "false", status=4).stdout


def test_runs_of_format_1_are_read_however_they_were_kept(tmp_path):
    lines = (DATA / "runs-1.json").read_text().splitlines()
    (tmp_path / "log").write_text(f"built {{ok}}\r\nno line end{lines[0]}\r\n\r\n{lines[1]}\r\nbye")
    (tmp_path / "list").write_text(json.dumps([json.loads(line) for line in lines], indent=2),
                                   encoding="utf-8-sig")
    for name in ("log", "list"):
        result = energy_json("compare", MODEL, DATA / "runs-1.json", tmp_path / name)
        assert result["before"] == result["after"] == {
            "joules": pytest.approx(22.5053), "calls": 53, "duration_s": 10.5, "runs": 2,
            "idle_joules": 21, "program_joules": pytest.approx(1.5053)}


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
    (["true", "exit 3"], 4, '"exit 3" ended with status 3'),
    (["missing.json", "true"], 4, "cannot read missing.json"),
    ([DATA / "model-1.json", "true"], 4, "holds no saved run"),
    (["true", "true", "--fail-above", "lots"], 2, "not a percentage"),
    (["--", "no-such-command", "--", "true"], 4, "status 127"),
    (["true", "true", "-m", "no-such-model"], 4, "no-such-model"),
    (["true", "true", "-n", 5, "--max-repeat", 4], 2, "below --repeat"),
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


def test_an_empty_command_is_no_saving():
    assert "second operand is empty" in energy("compare", "true", "", status=2).stderr
