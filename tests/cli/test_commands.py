"""What every command has in common."""

import re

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
