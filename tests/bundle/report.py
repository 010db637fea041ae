"""Tries eoffload on this machine's GPU, and writes one report that you can read and send.

It installs nothing, and uses only loopback. Exits with 1 if a part fails; a missed speed target is
no failure, as the targets were set for a CPU.
"""

import argparse
import getpass
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bundle import host
from tests.harness import BUILD, ROOT, environment
from tests.offload.server import Server

MISSED_A_TARGET = 3


class Report:
    """Written as it grows, so that a run that is cut short leaves what it had."""

    def __init__(self, file):
        self._file = file

    def say(self, text):
        print(text, flush=True)
        print(text, file=self._file, flush=True)

    def run(self, *command, env=None, is_shown=True):
        with subprocess.Popen(list(map(str, command)), env=environment(env), cwd=ROOT,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, errors="replace") as process:
            for line in process.stdout:
                if is_shown:
                    self.say(line.rstrip())
                else:
                    self._file.write(line)
        return process.returncode


def try_server(report, gpu, others):
    """rpcd as the manual starts it, in its sandbox, and the doctor's opinion of it."""
    env = {"OCL_ICD_VENDORS": gpu.vendors}
    with tempfile.TemporaryDirectory() as folder:
        try:
            with Server(folder, "--user", getpass.getuser(), env=env) as server:
                status = report.run(BUILD / "eoffload", "doctor",
                                    env={**env, **server.env, "XDG_CONFIG_HOME": folder})
                report.say(server.log)
        except AssertionError as failure:
            report.say(str(failure))
            return False
    return status == 0


def run_tests(report, gpu, others):
    env = {"OCL_ICD_VENDORS": gpu.vendors, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1, "COLUMNS": 100,
           "EOFFLOAD_TEST_OTHER_DRIVERS": json.dumps([each.vendors for each in others])}
    return report.run(sys.executable, "-m", "pytest", "-p", "pytest_timeout", "-v", "-raP",
                      "--tb=short", "--no-header", "tests/bundle/on_gpu.py", env=env) == 0


def measure_speed(report, gpu, others):
    return report.run(sys.executable, "-u", "-m", "bench.speed", "--any-driver",
                      env={"OCL_ICD_VENDORS": gpu.vendors}) in (0, MISSED_A_TARGET)


PARTS = {"server": try_server, "tests": run_tests, "speed": measure_speed}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)} (all)")
    parser.add_argument("--device", metavar="WORD", help="part of its name (the first GPU)")
    parser.add_argument("-o", "--output", default="eoffload-report.txt", metavar="FILE",
                        help="the report (%(default)s)")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f'there is no part "{name}"; choose from {", ".join(PARTS)}')
    if not os.access(BUILD, os.W_OK):
        parser.error(f'cannot write to "{BUILD}"; unpack the bundle in a folder of your own')
    try:
        return arguments, open(arguments.output, "w")
    except OSError as error:
        parser.error(f'cannot write "{arguments.output}": {error.strerror}')


def describe_machine(report, drivers):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    report.run(BUILD / "eoffload", "--version")
    report.say(f"Linux {platform.release()} on {platform.machine()}, "
               f"{os.confstr('CS_GNU_LIBC_VERSION')}, as {'a user' if os.geteuid() else 'root'}")
    report.say(f"{os.cpu_count()} x {processor[1] if processor else 'CPU'}, "
               f"with a load of {os.getloadavg()[0]:.1f}")
    for driver in drivers:
        report.say(f"{'GPU' if driver.is_gpu else 'Not a GPU'}: {driver.device}")


def try_device(report, arguments):
    drivers = host.drivers()
    describe_machine(report, drivers)
    word = arguments.device
    gpu = next((each for each in drivers
                if (word.lower() in each.device.lower() if word else each.is_gpu)), None)
    if not gpu:
        wanted = f'device called "{word}"' if word else "GPU"
        report.say(f"No OpenCL driver offers a {wanted}. Install its driver, set OCL_ICD_VENDORS "
                   "to its .icd file, or name one of the devices above with --device.")
        return False
    report.say(f"Trying: {gpu.device}")
    results = {}
    for name in arguments.parts or PARTS:
        report.say(f"\n#### {name}")
        results[name] = PARTS[name](report, gpu, [each for each in drivers if each != gpu])
    report.say("\n#### the device (in the report only)")
    report.run(BUILD / "clinfo", env={"OCL_ICD_VENDORS": gpu.vendors}, is_shown=False)
    report.say("\n#### summary")
    for name, has_passed in results.items():
        report.say(f"{name}: {'done' if has_passed else 'FAILED'}")
    return all(results.values())


def main():
    arguments, file = parse_arguments()
    with file:
        has_passed = try_device(Report(file), arguments)
    print(f"The report is {arguments.output}")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
