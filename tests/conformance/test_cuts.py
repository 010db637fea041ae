"""The link is cut at seeded bytes of random sequences, whose results must stay exact.

`make faults` tries 10,000 points with local devices and 2,000 with server devices.
"""

import random
import threading

import pytest

from bench.link import Link
from tests.conformance.programs import SERVER_DEVICES, run_sequences
from tests.drivers.drivers import DRIVERS
from tests.drivers.pairs import pair, serve
from tests.harness import SANITIZE

pytestmark = pytest.mark.threaded
QUICK = 3 if SANITIZE else 6
GROUP = 100
# More quick losses than this, and a client leaves the server alone for a while.
CUTS_IN_A_RUN = 4


def groups(client, driver, points):
    """A sample, and then `points` in all."""
    marks = pair(client, driver).marks
    return [pytest.param(client, driver, seed, GROUP if seed else QUICK,
                         marks=[*marks, pytest.mark.slow] if seed else marks)
            for seed in range(1 + points // GROUP)]


def cut_again_and_again(link, points, ended):
    """Each point counts from the cut before it."""
    for direction, after in points:
        faults = link.counts().faults
        link.cut(after, direction)
        while link.counts().faults == faults:
            if ended.wait(0.002):
                return


def cut_runs(folder, client, driver, seed, points, settings):
    """Returns the runs in which that many cuts struck."""
    options = ["--plain"] if "intel" in (client, driver) else []
    chance, runs = random.Random(seed), []
    with serve(folder / "server", driver) as rpcd, Link(rpcd.port) as link:
        changes = rpcd.env, DRIVERS[client], {"EOFFLOAD_SERVERS": link.address}, settings
        run_sequences(folder, seed * 1000, 2, *changes, options=options)
        whole = link.counts()
        while (left := points - link.counts().faults) > 0:
            assert len(runs) < 2 * points, "too few cuts strike"
            directions = chance.choices(["up", "down"], k=min(left, CUTS_IN_A_RUN))
            cuts = [(each, chance.randrange(getattr(whole, f"bytes_{each}") // 2))
                    for each in directions]
            print("cutting", cuts)
            ended = threading.Event()
            cutter = threading.Thread(target=cut_again_and_again, args=(link, cuts, ended))
            cutter.start()
            try:
                runs.append(run_sequences(folder, seed * 1000 + len(runs), 6, *changes,
                                          options=options))
            finally:
                ended.set()
                cutter.join()
            link.mend()
    failovers = sum(run.report["failovers"] for run in runs)
    print(f"{points} cuts in {len(runs)} runs, {failovers} with work on the server")
    assert failovers > 0 or points == QUICK  # a cut during the greeting loses no work
    assert sum(run.report["replay_contradictions"] for run in runs) == 0
    return runs


@pytest.mark.parametrize("client, driver, seed, points", [
    *groups("pocl", "pocl", 9000), *groups("pocl", "intel", 500), *groups("intel", "pocl", 500)])
def test_with_local_devices(tmp_path, client, driver, seed, points):
    settings = {"EOFFLOAD_JOURNAL_BYTES": "64K"} if seed % 3 == 2 else {}
    cut_runs(tmp_path, client, driver, seed, points, settings)


@pytest.mark.parametrize("client, driver, seed, points", [
    *groups("none", "pocl", 1600), *groups("none", "intel", 400)])
def test_with_server_devices(tmp_path, client, driver, seed, points):
    runs = cut_runs(tmp_path, client, driver, seed, points, SERVER_DEVICES)
    assert sum(run.report["kernels_local"] for run in runs) == 0
