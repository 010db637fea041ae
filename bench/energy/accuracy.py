"""The models on GreenMiner's measurements, and the paper's tables II and IV made again."""

import csv
import os
from pathlib import Path
from statistics import mean

from bench.energy.command import energy
from bench.verdict import verdict

Row = dict[str, str]

# The paper's apps that the data has, with the idle power that it gives for each.
PAPER_APPS = {"firefox": 0.9, "calculator": 0.7, "bomber": 1.3, "blockinger": 0.9}
PAPER = ["--paper", "--clock-calls"]
METHODS = ("ridge", "svr")


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: str, rows: list[Row], without: str = "") -> str:
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, [name for name in rows[0] if name != without],
                                extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    return path


def unseen_apps(tables: list[Path], scratch: str) -> bool:
    paths = [str(table) for table in tables]
    own_usage = [write_rows(f"{scratch}/{path.name}", read_rows(path), "cntx") for path in tables]
    ways = {"default": paths, "without context switches": own_usage,
            "--calls-only": ["--calls-only", *paths], "--method nnls": ["--method=nnls", *paths],
            "--paper": ["--paper", *paths]}
    results = {name: energy("eval", "--experiment=unseen-app", *arguments)["unseen_app"]["by_file"]
               for name, arguments in ways.items()}
    scores = {name: [file["model"] for file in files] for name, files in results.items()}
    for baseline in ("duration_only", "app_mean", "paper_noise"):
        scores[baseline] = [file[baseline] for file in results["default"]]
    print("Unseen apps: mean error on GreenOracle, on GreenScaler, and direction")
    for name, (oracle, scaler) in scores.items():
        direction = f"{oracle['direction']:8.1%}" if oracle["direction"] else ""
        print(f"  {name:26} {oracle['mean_error']:6.1%} {scaler['mean_error']:6.1%} {direction}")
    default, oracle = scores["default"][0], results["default"][0]
    print(f"  {oracle['pairs']} pairs; {oracle['in_range']:.0%} and "
          f"{results['default'][1]['in_range']:.0%} inside the stated range")
    return all([verdict("mean error at most 8%", default["mean_error"] <= 0.08),
                verdict("direction right at least 93% of the time", default["direction"] >= 0.93)])


def table_two(rows: list[Row], scratch: str) -> None:
    path = write_rows(f"{scratch}/apps.csv", rows, "idle_watts")
    results = [energy("eval", *PAPER, "--method", name, "--intercept", path) for name in METHODS]
    print("Table II, MSE: ridge, SVR, the paper's noise, the app's mean")
    lines = [*zip(*(result["same_app"]["by_app"] for result in results)),
             [result["same_apps"] for result in results]]
    for ridge, svr in lines:
        print(f"  {ridge['name']:11} {ridge['model']['mse']:8.2f} {svr['model']['mse']:8.2f} "
              f"{svr['paper_noise']['mse']:8.2f} {svr['app_mean']['mse']:8.2f}")


def table_four(rows: list[Row], scratch: str) -> None:
    print("Table IV, MSE with idle power 0.7, 0.8, 0.9, 1.0 W and the app's own; then the same "
          "from idle power alone")
    model = f"{scratch}/model"
    for app, own_watts in PAPER_APPS.items():
        tested = [row for row in rows if row["app"] == app]
        test = write_rows(f"{scratch}/test.csv", tested)
        others = write_rows(f"{scratch}/others.csv", [row for row in rows if row["app"] != app])
        for method in METHODS:
            energy("train", *PAPER, "--method", method, others, "-o", model)
            errors = [
                mean((guess["joules"] - float(row["joules"])) ** 2 for guess, row
                     in zip(energy("predict", "-m", model, f"--idle-watts={watts}", test), tested))
                for watts in (0.7, 0.8, 0.9, 1.0, own_watts)
            ]
            errors.append(mean((own_watts * float(row["duration_s"]) - float(row["joules"])) ** 2
                               for row in tested))
            print(f"  {app:11} {method:6}" + "".join(f"{error:10.1f}" for error in errors))


def main(scratch: str) -> bool:
    folder = Path(os.environ.get("ENERGY_DATA", "."))
    tables = [folder / "greenoracle.csv", folder / "greenscaler.csv"]
    if not all(table.exists() for table in tables):
        return verdict(f"the tables are not in {folder}; set ENERGY_DATA", False)
    rows = [{**row, "idle_watts": str(PAPER_APPS[row["app"]])} for row in read_rows(tables[0])
            if row["app"] in PAPER_APPS]
    table_two(rows, scratch)
    table_four(rows, scratch)
    return unseen_apps(tables, scratch)
