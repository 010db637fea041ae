"""`energy train`, `predict` and `eval`, on tables made from a known law."""

import csv
import json
from statistics import mean, median, pstdev, stdev

import pytest

from tests.energy.support import (IDLE_WATTS, PRICES, energy, energy_json, make_rows, summary_text,
                                  table_text, write_table)

ROWS = make_rows()
CLEAN = table_text(ROWS)


def foot(label, summary, rows=ROWS):
    cells = [f"{summary(row[name] for row in rows):.2f}" for name in list(ROWS[0])[1:]]
    return ",".join([label, *cells]) + "\n"


def train(folder, text, *flags):
    (folder / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return energy_json("train", folder / "table.csv", "-o", folder / "model", *flags)


@pytest.mark.parametrize("method", ["robust", "nnls", "ridge", "svr"])
@pytest.mark.parametrize("flags", [[], ["--plain", "--idle-watts", IDLE_WATTS], ["--intercept"]])
def test_each_method_finds_the_law(method, flags, tmp_path):
    fixed = 5 if "--intercept" in flags else 0
    model = train(tmp_path, table_text(make_rows(fixed_joules=fixed)), "--method", method, *flags)
    assert model["idle_watts"] == pytest.approx(IDLE_WATTS, rel=1e-3)
    assert model["intercept_joules"] == pytest.approx(fixed, rel=1e-3)
    assert model["prices"] == pytest.approx(PRICES, rel=0.02)

    fresh = make_rows(seed=2, fixed_joules=fixed)[::-1]
    table = write_table(tmp_path / "fresh.csv", fresh, without=["joules"])
    predicted = energy_json("predict", "--model", tmp_path / "model", table)
    assert [row["joules"] for row in predicted] == pytest.approx(
        [row["joules"] for row in fresh], rel=1e-3)


def test_the_default_method_shrugs_off_a_wild_measurement(tmp_path):
    text = table_text([{**ROWS[0], "joules": ROWS[0]["joules"] / 3}] + ROWS[1:])
    errors = [abs(train(tmp_path, text, "--method", method)["idle_watts"] - IDLE_WATTS)
              for method in ("robust", "nnls")]
    assert errors[0] < errors[1] / 3


def test_idle_power_may_be_given_for_each_row(tmp_path):
    rows = [{**row, "idle_watts": IDLE_WATTS + i % 2, "joules": row["joules"] + i % 2
             * row["duration_s"]} for i, row in enumerate(ROWS)]
    assert train(tmp_path, table_text(rows), "--method=ridge")["prices"] == pytest.approx(PRICES)


def test_a_model_with_cpu_time_also_prices_bare_calls(tmp_path):
    train(tmp_path, CLEAN, "--device", "my board")
    result = energy_json("estimate", "-m", tmp_path / "model", "--seconds", 50, "-",
                         input=summary_text({"write": 2500, "read": 2500, "futex": 2500}))
    assert result["low_joules"] < 30 + 20 + 0.9 * 7.5 < result["high_joules"]
    assert result["device"] == "my board"


@pytest.mark.parametrize("text", [
    CLEAN.replace(",", ";").replace(".", ","),
    CLEAN.replace(",", "\t").replace("\n", "\r\n").replace("app0", "app0\xe9").encode("cp1252"),
    CLEAN.replace("duration_s", "Duration (s)").replace("joules", "Energy [J]")
    .replace("cpu_seconds", "CPU time (s)"),
    CLEAN + foot("Yhteensa", sum),
    CLEAN + foot("", mean) + foot("", sum),
    CLEAN + "Typical,,55,2500,2500,2500,7,60\n",
    CLEAN + "Average,4.5,55,2500,2500,2500,7,60\n",
    "\ufeffMeasurements, week 3\n\n" + CLEAN.upper().replace("\n", "\n\n"),
], ids=["semicolons", "windows", "units", "total", "unlabelled", "typed", "stale", "title"])
def test_tables_read_the_same_however_saved(text, tmp_path):
    assert train(tmp_path, text) == train(tmp_path, CLEAN)


NAMED = CLEAN.replace("app,version", "name,trial")
NUMBERED = "run" + table_text(ROWS, without=["app"]).removeprefix("version")


@pytest.mark.parametrize("text, summaries", [
    (NAMED, foot("Median", median)),
    (NAMED, "Total,9,500,25000,25000,25000,70,600\n"),
    (NAMED, foot("Keskiarvo", mean) + foot("Hajonta", stdev)),
    (NAMED, foot("Keskiarvo", mean) + foot("Hajonta", pstdev)),
    (NUMBERED, "Mediaani,55,2500,2500,2500,7,60\n"),
], ids=range(5))
def test_summaries_are_known_in_a_table_without_apps(text, summaries, tmp_path):
    assert train(tmp_path, text + summaries) == train(tmp_path, text)


@pytest.mark.parametrize("summaries",
                         [{"{} Total": sum}, {"Subtotal": sum, "Mean": mean}, {"": sum}])
def test_each_app_may_have_its_subtotals(summaries, tmp_path):
    text = CLEAN.splitlines(keepends=True)[0]
    for rows in (ROWS[first:first + 10] for first in range(0, len(ROWS), 10)):
        text += table_text(rows).partition("\n")[2] + "".join(
            foot(label.format(rows[0]["app"]), summary, rows)
            for label, summary in summaries.items())
    assert train(tmp_path, text + foot("Grand Total", sum)) == train(tmp_path, CLEAN)


def test_an_app_may_be_named_like_a_subtotal(tmp_path):
    train(tmp_path, CLEAN.replace("app2,", "Video Max,"))
    assert json.loads((tmp_path / "model").read_text())["rows"] == len(ROWS)


def test_a_last_version_with_a_name_is_a_run(tmp_path):
    train(tmp_path, table_text([*ROWS[:-1], {**ROWS[-1], "version": "main"}], without=["app"]))
    assert json.loads((tmp_path / "model").read_text())["rows"] == len(ROWS)


@pytest.mark.parametrize("heading", ["Duration (ms)", "Time [ms]"])
def test_a_header_may_have_none_of_our_own_names(heading, tmp_path):
    (tmp_path / "t").write_text(f"{heading};mmap\n60000;5\n")
    (tmp_path / "u").write_text("duration_s,mmap\n60,5\n")
    given, plain = (energy_json("predict", tmp_path / name)[0]["joules"] for name in "tu")
    assert given == plain


@pytest.mark.parametrize("text, complaint", [
    ("duration_s;joules;read\n46;70;25.527\n", 'column 3 (read): "25.527" is not clear'),
    ("duration_s;joules;read\n46;70;25,527\n", 'column 3 (read): "25,527" is not clear'),
    (table_text(ROWS, without=["joules"]), 'line 1: the header has no column "joules"'),
    (table_text(ROWS, without=["duration_s"]), 'line 1: the header has no column "duration_s"'),
    (table_text(ROWS, without=PRICES), "no column named after a system call"),
    (table_text(ROWS[:2] + [{**ROWS[2], "write": "n/a"}]), 'line 4, column 5 (write): "n/a"'),
    (table_text([{**ROWS[0], "read": -1}]), "line 2, column 4 (read)"),
    (table_text([{**ROWS[0], "duration_s": 0}]), "line 2, column 3 (duration_s)"),
    (table_text(ROWS[:4]), "line 5: too few rows"),
    (CLEAN.splitlines()[0], "no rows below the header"),
    (CLEAN.replace("futex", "READ"), "both called"),
], ids=range(11))
def test_a_failed_training_says_why_and_keeps_the_old_model(text, complaint, tmp_path):
    (tmp_path / "model").write_text("precious")
    (tmp_path / "table.csv").write_text(text)
    result = energy("train", "table.csv", "-o", "model", cwd=tmp_path, status=1)
    assert complaint in result.stderr and "table.csv" in result.stderr
    assert (tmp_path / "model").read_text() == "precious"


def test_the_model_never_replaces_its_table(tmp_path):
    table = write_table(tmp_path / "table.csv", ROWS)
    energy("train", table, "-o", table, status=2)
    assert table.read_text() == CLEAN


def test_columns_that_are_unknown_or_missing_are_named(tmp_path):
    train(tmp_path, CLEAN)
    table = write_table(tmp_path / "t", [{**ROWS[0], "wirte": 1}], ["write", "cpu_seconds"])
    warnings = energy("predict", "-m", tmp_path / "model", table).stderr
    assert all(word in warnings for word in ("wirte", '"write"', '"cpu_seconds"'))


def test_other_units_are_converted(tmp_path):
    rows = [{**row, "duration_s": 1000 * row["duration_s"], "joules": row["joules"] / 3600}
            for row in ROWS]
    text = table_text(rows).replace("duration_s", "Duration (ms)").replace("joules", "Energy (Wh)")
    assert train(tmp_path, text)["idle_watts"] == pytest.approx(IDLE_WATTS, rel=1e-3)


def test_a_label_that_is_not_utf_8_still_gives_json(tmp_path):
    (tmp_path / "table.csv").write_bytes(b"app,duration_s,read\ncaf\xe9,60,5\n")
    assert energy_json("predict", tmp_path / "table.csv")[0]["app"] == "caf?"


def test_predictions_keep_names_as_text(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text('app,duration_s,read\n"=1+1, ""x""",60,5\n')
    rows = list(csv.DictReader(energy("predict", table).stdout.splitlines()))
    assert rows[0]["app"] == "'=1+1, \"x\""
    assert energy_json("predict", table)[0]["app"] == '=1+1, "x"'


def test_eval_runs_three_experiments_against_the_baselines(tmp_path):
    results = energy_json("eval", write_table(tmp_path / "table.csv", make_rows(5, 15, 0.01)))
    assert {name: result["rows"] for name, result in results.items()} == {
        "same_app": 15, "same_apps": 15, "unseen_app": 75}
    for result in results.values():
        assert result["model"]["mean_error"] < 0.03 and result["model"]["direction"] > 0.9
        assert result["duration_only"]["mean_error"] > 0.08
        assert result["app_mean"]["mean_error"] > 0.08


def test_nothing_of_an_unseen_app_leaks_into_its_model(tmp_path):
    """Its score must equal that of a model trained with the app absent from the file."""
    rows = make_rows(5, 6, 0.05)
    results = energy_json("eval", "--experiment=unseen-app", write_table(tmp_path / "all", rows))
    train(tmp_path, table_text(rows[6:]))
    predicted = energy_json("predict", "-m", tmp_path / "model", write_table(tmp_path / "t", rows))
    errors = [abs(p["joules"] / row["joules"] - 1) for p, row in zip(predicted, rows[:6])]
    assert results["unseen_app"]["by_app"][0]["model"]["mean_error"] == pytest.approx(
        sum(errors) / 6)
    assert json.loads((tmp_path / "model").read_text())["apps"] == 4


def test_eval_says_when_an_experiment_cannot_run(tmp_path):
    output = energy("eval", write_table(tmp_path / "table.csv", ROWS, without=["app"])).stdout
    assert output.endswith("never saw it\n  all: too few rows to test\n")
