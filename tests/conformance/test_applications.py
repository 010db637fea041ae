"""A selection of `make conformance`. Piglit and OpenCV are in `make test-drivers`."""

import dataclasses

import pytest

from tests.conformance.cases import SUITES
from tests.conformance.comparison import compare, passes, run_natively, start_server
from tests.drivers.pairs import pair

pytestmark = pytest.mark.unsanitized
SAME_DRIVER = ["clinfo raw", "clblast xaxpy", "ffmpeg transpose", "pyopencl basics"]
WITH_INTEL = ["clblast xaxpy", "ffmpeg sobel", "opencv geometry", "piglit-api cl-api-create-buffer",
              "piglit-api cl-api-enqueue-copy-buffer-rect", "piglit-api cl-api-enqueue-fill-buffer",
              "piglit-api cl-api-get-event-info", "piglit-execute image-read-2d.cl"]
SELECTION = {
    ("pocl", "pocl"): SAME_DRIVER, ("none", "pocl"): SAME_DRIVER,
    ("pocl", "rusticl"): ["pyopencl basics"], ("rusticl", "pocl"): ["ffmpeg transpose"],
    ("pocl", "intel"): WITH_INTEL, ("intel", "pocl"): WITH_INTEL,
}
# rusticl has no doubles, and PoCL 3.1 no halves.
LACKING = {("pocl", "rusticl"): {"arithmetic", "build_refused"},
           ("intel", "pocl"): {"build_refused"}}


def find_case(words):
    suite, name = words.split()
    return next(case for case in SUITES[suite]() if case.name == name)


@pytest.mark.parametrize("client, driver, words", [
    pair(*drivers, words) for drivers, selection in SELECTION.items() for words in selection])
def test_output_is_native(tmp_path, client, driver, words):
    case = find_case(words)
    natives = [run_natively(case, each) for each in {client, driver} - {"none"}]
    assert all(passes(case, native) for native in natives)
    with start_server(tmp_path, driver) as server:
        outcome = compare(case, client, server, natives)
    assert outcome.fault == ""
    assert outcome.kernels_remote > 0 or not case.launches
    assert set(outcome.kernels_local) <= LACKING.get((client, driver), set())


def test_a_run_that_stays_local_is_a_fault(tmp_path):
    case = find_case("ffmpeg transpose")
    held_back = dataclasses.replace(case, command=("env", "EOFFLOAD_POLICY=local", *case.command))
    with start_server(tmp_path, "pocl") as server:
        outcome = compare(held_back, "pocl", server, [run_natively(case, "pocl")])
    assert "no kernel ran on the server" in outcome.fault
