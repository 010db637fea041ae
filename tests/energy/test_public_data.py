"""The models on GreenMiner's measurements."""

import pytest

from tests.energy.support import energy, energy_json
from tests.harness import SANITIZE, public_data


@pytest.fixture
def tables():
    return [public_data("energy/greenoracle.csv"), public_data("energy/greenscaler.csv")]


@pytest.mark.skipif(bool(SANITIZE), reason="takes minutes under a sanitizer")
def test_accuracy_on_unseen_apps(tables):
    result = energy_json("eval", "--experiment=unseen-app", *tables, timeout=280)["unseen_app"]
    oracle = result["by_file"][0]
    assert oracle["apps"] == 24
    assert oracle["model"]["mean_error"] <= 0.08
    assert oracle["model"]["direction"] >= 0.93
    assert 0.85 <= result["in_range"] <= 0.95


@pytest.mark.parametrize("name, flags", [("phone", []), ("paper", ["--paper"])])
def test_built_in_models_are_what_training_gives(tables, name, flags, tmp_path):
    assert energy("train", *tables, *flags, "-o", tmp_path / "model").stderr == ""
    built_in, trained = ([row["joules"] for row in energy_json("predict", "-m", model, tables[1])]
                         for model in (name, tmp_path / "model"))
    assert built_in == pytest.approx(trained, rel=1e-4)
