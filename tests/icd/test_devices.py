"""Server devices under ordinary programs."""

import json

import pytest

from tests.harness import BUILD, run
from tests.offload.server import Server
from tests.icd.steps import settings_for

pytestmark = pytest.mark.threaded


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), "--max-memory", "256M") as running:
        yield running


def run_app(name, server, **settings):
    result = run(BUILD / "tests/icd" / name, env=settings_for({**server.env, **settings}))
    assert "[  PASSED  ]" in result.stderr
    return result


def test_events(server):
    assert "eoffload:" not in run_app("app_events", server).stderr


def test_memory(server):
    assert "allows a client only 268435456 bytes" in run_app("app_memory", server).stderr


def test_programs_and_work_from_an_exit_handler(server, tmp_path):
    result = run_app("app_programs", server, EOFFLOAD_REPORT=tmp_path / "report")
    assert result.stdout.count("said 77\n") == 1
    report = json.loads((tmp_path / "report").read_text())
    assert {kernel["name"]: kernel["remote"] for kernel in report["kernels"]} == {
        "answer": 2, "say": 1}


def test_il_and_other_drivers_answers(tmp_path):
    with Server(tmp_path, "--device", "cpu", program=BUILD / "tests/rpcd/rpcd-on-mock") as mock:
        assert "eoffload:" not in run_app("app_on_mock", mock).stderr
