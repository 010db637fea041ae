"""What the benchmark of real programs makes of its runs. Its figures are not tested."""

from array import array

import pytest

from bench.apps.client import Client, Run
from bench.apps.programs import Program
from bench.apps.rows import Row, Setting

GOOD = {"native": 10, "first": 10.9, "second": 5.7, "third": 10.4, "remote": 5, "devices": 6}


def row_of(warm_up=Run(1), **changes):
    row = Row(Setting("program", "server", "link"), {"remote": warm_up})
    for name, run in {**GOOD, **changes}.items():
        row.runs[name].append(run if isinstance(run, Run) else Run(run))
    return row


@pytest.mark.parametrize("changes, missed", [
    ({}, []), ({"first": 11.1}, [1.10]), ({"third": 10.6}, [1.05]), ({"second": 5.8}, [1.15]),
    ({"devices": 4.9}, [1.15]), ({"second": 10.6, "remote": 10, "devices": 10}, [1.05])])
def test_each_target_can_be_missed_alone(changes, missed):
    row = row_of(**changes)
    assert [target.limit for target in row.targets() if not target.met] == missed
    assert row.met() == (not missed)


def test_a_run_that_failed_sets_no_pace_and_fails_its_row():
    row = row_of(devices=Run(1, fault="left no result"))
    assert (row.best(), row.met(), row.faults()) == (5, False, ["devices left no result"])
    assert not row_of(warm_up=Run(1, fault="gave another result")).met()


def test_a_run_that_was_stopped_sets_no_pace():
    assert row_of(remote=Run(1, stopped=True)).best() == 6


@pytest.mark.parametrize("values, agrees", [
    ([100, -100.1], True), ([100, 100], False), ([100], False), ([100, float("nan")], False)])
def test_results_may_differ_by_rounding_alone(values, agrees):
    native = array("f", [100, -100]).tobytes()
    assert Program((), numbers="f").agree(native, array("f", values).tobytes()) == agrees


def test_a_run_is_held_to_the_native_one(tmp_path):
    client = Client(Program(("/bin/sh", "-c", 'eval "${DO:-echo aa >result}"')), tmp_path, {})
    assert client.run("same", {}).is_identical
    for environment, fault in [({"DO": "echo zz >result"}, "gave another result"),
                               ({"DO": "exit 7"}, "ended with status 7"),
                               ({"DO": "true"}, "left no result"),
                               ({"LD_PRELOAD": ""}, "launched no kernel")]:
        assert client.run("other", environment).fault == fault
    assert client.run("endless", {"DO": "while :; do :; done"}, limit=0.05).stopped
