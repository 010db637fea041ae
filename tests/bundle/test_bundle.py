"""The bundle works away from the clone. `make test-bundle` runs all of it."""

import pytest

from tests.harness import BUILD, POCL, ROOT, run

pytestmark = pytest.mark.unsanitized


def test_it_runs_from_another_folder_and_writes_one_report(tmp_path):
    run("make", "-C", ROOT, "bundle-folder", f"BUILD={BUILD.relative_to(ROOT)}",
        f"BUNDLE={tmp_path}/made", env={"MAKEFLAGS": None}, timeout=280)
    bundle = (tmp_path / "made").rename(tmp_path / "moved")
    report = tmp_path / "eoffload-report.txt"
    options = {"cwd": tmp_path, "env": POCL}

    run(bundle / "run", "--device", "absent", status=1, **options)
    assert 'No OpenCL driver offers a device called "absent"' in report.read_text()

    run(bundle / "run", "server", "--device", "portable", timeout=240, **options)
    assert "the test kernel is right" in report.read_text()
    assert report.read_text().endswith("server: done\n")
    assert f"{bundle}/build/../lib/libavahi-client" in run("ldd", bundle / "build/eoffload").stdout
