"""Runs the gestures of one page under every policy, on the stand-in board."""

import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from bench.browser.board import CLUSTERS, TOP_SHARE, Board, Governor, Setting
from bench.browser.browsers import Browser, wait_for
from bench.browser.display import HEIGHT, WIDTH, X11, stroke
from bench.browser.governors import Fixed, Interactive, Ondemand
from bench.browser.processes import descendants, drawers, process_type, threads

OURS = "eoffload"
TARGET_FPS = 30
SECONDS = 1.5
REPEATS = 2
ORACLE_TRIES = 6
FEWEST_FRAMES = 12
SETTINGS = sorted(CLUSTERS["little"] + CLUSTERS["big"], key=lambda setting: setting.watts)

# The other processes are not slowed, so every policy pays the big cluster's lowest price for them.
OTHER_WATTS = CLUSTERS["big"][0].watts / (CLUSTERS["big"][0].speed * TOP_SHARE)

Result = dict[str, Any]


@dataclass
class Trial:
    board: Board
    display: X11
    products: Path
    family: type[Browser]
    page: Path
    rates: dict[str, int]

    @contextlib.contextmanager
    def open(self, **settings: str) -> Iterator[Browser]:
        environment = {**self.board.tree.environment(), **settings}
        with self.family(self.products, self.display, [self.page.resolve().as_uri()],
                         environment) as browser:
            browser.settle()
            yield browser
            browser.quit()

    def others_cpu_seconds(self, browser: Browser) -> float:
        return browser.cpu_seconds() - sum(one.cpu_seconds() or 0
                                           for one in drawers(browser.process.pid))

    def separate(self, browser: Browser) -> None:
        """Gives the drawers a host CPU of their own, as a lease does."""
        root = browser.process.pid
        drawing = {thread for drawer in drawers(root) for thread in drawer.threads()}
        for pid in [root, *descendants(root)]:
            for thread in threads(pid) if process_type(pid) not in ("zygote", "forkserver") else []:
                with contextlib.suppress(ProcessLookupError):
                    os.sched_setaffinity(
                        thread, {self.board.tree.cpus["big" if thread in drawing else "little"]})

    def measure(self, browser: Browser, policy: str, kind: str, governor: Governor,
                hertz: int = 120) -> Result:
        try:
            return self.measure_once(browser, policy, kind, governor, hertz)
        except TimeoutError:
            print(f"no {kind} was reported under {policy}; playing it again", flush=True)
            return self.measure_once(browser, policy, kind, governor, hertz)

    def measure_once(self, browser: Browser, policy: str, kind: str, governor: Governor,
                     hertz: int) -> Result:
        self.board.adopt(browser.process.pid)
        self.board.governor = governor
        time.sleep(0.1)
        others = self.others_cpu_seconds(browser)
        joules = self.board.account()
        stroke(self.display, kind, self.rates[kind], SECONDS, hertz)
        joules = self.board.account() - joules
        others = self.others_cpu_seconds(browser) - others
        self.board.governor = None
        gesture = max(browser.await_gestures(), key=lambda one: one["seconds"])
        return {**gesture, "browser": self.family.program, "page": self.page.stem, "policy": policy,
                "joules": joules, "other_joules": others * OTHER_WATTS,
                "violation": max(0, 1 - gesture["fps"] / TARGET_FPS)}

    def measure_fixed(self, browser: Browser, kind: str, setting: Setting) -> Result:
        """Each scroll leaves the page a little further on, where the next may begin on a scroll
        bar within it, and move nothing."""
        result = self.measure(browser, "oracle", kind, Fixed(setting))
        if kind == "scroll" and result["frames"] < FEWEST_FRAMES:
            self.display.point_at((WIDTH / 2, HEIGHT / 2))
            self.display.wheel(1)
            time.sleep(1)
            browser.new_gestures()
            result = self.measure(browser, "oracle", kind, Fixed(setting))
        return result

    def find_oracle(self, browser: Browser, kind: str) -> Result:
        """
        As in the paper, the cheapest of the measured fixed settings that held the target. Only the
        ones near it are tried. The oracle keeps its lucky runs, so noise counts against the others.
        """
        untried = SETTINGS[:-1]
        setting = CLUSTERS["little"][5]
        best: Result = {}
        for _ in range(ORACLE_TRIES):
            result = self.measure_fixed(browser, kind, setting)
            untried.remove(setting)
            if result["fps"] >= TARGET_FPS:
                best = {**result, "cluster": setting.cluster, "khz": setting.mhz * 1000}
                untried = [one for one in untried if one.watts < setting.watts]
            if not untried:
                break
            wanted = setting.speed * TARGET_FPS / max(result["fps"], 1)
            setting = next((one for one in untried if one.speed >= wanted), untried[-1])
        return best or self.measure_fixed(browser, kind, SETTINGS[-1])

    def run_others(self) -> list[Result]:
        results = []
        with self.open(EOFFLOAD_BROWSER_POLICY="observe") as browser:
            self.separate(browser)
            for kind in self.rates:
                results += [
                    self.measure(browser, "interactive", kind, Interactive()),
                    self.measure(browser, "ondemand", kind, Ondemand()),
                    self.measure(browser, "event dropping", kind, Interactive(), TARGET_FPS),
                    self.find_oracle(browser, kind),
                ]
        return results

    def play(self, browser: Browser, name: str) -> list[Result]:
        return [self.measure(browser, name, kind, Interactive())
                for kind in self.rates for _ in range(REPEATS)]

    def run_self_taught(self, state: Path) -> list[Result]:
        """Under default settings. Only `state` lasts from one page's browser to the next."""
        with self.open(XDG_STATE_HOME=str(state)) as browser:
            return self.play(browser, OURS)

    def run_trained(self, model: Path) -> list[Result]:
        results = []
        for name, policy in [("eoffload, trained", "auto"), ("paper's open loop", "paper")]:
            with self.open(EOFFLOAD_BROWSER_POLICY=policy, EOFFLOAD_FPS_MODEL=str(model),
                           EOFFLOAD_LOG="info") as browser:
                wait_for(lambda: any("features" in line for line in browser.messages()),
                         "the page's features")
                results += self.play(browser, name)
        return results
