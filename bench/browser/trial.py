"""Runs the gestures of one page under every policy, on the stand-in board."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.browser.board import (CLUSTERS, TOP_SHARE, Board, Governor, cpu_seconds,
                                 descendants, process_type)
from bench.browser.chromium import Chromium, wait_for
from bench.browser.display import X11, stroke
from bench.browser.governors import Fixed, Interactive, Ondemand

TARGET_FPS = 30
SECONDS = 1.5
REPEATS = 2
ORACLE_TRIES = 6
SETTINGS = sorted(CLUSTERS["little"] + CLUSTERS["big"], key=lambda setting: setting.watts)

# The other processes are not slowed, so every policy pays the big cluster's lowest price for them.
OTHER_WATTS = CLUSTERS["big"][0].watts / (CLUSTERS["big"][0].speed * TOP_SHARE)

Result = dict[str, Any]


@dataclass
class Trial:
    board: Board
    display: X11
    products: Path
    model: Path
    page: Path
    rates: dict[str, int]

    def open(self, policy: str, model: str) -> Chromium:
        self.board.governor = None
        browser = Chromium(self.products, self.display, [self.page.resolve().as_uri()], {
            **self.board.tree.environment(), "EOFFLOAD_BROWSER_POLICY": policy,
            "EOFFLOAD_FPS_MODEL": model, "EOFFLOAD_MIN_FPS": str(TARGET_FPS),
            "EOFFLOAD_LOG": "info"})
        time.sleep(1.5)
        wait_for(lambda: self.is_ready(browser, model != "none"), f"{self.page} to settle")
        return browser

    def is_ready(self, browser: Chromium, needs_features: bool) -> bool:
        before = self.cpu_seconds(browser)
        time.sleep(0.3)
        idle = self.cpu_seconds(browser) - before < 0.06 and bool(self.board.renderers)
        return idle and (not needs_features or any("features" in m for m in browser.messages()))

    @staticmethod
    def helpers(browser: Chromium) -> dict[int, str]:
        return {pid: process_type(pid)
                for pid in [browser.process.pid, *descendants(browser.process.pid)]}

    def cpu_seconds(self, browser: Chromium, leave_out: str = "zygote") -> float:
        return sum(cpu_seconds(pid) or 0 for pid, kind in self.helpers(browser).items()
                   if kind != leave_out)

    def separate(self, browser: Chromium) -> None:
        """Gives the renderers a host CPU of their own, as a lease does."""
        for pid, kind in self.helpers(browser).items():
            cpu = self.board.tree.cpus["big" if kind == "renderer" else "little"]
            for thread in Path(f"/proc/{pid}/task").glob("*"):
                try:
                    os.sched_setaffinity(int(thread.name), {cpu})
                except ProcessLookupError:
                    pass

    def measure(self, browser: Chromium, policy: str, kind: str, governor: Governor,
                hertz: int = 120) -> Result:
        self.board.governor = governor
        time.sleep(0.1)
        others = self.cpu_seconds(browser, leave_out="renderer")
        joules = self.board.joules
        stroke(self.display, kind, self.rates[kind], SECONDS, hertz)
        joules = self.board.joules - joules
        others = self.cpu_seconds(browser, leave_out="renderer") - others
        self.board.governor = None
        gesture = max(browser.await_gestures(), key=lambda one: one["seconds"])
        return {**gesture, "page": self.page.stem, "policy": policy, "joules": joules,
                "other_joules": others * OTHER_WATTS,
                "violation": max(0, 1 - gesture["fps"] / TARGET_FPS)}

    def find_oracle(self, browser: Chromium, kind: str) -> Result:
        """
        As in the paper, the cheapest of the measured fixed settings that held the target. Only the
        ones near it are tried. The oracle keeps its lucky runs, so noise counts against the others.
        """
        untried = SETTINGS[:-1]
        setting = CLUSTERS["little"][5]
        best: Result = {}
        for _ in range(ORACLE_TRIES):
            result = self.measure(browser, "oracle", kind, Fixed(setting))
            untried.remove(setting)
            if result["fps"] >= TARGET_FPS:
                best = {**result, "cluster": setting.cluster, "khz": setting.mhz * 1000}
                untried = [one for one in untried if one.watts < setting.watts]
            if not untried:
                break
            wanted = setting.speed * TARGET_FPS / max(result["fps"], 1)
            setting = next((one for one in untried if one.speed >= wanted), untried[-1])
        return best or self.measure(browser, "oracle", kind, Fixed(SETTINGS[-1]))

    def run_others(self) -> list[Result]:
        results = []
        with self.open("observe", "none") as browser:
            self.separate(browser)
            for kind in self.rates:
                for _ in range(REPEATS):
                    results += [
                        self.measure(browser, "interactive", kind, Interactive()),
                        self.measure(browser, "ondemand", kind, Ondemand()),
                        self.measure(browser, "event dropping", kind, Interactive(), TARGET_FPS),
                    ]
                results.append(self.find_oracle(browser, kind))
        return results

    def run(self) -> list[Result]:
        results = []
        for name, policy, model in [("eoffload", "auto", str(self.model)),
                                    ("eoffload, no model", "auto", "none"),
                                    ("paper's open loop", "paper", str(self.model))]:
            with self.open(policy, model) as browser:
                results += [self.measure(browser, name, kind, Interactive())
                            for kind in self.rates for _ in range(REPEATS)]
        return results + self.run_others()
