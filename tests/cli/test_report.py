import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.harness import eoffload

FIXTURE = Path(__file__).parent / "fixtures/report-1.jsonl"
HOSTILE = "\x1b[2J<script>alert('x')</script>"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def words(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_says_where_why_and_what_was_saved():
    lines = words(eoffload("report", FIXTURE).stdout)
    assert lines[:5] == [
        "eoffload: kernel launches: 8 on the server, 5 here; sent 2.5 MB, received 1.2 kB;"
        " failovers: 1",
        "trace 1 here: its local time had to be measured",
        "8 server: it is faster on the server",
        "saved about 3.5 s, by the scheduler's estimate",
        "tint 4 here: it takes less time than a round trip",
    ]
    assert "browser: 2 gestures" in lines
    assert lines[-4:] == ["Warning: the run is shorter than any in the training data.",
                          "idle 3 J 75.0%", "cpu 0.8 J 20.0%", "write 0.2 J 5.0%"]


@pytest.mark.parametrize("resave", [
    lambda text: ("\ufeff" + text.replace("\n", "\r\n\r\n")).encode(),
    lambda text: json.dumps([json.loads(line, parse_int=float)
                             for line in text.splitlines()]).encode(),
    lambda text: ("[ 50%] Building\n" + text + "{done}\n").encode(),
    lambda text: "".join(json.dumps(json.loads(line), indent=2)
                         for line in text.splitlines()).encode(),
])
def test_reads_the_same_however_it_was_saved(tmp_path, resave):
    (tmp_path / "report").write_bytes(resave(FIXTURE.read_text()))
    assert eoffload("report", tmp_path / "report").stdout == eoffload("report", FIXTURE).stdout


def test_json_adds_processes_up(tmp_path):
    (tmp_path / "report").write_text(FIXTURE.read_text() * 2)
    offload = json.loads(eoffload("report", "--json", tmp_path / "report").stdout)["offload"]
    assert (offload["processes"], offload["kernels_remote"]) == (2, 16)
    assert offload["kernels"][0]["predicted_seconds_saved"] == 7


def test_the_page_has_charts_and_fetches_nothing(tmp_path):
    eoffload("report", FIXTURE, "--html", tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text())
    assert [attributes["aria-label"] for tag, attributes in page.tags if tag == "svg"] == [
        "Launches", "Bandwidth to the server, MB/s", "Frames a second", "Frequency, MHz"]
    assert not any({"src", "href"} & set(attributes) for _, attributes in page.tags)
    assert "big at 1400 MHz" in page.text and "Estimated, not measured: 4 J" in page.text


def test_users_text_stays_text(tmp_path):
    names = r'"(render|trace|little|pinch|a test board|idle|it is faster on the server)"'
    (tmp_path / "report").write_text(
        re.sub(names, lambda _: json.dumps(HOSTILE), FIXTURE.read_text()))
    eoffload("report", tmp_path / "report", "--html", tmp_path / "page.html")
    page = Page((tmp_path / "page.html").read_text())
    assert page.text.count(HOSTILE) == 7
    assert "script" not in [tag for tag, _ in page.tags]
    assert "\x1b" not in eoffload("report", tmp_path / "report").stdout


def test_the_trace_has_every_launch_and_gesture(tmp_path):
    eoffload("report", FIXTURE, "--trace", tmp_path / "trace")
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    slices = [event for event in events if event["ph"] == "X"]
    assert sum(event["args"].get("launches", 0) for event in slices) == 13
    assert [(event["ts"], event["dur"]) for event in slices if event["name"] == "pinch"] == [
        (3_000_000, 1_000_000)]


def test_the_traces_slices_never_overlap_and_its_ids_are_unique(tmp_path):
    gestures = [{"kind": "scroll", "start_s": 5, "seconds": 0.501, "fps": 30},
                {"kind": "pinch", "start_s": 5.5, "seconds": 1, "fps": 20}]
    (tmp_path / "report").write_text(json.dumps([{"gestures": gestures}] * 12))
    eoffload("report", tmp_path / "report", "--trace", tmp_path / "trace")
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    assert not {event["pid"] for event in events} & {event.get("tid") for event in events}
    first = [event for event in events if event["pid"] == events[0]["pid"]]
    assert [(event["ts"], event["dur"]) for event in first if event["ph"] == "X"] == [
        (0, 500_000), (500_000, 1_000_000)]
    assert [(event["ts"], event["args"]["value"]) for event in first if event["name"] == "FPS"] == [
        (0, 30), (500_000, 20), (1_500_000, 0)]


@pytest.mark.parametrize("text, cause", [
    ("", "holds no report"),
    ('{"kernels_remote": 1}\n{"kernels_rem', "report:2: not a report"),
    ('{"name": "other"}', "object 1 is not"),
    ('{"kernels_remote": "1"}', "object 1 is not"),
    ('{"version": 2, "kernels_remote": 1}', "upgrade eoffload"),
])
def test_bad_input_names_the_cause(tmp_path, text, cause):
    (tmp_path / "report").write_text(text)
    assert cause in eoffload("report", tmp_path / "report", status=1).stderr


def test_the_report_is_never_overwritten(tmp_path):
    (tmp_path / "report").write_text(FIXTURE.read_text())
    eoffload("report", "report", "--html", "./report", cwd=tmp_path, status=1)
    assert (tmp_path / "report").read_text() == FIXTURE.read_text()
