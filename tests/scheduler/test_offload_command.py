"""`eoffload offload`, on a made-up recording whose right answers follow from its formula."""

import csv
import io
import json
import re

import pytest

from tests.harness import eoffload, run

HEADINGS = (
    "format,time,program,kernel,kernels_id,place,reason,server_id,cold,launches,work_items,"
    "memory_bytes,n_argset,up_bytes,down_bytes,round_trip_seconds,up_rate,down_rate,"
    "device_seconds,seconds"
)
SIDES = (100, 200, 400, 800)
RATES = (300000, 1000000, 2000000, 6500000)


def local_seconds(side):
    return side ** 3 * 1e-8


def remote_seconds(side, rate):
    return local_seconds(side) / 10 + 0.01 + 4 * side ** 2 / rate


def row(side, rate, seconds, cold=0):
    device = local_seconds(side) / (10 if rate else 1)
    return (f"1,1800000000.5,app,'=cube,k1f,{'offload' if rate else 'local'},policy,s2a,{cold},1,"
            f"{side ** 2},{4 * side ** 2},3,{2 * side ** 2},{2 * side ** 2},0.01,{rate},{rate},"
            f"{device:.7f},{seconds:.7f}")


def recording_text():
    rows = [HEADINGS]
    for side in SIDES:
        rows += [row(side, 0, 99, cold=1)] * 4
        rows += [row(side, 0, local_seconds(side) * noise) for noise in (5, 1, 0.9)]
        rows += [row(side, rate, remote_seconds(side, rate)) for rate in RATES for _ in range(2)]
    return "\n".join(rows) + "\n"


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "recording.csv"
    path.write_text(recording_text())
    return path


def scores(*arguments):
    result = json.loads(eoffload("offload", "eval", "--json", *arguments).stdout)
    return result, {each["name"]: each for each in result["schedulers"]}


def test_accuracy_and_penalty_follow_their_definitions(recording):
    times = [(local_seconds(side), remote_seconds(side, rate)) for side in SIDES for rate in RATES]
    result, by_name = scores(recording)
    assert list(by_name) == ["all-local", "all-offload", "rule-1.5", "rule-3", "random-tree",
                             "naive-bayes", "ib1", "ib3", "auto"]
    assert result["cases"] == 16
    assert result["offload_share"] == sum(remote < local for local, remote in times) / 16 == 6 / 16
    assert by_name["all-local"] == pytest.approx({
        "name": "all-local",
        "accuracy": 10 / 16,
        "penalty": sum(pair[0] / min(pair) - 1 for pair in times) / 16,
        "over_oracle": sum(pair[0] for pair in times) / sum(map(min, times)) - 1,
    }, rel=1e-4)
    assert by_name["rule-3"]["accuracy"] == 14 / 16
    for learner in ("random-tree", "naive-bayes", "ib1", "ib3"):
        assert by_name[learner]["accuracy"] >= 13 / 16
    assert by_name["auto"]["accuracy"] == 1
    assert scores("--unseen-sizes", recording)[1]["auto"]["accuracy"] == 1
    assert re.search(r"^auto +100.0% +0.0% +0.0%$", eoffload("offload", "eval", recording).stdout,
                     re.MULTILINE)


def test_a_case_is_never_answered_from_itself(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("\n".join([HEADINGS, row(100, 0, 1), row(100, 1000, 2), row(100, 9000, 0.5)]))
    assert scores(path)[1]["ib1"]["accuracy"] == 0


def test_a_recording_saved_by_a_spreadsheet_reads_the_same(recording, tmp_path):
    text = recording_text().upper().replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    saved = tmp_path / "saved.csv"
    saved.write_text("\ufeffMy runs\r\n" + text, newline="")
    assert scores(saved) == scores(recording)


def test_csv_has_the_papers_attribute_and_keeps_names_as_text(recording):
    rows = list(csv.DictReader(io.StringIO(eoffload("offload", "export", recording).stdout)))
    case = {(each["work_items"], each["bandwidth"]): each for each in rows}["160000", "2000000"]
    assert (len(rows), case["kernel"], case["label"]) == (16, "'=cube", "offload")
    assert float(case["CtoC"]) == pytest.approx(0.64 / (640000 / 2e6))


def test_the_output_s_ending_chooses_arff(recording, tmp_path):
    eoffload("offload", "export", recording, "-o", tmp_path / "cases.ARFF")
    header, data = (tmp_path / "cases.ARFF").read_text().split("@data\n")
    assert header.count("@attribute") == 3
    assert "2,3,offload" in data.splitlines()


@pytest.mark.slow
def test_weka_loads_the_arff(recording, tmp_path):
    """Run by `make test-weka`."""
    eoffload("offload", "export", recording, "-o", tmp_path / "cases.arff")
    result = run("java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.lazy.IB1",
                 "-t", tmp_path / "cases.arff")
    assert re.search(r"Total Number of Instances +16\b", result.stdout)


@pytest.mark.parametrize("text, complaint", [
    (HEADINGS + "\n" + row(100, 0, 1), "no workload was timed on both sides"),
    ("\n".join([HEADINGS, row(100, 0, 1), row(100, 1000, 2)]), "only one case"),
    (HEADINGS.replace("up_rate", "speed") + "\n" + row(100, 0, 1), "up_rate"),
    (HEADINGS + "\n" + row(100, 0, -1), "-1.0000000"),
    (HEADINGS + "\n2" + row(100, 0, 1)[1:], "format"),
    (HEADINGS + "\n" + row(100, 0, 1).replace("local", "moon"), "moon"),
])
def test_a_bad_recording_is_refused_with_the_cause(tmp_path, text, complaint):
    (tmp_path / "bad.csv").write_text(text)
    assert complaint in eoffload("offload", "eval", tmp_path / "bad.csv", status=1).stderr


def test_export_never_replaces_its_input(recording):
    assert "would replace" in eoffload("offload", "export", recording, "-o", recording,
                                       status=2).stderr
    assert recording.read_text() == recording_text()
