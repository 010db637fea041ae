"""`eoffload fps` and `eoffload browse`, as far as they go without a browser."""

import csv
import json
import math
import random
import shutil
from pathlib import Path

import pytest

from tests.harness import BUILD, eoffload, run
from tests.hwctl.trees import write_files

FIXTURES = Path(__file__).with_name("fixtures")
MODEL = FIXTURES / "model-v1.json"


def predict(tree, *arguments, env=None, **options):
    return eoffload("fps", "predict", *arguments, env={**tree.environment(), **(env or {})},
                    **options)


def write_samples(folder, page_count, per_page):
    """Pages with more nodes are slower, and FPS follows speed up to the display's limit."""
    chance = random.Random(1)
    pages = ["version,machine,page,nodes,tag.div,tag.img"]
    rows = ["page,gesture,rate_px_s,cluster,khz,speed,fps"]
    for page in range(page_count):
        weight = page / page_count
        nodes = round(100 * 50**weight)
        pages.append(f"1,a board,p{page},{nodes},{nodes // 2},{chance.randrange(9)}")
        for _ in range(per_page):
            speed = chance.randrange(2, 21) / 20
            fps = min(60, 200 * speed / 4**weight)
            rows.append(f"p{page},scroll,500,0,{speed * 2e6:.0f},{speed},{fps:.1f}")
    (folder / "pages.csv").write_text("\n".join(pages))
    (folder / "samples.csv").write_text("\n".join(rows))


def test_predict_reads_a_version_1_model_and_chooses_the_cheapest(tree):
    answer = json.loads(predict(tree, "--model", MODEL, "--json").stdout)
    assert len(answer["settings"]) == 32 and answer["target_fps"] == 30
    speed = 539 * 800 / (1024 * 2000)
    expected = math.expm1(1.6 + 2.5 * 0.9 * (0.9 + 0.9 * (2 * (math.log(speed) + 3) / 3 - 1)))
    assert answer["choice"] == {"cluster": "little", "khz": 800000,
                                "fps": pytest.approx(expected, rel=0.01)}
    assert "800   3" in predict(tree, "--model", MODEL).stdout.split("<- the cheapest")[0][-20:]


@pytest.mark.parametrize("target, choice", [("1", ("little", 200000)), ("500", ("big", 2000000))])
def test_targets_beyond_both_ends_stay_among_the_settings(tree, target, choice):
    answer = json.loads(predict(tree, "--model", MODEL, "--min-fps", target, "--json").stdout)
    assert (answer["choice"]["cluster"], answer["choice"]["khz"]) == choice


def test_a_version_1_calibration_gives_way_to_the_setting(tree, private_home):
    (private_home / "state/eoffload").mkdir(parents=True)
    shutil.copy(FIXTURES / "targets-v1.json", private_home / "state/eoffload/fps-targets.json")
    for env, target in [({}, 30), ({"EOFFLOAD_MIN_FPS": 45}, 45)]:
        answer = predict(tree, "--model", MODEL, "--rate", 900, "--json", env=env)
        assert json.loads(answer.stdout)["target_fps"] == target
    answer = predict(tree, "--model", MODEL, "--gesture", "Pinch", "--rate", 100, "--json")
    assert json.loads(answer.stdout)["target_fps"] == 15


def test_a_model_saved_with_decimal_points_reads_the_same(tree, tmp_path):
    (tmp_path / "model").write_text(json.dumps(json.loads(MODEL.read_text(), parse_int=float)))
    saved, clean = (predict(tree, "--model", model, "--rate", 900, "--json").stdout
                    for model in (tmp_path / "model", MODEL))
    assert saved == clean


@pytest.mark.parametrize("old, new, words", [
    ("1x1400", "4x1400", "made for another machine (little:4x1400MHz"),
    ('"version":1', '"version":2', "format version 2"),
    ('"components":1', '"components":77', "damaged"),
    ("[[1.0]]", "[[1e30]]", "damaged"),
    ("}}}", "", "damaged"),
])
def test_an_unfit_model_is_refused(tree, tmp_path, old, new, words):
    (tmp_path / "model").write_text(MODEL.read_text().replace(old, new))
    assert words in predict(tree, "--model", tmp_path / "model", status=1).stderr


@pytest.mark.parametrize("row, words", [
    ("0,200000000,900000,100", "look like Hz"),
    ("0,200,900000,100", "look like MHz"),
    ("0,200000,900,100", "look like volts or millivolts"),
])
def test_operating_points_in_another_unit_are_refused(tree, tmp_path, row, words):
    (tmp_path / "points").write_text(f"cpus,khz,microvolts,dynamic_power_coefficient\n{row}\n")
    assert words in predict(tree, "--model", MODEL, status=1,
                            env={"EOFFLOAD_OPERATING_POINTS": tmp_path / "points"}).stderr


