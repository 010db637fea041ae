"""The link is cut at a seeded byte of a random sequence. `make faults` tries 1,000 points."""

import random

import pytest

from bench.link import Link
from tests.conformance.programs import OPENCL_ERROR, SERVER_DEVICES, run_sequences
from tests.harness import SANITIZE
from tests.offload.server import server  # noqa: F401

pytestmark = pytest.mark.threaded
QUICK = 2 if SANITIZE else 4


def groups(count):
    """A sample, and then `count` sequences with 20 points each."""
    return [(0, QUICK),
            *(pytest.param(seed, 20, marks=pytest.mark.slow) for seed in range(1, count + 1))]


def cut_runs(rpcd, folder, seed, points, settings, status):
    """Yields a run for each of `points` different cuts, all of which struck."""
    with Link(rpcd.port) as link:
        changes = rpcd.env, {"EOFFLOAD_SERVERS": link.address}, settings
        run_sequences(folder, seed, 1, *changes)
        whole = link.counts()
        chance, struck = random.Random(seed), set()
        for _ in range(10 * points):
            direction = ("up", "down")[len(struck) % 2]
            point = direction, chance.randrange(getattr(whole, f"bytes_{direction}"))
            if point in struck:
                continue
            faults = link.counts().faults
            link.cut(point[1], direction)
            print("cutting", *point)
            result = run_sequences(folder, seed, 1, *changes, status=status)
            link.mend()
            # Timing moves the ends of batches, so a run can be shorter than the first.
            if link.counts().faults > faults:
                struck.add(point)
                yield result
            if len(struck) == points:
                return
    pytest.fail(f"only {len(struck)} cuts struck")


@pytest.mark.parametrize("seed, points", groups(50))
def test_results_stay_exact(server, tmp_path, seed, points):  # noqa: F811
    settings = {"EOFFLOAD_JOURNAL_BYTES": "64K"} if seed % 3 == 2 else {}
    runs = list(cut_runs(server, tmp_path, seed, points, settings, status=0))
    if points > QUICK:  # a cut during the greeting or the build loses no work
        assert sum(run.report["failovers"] for run in runs) > 0
    assert not [run.stderr for run in runs if "other results" in run.stderr]


@pytest.mark.parametrize("seed, points", groups(5))
def test_server_devices_give_errors_never_wrong_bytes(server, tmp_path, seed, points):  # noqa: F811
    runs = list(cut_runs(server, tmp_path, seed, points, SERVER_DEVICES, status=None))
    assert not [run.stderr for run in runs if run.returncode not in (0, OPENCL_ERROR)]
    if points > QUICK:  # a cut during the greeting is mended by connecting again
        assert OPENCL_ERROR in [run.returncode for run in runs]
