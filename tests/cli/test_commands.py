"""What every command has in common."""

import re
import signal

import pytest

from tests.harness import BUILD, eoffload, run


def all_commands(*group):
    text = eoffload(*group, "--help").stdout
    yield group
    if "\nCommands:\n" in text:
        for name in re.findall(r"^  (\S+) ", text.partition("\nCommands:\n")[2], re.M):
            yield from all_commands(*group, name)


def test_each_has_help_and_a_version_and_rejects_an_unknown_flag():
    commands = list(all_commands())
    assert ("hwctl", "show") in commands
    for command in commands:
        assert re.fullmatch(r"eoffload \d+\.\d+\.\d+\n", eoffload(*command, "--version").stdout)
        assert "--no-such-flag" in eoffload(*command, "--no-such-flag", status=2).stderr


@pytest.mark.parametrize("program", ["rpcd", "hwctld"])
def test_the_services_have_them_too(program):
    assert run(BUILD / program, "--version").stdout.startswith(f"{program} ")
    assert run(BUILD / program, "--help").stdout.startswith(f"Usage: {program}")


def test_help_takes_a_command():
    assert eoffload("help", "energy", "run").stdout.startswith("Usage: eoffload energy run ")


@pytest.mark.unsanitized
def test_slips_get_a_suggestion():
    assert "did you mean --version?" in eoffload("--verison", status=2).stderr
    for command in (["run", "true"], ["hwctl", "show"]):
        result = eoffload(*command, env={"EOFFLOAD_SERVER": "a:1"})
        assert result.stderr.count("did you mean EOFFLOAD_SERVERS?") == 1


@pytest.mark.unsanitized
def test_run_returns_the_status_where_sigchld_is_ignored():
    eoffload("run", "sh", "-c", "exit 7", status=7,
             preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_a_program_that_cannot_start_gets_one_line():
    (line,) = eoffload("run", "/no/such/program", status=127).stderr.splitlines()
    assert "cannot run" in line
