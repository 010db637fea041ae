"""The rules of two cpufreq governors, under a scheduler that moves busy work to the big cluster."""

from bench.browser.board import CLUSTERS, Setting

LITTLE, BIG = CLUSTERS["little"], CLUSTERS["big"]

# The thresholds of the big.LITTLE scheduler (HMP), as shares of the little cluster's top speed.
MOVE_UP, MOVE_DOWN = 700 / 1024, 256 / 1024


class Fixed:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    def choose(self, now: float, busy_s: float) -> Setting:
        return self.setting


class Sampling:
    period_s: float

    def __init__(self) -> None:
        self.setting = LITTLE[0]
        self.sampled = (0.0, 0.0)

    def wanted_mhz(self, steps: list[Setting], load: float) -> float:
        raise NotImplementedError

    def choose(self, now: float, busy_s: float) -> Setting:
        then, busy_then = self.sampled
        if now - then < self.period_s:
            return self.setting
        self.sampled = (now, busy_s)
        load = min(1, (busy_s - busy_then) / (now - then))
        demand = load * self.setting.speed / LITTLE[-1].speed
        steps = BIG if demand > MOVE_UP else LITTLE if demand < MOVE_DOWN else \
            CLUSTERS[self.setting.cluster]
        wanted = self.wanted_mhz(steps, load)
        self.setting = next((step for step in steps if step.mhz >= wanted), steps[-1])
        return self.setting


class Interactive(Sampling):
    """As the paper has it: the load over 80 ms, and the top frequency above 85%."""
    period_s = 0.08

    def wanted_mhz(self, steps: list[Setting], load: float) -> float:
        return steps[-1].mhz if load > 0.85 else self.setting.mhz * load / 0.85


class Ondemand(Sampling):
    """The top frequency above 95%, the kernel's default, and else one in proportion to the load."""
    period_s = 0.1

    def wanted_mhz(self, steps: list[Setting], load: float) -> float:
        low, high = steps[0].mhz, steps[-1].mhz
        return high if load > 0.95 else low + load * (high - low)
