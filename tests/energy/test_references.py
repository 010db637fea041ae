"""The solvers against scikit-learn and SciPy, on noisy and nearly collinear data."""

import numpy
import pytest

from tests.energy.support import energy_json, make_rows, write_table

COLUMNS = ["read", "write", "futex", "ioctl", "cpu_seconds"]
ROWS = [{**row, "ioctl": row["read"] + i % 7 * 60} for i, row in enumerate(make_rows(noise=0.2))]
IDLE_WATTS, PENALTY, EPSILON = 0.5, 0.01, 2.0

# The problem as docs/energy-method.md states it for --plain.
JOULES = numpy.array([row["joules"] for row in ROWS])
IDLE_JOULES = IDLE_WATTS * numpy.array([row["duration_s"] for row in ROWS])
AMOUNTS = numpy.array([[row[name] for name in COLUMNS] for row in ROWS])
MATRIX = AMOUNTS / numpy.sqrt((AMOUNTS**2).mean(axis=0))
TARGETS = (JOULES - IDLE_JOULES) / JOULES.mean()


def assert_agrees(folder, reference, *flags):
    table = write_table(folder / "table.csv", ROWS)
    energy_json("train", table, "-o", folder / "model", "--plain", "--idle-watts", IDLE_WATTS,
                "--penalty", PENALTY, *flags)
    ours = [row["joules"] for row in energy_json("predict", "-m", folder / "model", table)]
    assert ours == pytest.approx(reference * JOULES.mean() + IDLE_JOULES, rel=1e-5)


@pytest.mark.parametrize("intercept", [False, True])
def test_ridge(intercept, tmp_path):
    from sklearn.linear_model import Ridge
    ridge = Ridge(alpha=PENALTY * len(ROWS), fit_intercept=intercept).fit(MATRIX, TARGETS)
    assert_agrees(tmp_path, ridge.predict(MATRIX), "--method=ridge",
                  "--intercept" if intercept else "--no-intercept")


@pytest.mark.parametrize("intercept", [False, True])
def test_svr(intercept, tmp_path):
    from sklearn.svm import SVR, LinearSVR
    settings = {"C": 1 / (2 * PENALTY * len(ROWS)), "epsilon": EPSILON / JOULES.mean(), "tol": 1e-9}
    svr = (SVR(kernel="linear", **settings) if intercept else
           LinearSVR(fit_intercept=False, dual=True, max_iter=10**6, random_state=1, **settings))
    assert_agrees(tmp_path, svr.fit(MATRIX, TARGETS).predict(MATRIX), "--method=svr", "--epsilon",
                  EPSILON, "--intercept" if intercept else "--no-intercept")


def test_nnls(tmp_path):
    from scipy.optimize import nnls
    # Idle power that is set too high drives some prices to their bound.
    targets = (JOULES - 2.2 * IDLE_JOULES) / JOULES.mean()
    prices, _ = nnls(numpy.vstack([MATRIX, numpy.sqrt(PENALTY * len(ROWS)) * numpy.eye(5)]),
                     numpy.append(targets, numpy.zeros(5)))
    assert min(prices) == 0 < max(prices)
    assert_agrees(tmp_path, MATRIX @ prices + 1.2 * IDLE_JOULES / JOULES.mean(), "--method=nnls",
                  "--idle-watts", 2.2 * IDLE_WATTS)
