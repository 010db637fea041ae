"""Keeps the fuzz targets working between runs of `make fuzz`."""

import pytest

from tests.harness import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/fuzz/fuzz_*.c")))
def test_target_survives_seeded_inputs(name, tmp_path):
    assert run(BUILD / "tests/fuzz" / name, cwd=tmp_path, text=False).stdout.endswith(b"survived\n")
