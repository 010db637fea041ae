"""Takes the runs of a program against one server, on each link in turn."""

from typing import Iterator

from bench.apps.client import DRIVERS, PATIENCE_S, Client, Run
from bench.apps.rows import AUTO, FORCED, LINKS, NATIVE, Row, Setting
from bench.link import Link
from bench.quota import Quota
from bench.rig import Environment, Rig, inherited

HOPELESS = 8  # times native, at which a run of policy auto is stopped


class Race:
    def __init__(self, client: Client, quota: Quota, turns: int, auto_only: bool) -> None:
        self._client, self._quota, self._turns = client, quota, turns
        self._forced = {} if auto_only else FORCED

    def rows(self, settings: list[Setting]) -> Iterator[Row]:
        """The settings differ only in their link. Forced runs stand for second runs, so their
        server has built the program, and has no upload of it yet."""
        server = settings[0].server
        driver = DRIVERS[server]
        with Rig(driver=driver, flags=("--content-cache-size", "0")) as rig, Link(rig.port) as link:
            forced = {name: {**rig.preloaded(link.address), **changes}
                      for name, changes in self._forced.items()}
            warm_ups = {}
            for name, environment in forced.items():
                self._client.restore(NATIVE)
                warm_ups[name] = self._client.run(f"{server}-{name}-warm-up", environment)
                self._client.save(name)
            for setting in settings:
                print(f"\n== {' '.join(setting)}", flush=True)
                shape(link, setting)
                row = Row(setting, warm_ups)
                self._time_natively(row)
                for _ in range(self._turns):
                    self._time_auto(row, driver)
                    self._time_natively(row)
                    for name, environment in forced.items():
                        self._client.restore(name)
                        self._time(row, name, environment, row.seconds(NATIVE))
                yield row

    def _time_natively(self, row: Row) -> None:
        self._client.restore(NATIVE)
        self._time(row, NATIVE, inherited(), PATIENCE_S)

    def _time_auto(self, row: Row, driver: Environment) -> None:
        """As on the day of switching eoffload on: neither end has seen the program."""
        self._client.restore(NATIVE)
        with Rig(driver=driver) as rig, Link(rig.port) as link:
            shape(link, row.setting)
            for name in AUTO:
                self._time(row, name, rig.preloaded(link.address), HOPELESS * row.seconds(NATIVE))

    def _time(self, row: Row, name: str, environment: Environment, limit: float) -> None:
        _, server, link = row.setting
        run = self._client.run(f"{server}-{link}-{name}", environment, self._quota, limit)
        row.runs[name].append(run)
        print(f"  {name:<8}{describe(run)}", flush=True)


def shape(link: Link, setting: Setting) -> None:
    round_trip_ms, megabits_a_second = LINKS[setting.link]
    link.shape(round_trip_ms, megabits_a_second / 8)


def describe(run: Run) -> str:
    words = f"{run.seconds:6.1f} s"
    if run.stopped or run.fault:
        return f"{words}  {run.fault or 'and then stopped'}"
    if launches := run.launches_local + run.launches_remote:
        words += (f"  {run.launches_remote} of {launches} launches on the server, "
                  f"{run.bytes_moved / 1e6:.1f} MB moved")
    return words
