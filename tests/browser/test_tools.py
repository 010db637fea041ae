"""The commands that drive a Chromium of their own."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from bench.browser.board import unprivileged
from tests.harness import ROOT, run

pytestmark = pytest.mark.unsanitized

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def fps(open_folder, products, tree):
    shutil.copy(ROOT / "scripts/virtual-display", products)

    def command(*arguments, **options):
        env = {**tree.environment(), "HOME": open_folder, "TMPDIR": open_folder,
               "XDG_CONFIG_HOME": None, "XDG_STATE_HOME": None, "XDG_CACHE_HOME": None}
        return run(products / "virtual-display", products / "eoffload", "fps", *arguments, env=env,
                   cwd=open_folder, timeout=240, **unprivileged(), **options)

    return command


@pytest.fixture(scope="module")
def pages(open_folder):
    folder = open_folder / "some pages"
    (folder / "=site #1").mkdir(parents=True)
    (folder / "=site #1/look.css").write_text("p > b, #x:hover { color: red; --secret: 1 }")
    (folder / "=site #1/index.html").write_text(
        '<!doctype html><link rel="stylesheet" href="look.css"><style>p { color: blue }</style>'
        '<secret-tag data-secret="1" secret></secret-tag>' + "<p>Some <b>text</b></p>" * 2000)
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_collect_counts_features_and_resumes(fps, pages, open_folder, tree):
    def collect(count):
        return fps("collect", pages, "samples", "--per-page", count, "--seconds", 0.4, "--json",
                   "--", "--disable-gpu")

    assert collect(1).stderr == ""
    first = rows(open_folder / "samples/samples.csv")
    assert json.loads(collect(2).stdout) == {"taken": 1, "samples": 2, "pages": 1, "left": 0}
    samples = rows(open_folder / "samples/samples.csv")
    assert samples[:1] == first and [one["gesture"] for one in samples] == ["scroll", "pinch"]
    assert any(float(one["fps"]) > 0 for one in samples)
    assert json.loads(collect(2).stdout)["taken"] == 0

    [page] = rows(open_folder / "samples/pages.csv")
    expected = {"page": "'=site #1/index.html", "nodes": "4006", "depth": "4", "tag.p": "2000",
                "tag.other": "1", "attribute.data": "1", "rules": "2", "property.color": "2",
                "property.custom": "1", "selector.child": "1", "selector.id": "1"}
    assert {name: page[name] for name in expected} == expected
    assert "secret" not in str(page)
    assert tree.held() is None and not list(open_folder.glob("eoffload-*"))


def test_predict_reads_the_page(fps, pages, open_folder):
    shutil.copy(FIXTURES / "model-v1.json", open_folder)
    result = fps("predict", "--model", "model-v1.json", "--json", pages / "=site #1/index.html")
    assert json.loads(result.stdout)["choice"]["cluster"] == "big"


def test_calibrate_keeps_the_lowest_accepted_rates(fps, open_folder):
    saved = open_folder / ".local/state/eoffload/fps-targets.json"
    answers = "\n".join("y y y  n n n  what YES n y  n y n".split()) + "\n"
    result = fps("calibrate", "--json", "--", "--disable-gpu", input=answers)
    expected = "scroll@300=12,scroll@1500=60,pinch@300=20,pinch@1500=40"
    assert json.loads(result.stdout)["min_fps"] == expected
    assert "nothing has been saved" in fps("calibrate", "--", "--disable-gpu", input="y\n",
                                           status=1).stderr
    assert json.loads(saved.read_text())["min_fps"] == expected
