"""Random command sequences give the bytes that a plain model does. `make faults` runs more."""

import json

import pytest

from bench.link import Link
from tests.conformance.programs import PROGRAMS, SERVER_DEVICES, run_sequences
from tests.drivers.drivers import DRIVERS
from tests.drivers.pairs import pair, serve
from tests.harness import SANITIZE, run
from tests.offload.server import server  # noqa: F401

pytestmark = pytest.mark.threaded
COUNT = 5 if SANITIZE else 20
SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(100, 1100, 20))]


@pytest.mark.unsanitized
def test_the_model_agrees_with_the_driver_and_notices_a_wrong_kernel():
    run(PROGRAMS / "sequences", 1, COUNT, 150)
    wrong = {"POCL_EXTRA_BUILD_FLAGS": "-Dget_global_id=get_local_id"}
    assert ", not " in run(PROGRAMS / "sequences", 1, COUNT, 150, env=wrong, status=1).stderr


def check_sequences(folder, seed, *changes, count=COUNT, options=()):
    """Returns how many launches ran here and there."""
    result = run_sequences(folder, seed, count, *changes, options=options)
    assert [line for line in result.stderr.splitlines() if not line.startswith("MESA:")] == []
    assert result.report["failovers"] == 0
    counts = result.report["kernels_local"], result.report["kernels_remote"]
    assert sum(counts) == json.loads(result.stdout)["launches"]
    return counts


@pytest.mark.parametrize("seed", SEEDS)
def test_random_placement(server, tmp_path, seed):  # noqa: F811
    policy = {"EOFFLOAD_POLICY": f"random:{seed}"}
    here, there = check_sequences(tmp_path, seed, server.env, policy)
    assert here > 0 and there > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_remote_policy(server, tmp_path, seed):  # noqa: F811
    here, there = check_sequences(tmp_path, seed + 10000, server.env)
    assert there > 2 * here  # launches behind a user event stay here


@pytest.mark.parametrize("seed", SEEDS)
def test_a_small_journal(server, tmp_path, seed):  # noqa: F811
    bound = {"EOFFLOAD_JOURNAL_BYTES": "16K"}
    _, there = check_sequences(tmp_path, seed + 20000, server.env, bound)
    assert there > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_server_devices(server, tmp_path, seed):  # noqa: F811
    here, _ = check_sequences(tmp_path, seed + 30000, server.env, SERVER_DEVICES)
    assert here == 0


@pytest.mark.parametrize("seed", SEEDS[:11])
@pytest.mark.parametrize("devices", ["local", "server"])
def test_a_slow_link(server, tmp_path, seed, devices):  # noqa: F811
    """Only such a link gets compression, and writes that leave out unchanged blocks."""
    with Link(server.port) as link:
        link.shape(0, 40)
        settings = {"EOFFLOAD_SERVERS": link.address, "EOFFLOAD_DEVICES": devices}
        _, there = check_sequences(tmp_path, seed + 30000, server.env, settings, count=COUNT // 2)
    assert there > 0


def check_two_drivers(folder, seed, client, driver, option):
    policy = {"EOFFLOAD_POLICY": f"random:{seed}"}
    with serve(folder / "server", driver) as running:
        here, there = check_sequences(folder, seed + 40000, running.env, DRIVERS[client], policy,
                                      options=[option])
    assert there > 0 and (here > 0 or client == "none")


@pytest.mark.parametrize("client, driver", [pair("pocl", "rusticl"), pair("rusticl", "pocl")])
def test_between_debians_drivers(tmp_path, client, driver):
    """Only these seeds, as Debian 12's rusticl gets about one in thirty wrong natively."""
    check_two_drivers(tmp_path, 1, client, driver, "--buffers")


@pytest.mark.parametrize("seed", SEEDS[:11])
@pytest.mark.parametrize("client, driver", [
    pair("pocl", "intel"), pair("intel", "pocl"), pair("none", "intel")])
def test_with_intels_driver(tmp_path, seed, client, driver):
    check_two_drivers(tmp_path, seed, client, driver, "--plain")
