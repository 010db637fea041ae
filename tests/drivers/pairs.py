"""A client on one driver with a server on another."""

import getpass
import re

import pytest

from tests.drivers.drivers import DRIVERS
from tests.harness import BUILD
from tests.offload.server import Server


def pair(client, server, *more):
    """Test parameters, marked for what their drivers need. Only PoCL can host a sanitizer."""
    marks = [pytest.mark.more_drivers] if re.search("intel|oclgrind", client + server) else []
    if {client, server} - {"pocl", "small", "none"}:
        marks.append(pytest.mark.unsanitized)
    return pytest.param(client, server, *more, marks=marks)


def serve(folder, driver, **changes):
    """`driver` is a name or an environment. Workers run as this user, since another may not reach
    a driver or a layer under build/."""
    env = DRIVERS[driver] if isinstance(driver, str) else driver
    return Server(folder, "--user", getpass.getuser(), env={**env, **changes})


def app(scenario):
    """`scenario` is "program name", for app_program.c."""
    program, name = scenario.split()
    return [BUILD / f"tests/drivers/app_{program}", name]


def where(outcome):
    """{kernel: "remote", or why it stayed local}"""
    return {kernel: side if side == "remote" else reason for kernel, side, reason in outcome.places}
