"""A quick selection of `make conformance`. Piglit and OpenCV are large, so they may be absent."""

import dataclasses
import importlib.util
import shutil

import pytest

from tests.conformance.cases import SUITES
from tests.conformance.comparison import compare, start_server

pytestmark = pytest.mark.unsanitized
SELECTION = {
    "clinfo": ["raw"],
    "clblast": ["xaxpy"],
    "ffmpeg": ["transpose"],
    "pyopencl": ["basics"],
    "opencv": ["geometry"],
    "piglit-api": ["cl-api-create-buffer", "cl-api-enqueue-copy-buffer-rect",
                   "cl-api-enqueue-map-buffer", "cl-api-get-event-info", "cl-api-set-kernel-arg"],
    "piglit-execute": ["image-read-2d.cl"],
}


def find_case(suite, name):
    if (suite.startswith("piglit") and not shutil.which("piglit")
            or suite == "opencv" and not importlib.util.find_spec("cv2")):
        pytest.skip("not installed; `make conformance` installs it")
    return next(case for case in SUITES[suite]() if case.name == name)


@pytest.mark.parametrize("suite, name",
                         [(suite, name) for suite, names in SELECTION.items() for name in names])
def test_output_is_native(tmp_path, suite, name):
    case = find_case(suite, name)
    with start_server(tmp_path) as server:
        outcome = compare(case, server)
    assert outcome.passes_natively
    assert outcome.faults == {}
    assert outcome.kernels_local == 0


def test_a_run_that_stays_local_is_a_fault(tmp_path):
    case = find_case("ffmpeg", "transpose")
    command = "env", "EOFFLOAD_POLICY=local", *case.command
    with start_server(tmp_path) as server:
        outcome = compare(dataclasses.replace(case, command=command), server)
    assert "no kernel ran on the server" in outcome.faults["local"]