def test_operating_points_must_cover_every_cluster(tree, tmp_path):
    (tmp_path / "points").write_text("".join(tree.points.read_text().splitlines(True)[:5]))
    result = predict(tree, "--model", MODEL, status=1,
                     env={"EOFFLOAD_OPERATING_POINTS": tmp_path / "points"})
    assert "for cluster big" in result.stderr


def test_version_1_samples_train_the_same_model_however_they_were_saved(tree, tmp_path):
    for name in ("pages.csv", "samples.csv"):
        rows = list(csv.reader((FIXTURES / "samples-v1" / name).read_text().splitlines()))
        rows[0] = [word.upper() for word in rows[0]]
        rows[1:] = [[cell if ".html" in cell else cell.replace(".", ",") for cell in row]
                    for row in rows[1:]]
        text = "\r\n".join(["From the lab", *(";".join(row) for row in rows), ""])
        (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    clean = eoffload("fps", "train", FIXTURES / "samples-v1", "--json")
    assert json.loads(clean.stdout)["gestures"] == ["scroll"] and "pinch has fewer" in clean.stderr
    eoffload("fps", "train", tmp_path / "samples.csv", "-o", tmp_path / "model")
    assert (tmp_path / "model").read_text() == Path(json.loads(clean.stdout)["model"]).read_text()
    assert "<- the cheapest that holds 30 FPS" in predict(tree).stdout
    assert "not been trained for pinch" in predict(tree, "--gesture", "pinch", status=1).stderr


@pytest.mark.parametrize("name, old, new, words", [
    ("samples.csv", "scroll,300,1", "swipe,300,1", '"swipe"'),
    ("samples.csv", ",15.0", ",-15.0", "a frame rate"),
    ("samples.csv", "a.html,pinch", "z.html,pinch", "a page in pages.csv"),
    ("samples.csv", ",speed,", ",pace,", "speed"),
    ("pages.csv", "\n1,", "\n2,", "version"),
    ("pages.csv", 'MHz","b', 'GHz","b', "the first row's machine"),
    ("samples.csv", "1400,1", "1400,1.5", "cluster"),
])
def test_bad_samples_are_named_and_leave_the_old_model(tmp_path, name, old, new, words):
    shutil.copytree(FIXTURES / "samples-v1", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_text((tmp_path / name).read_text().replace(old, new))
    (tmp_path / "model").write_text("old")
    result = eoffload("fps", "train", tmp_path, "-o", tmp_path / "model", status=1)
    assert name in result.stderr and words in result.stderr
    assert (tmp_path / "model").read_text() == "old"


@pytest.mark.unsanitized
def test_eval_finds_the_features_that_matter(tmp_path):
    write_samples(tmp_path, 15, 12)
    result = json.loads(eoffload("fps", "eval", tmp_path, "--json").stdout)
    errors = {name: row["all"] for name, row in result["error_percent"].items()}
    assert errors["network"] < 0.6 * errors["network_without_features"]
    assert errors["svr"] < errors["linear"] and errors["repeat"] == 0
    assert [one["name"] for one in result["features"]][2] == "tag.img"
    assert result["samples"]["all"] == 180 and result["error_percent"]["svr"]["pinch"] is None


def test_eval_prints_a_table_and_needs_five_pages(tmp_path):
    assert "5 pages, not 2" in eoffload("fps", "eval", FIXTURES / "samples-v1", status=1).stderr
    write_samples(tmp_path, 5, 5)
    assert "linear regression" in eoffload("fps", "eval", tmp_path).stdout


@pytest.mark.unsanitized
def test_browse_reads_the_sensor_and_keeps_the_report(tmp_path):
    env = {"EOFFLOAD_SYSFS": tmp_path}
    command = ["browse", "--measure", "--json", "--report", tmp_path / "report", "--browser",
               BUILD / "tests/browser/mock-chromium"]
    assert "no power sensor" in eoffload(*command, env=env, status=1).stderr
    write_files(tmp_path / "class/hwmon/hwmon0", {"name": "ina231", "power1_input": 5000000})
    result = json.loads(eoffload(*command, env=env).stdout)
    measured = result.pop("measured")
    assert measured["joules"] == pytest.approx(5 * measured["seconds"], rel=0.01)
    assert result == json.loads((tmp_path / "report").read_text())


@pytest.mark.unsanitized
@pytest.mark.parametrize("script, words", [
    ("true", "is not a supported browser"),
    (": exec /snap/bin/chromium", "is a snap, whose sandbox drops LD_PRELOAD"),
    (": exec flatpak run org.mozilla.firefox", "is a Flatpak"),
    (None, "is a snap"),
])
def test_browse_says_why_a_program_was_not_followed(tmp_path, script, words):
    if script:
        (tmp_path / "surf").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "surf").chmod(0o755)
    else:
        (tmp_path / "surf").symlink_to(shutil.copy("/bin/true", tmp_path / "snap"))
    result = eoffload("browse", "--browser", "surf", env={"PATH": tmp_path})
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_the_browser_section_comes_between_the_general_keys_and_a_browsers_own(tree, private_home):
    config = private_home / "config/eoffload/config.ini"
    config.parent.mkdir(parents=True)
    for text, target in [("min_fps=10\n[browser]\nmin_fps=20\n[firefox]\nmin_fps=5\n", 20),
                         ("[chromium]\nmin_fps=40\n[browser]\nmin_fps=20\n", 40)]:
        config.write_text(text)
        assert json.loads(predict(tree, "--model", MODEL, "--json").stdout)["target_fps"] == target


def test_the_summary_counts_a_stall_without_frames(tmp_path):
    gestures = [{"kind": "scroll", "rate_px_s": 500, "target_fps": 30, "fps": fps,
                 "stalled_s": stall} for fps, stall in [(60, 0), (0, 1.5), (0, 0)]]
    (tmp_path / "report").write_text(
        json.dumps({"version": 1, "library": "browser", "gestures": gestures}))
    assert "30 FPS, 50.0% short of the target, stalled for 1.5 s" in eoffload(
        "report", tmp_path / "report").stdout


@pytest.mark.parametrize("arguments, status, words", [
    (["browse", "--min-fps", "fast"], 2, '"fast"'),
    (["browse", "--browser", "/no/such"], 127, "/no/such"),
    (["browse", "--report", "/no/such/report"], 1, "/no/such/report"),
    (["fps", "collect", "/no/such", "out"], 1, "/no/such"),
    (["fps", "collect", ".", "out"], 1, "no .html file"),
    (["fps", "collect", "--rates", "100,fast", ".", "out"], 2, "100,fast"),
    (["fps", "predict", "--gesture", "wave"], 2, '"wave"'),
    (["fps", "predict", "--model", "/no/such"], 1, "/no/such"),
    (["fps", "train", "."], 1, "pages.csv"),
    (["fps", "calibrate", "--browser", "/no/such"], 1, "/no/such"),
])
def test_wrong_calls_name_their_cause(tmp_path, arguments, status, words):
    assert words in eoffload(*arguments, status=status, cwd=tmp_path).stderr


@pytest.mark.unsanitized
def test_other_programs_are_untouched(tmp_path):
    """RTLD_NEXT must still mean "after the caller", or this finds itself and never returns."""
    (tmp_path / "shim.c").write_text("""
        #define _GNU_SOURCE
        #include <dlfcn.h>
        int getuid(void) { return 7 + ((int (*)(void))dlsym(RTLD_NEXT, "getuid"))(); }""")
    run("cc", "-shared", "-fPIC", "-O0", "-o", tmp_path / "shim.so", tmp_path / "shim.c")
    env = {"LD_PRELOAD": f"{BUILD}/libeoffload-browser.so:{tmp_path}/shim.so",
           "EOFFLOAD_REPORT": tmp_path / "report"}
    result = run("id", "-ru", env=env)
    assert (int(result.stdout), result.stderr) == (int(run("id", "-ru").stdout) + 7, "")
    assert not (tmp_path / "report").exists()


def test_a_column_of_notes_is_no_feature_and_is_never_dropped(tree, tmp_path):
    def train(folder):
        eoffload("fps", "train", folder, "-o", tmp_path / "model")
        return (tmp_path / "model").read_text()

    saved = shutil.copytree(FIXTURES / "samples-v1", tmp_path / "samples")
    header, first, second = (saved / "pages.csv").read_text().splitlines()
    text = f"{header},Remarks\n{first},checked\n{second},\n"
    (saved / "pages.csv").write_text(text)
    assert train(saved) == train(FIXTURES / "samples-v1")
    (tmp_path / "new.html").touch()
    result = eoffload("fps", "collect", tmp_path, saved, env=tree.environment(), status=1)
    assert "columns of your own" in result.stderr and (saved / "pages.csv").read_text() == text
