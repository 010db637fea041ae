"""Runs each cmocka program. One that includes a thread header also runs under ThreadSanitizer."""

import re

import pytest

from tests.harness import BUILD, ROOT, run


def programs():
    for source in sorted(ROOT.glob("tests/**/test_*.c")):
        threaded = re.search(r"#include .*thread\.h", source.read_text())
        name = str(source.relative_to(ROOT).with_suffix(""))
        yield pytest.param(name, marks=[pytest.mark.threaded] if threaded else [])


@pytest.mark.parametrize("program", programs())
def test_unit(program, tmp_path):
    result = run(BUILD / program, cwd=tmp_path, env={"EOFFLOAD_TEST_ROOT": ROOT})
    assert "[  PASSED  ]" in result.stderr
