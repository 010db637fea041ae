"""PoCL-Remote, with its server on the same driver as rpcd's."""

import os
import subprocess
import sys
import time
from pathlib import Path

from bench.rig import Environment

# pocld takes this port and the next few. Nothing else is in the namespace, so they are free.
PORT = 10998
INSIDE = "EOFFLOAD_BENCH_NAMESPACE"


def enter_private_network() -> bool:
    """Starts this program again in a network namespace, since pocld listens on every address."""
    if INSIDE in os.environ:
        return True
    unshare = ["unshare", "--net"] + (["--map-current-user", "--keep-caps"] if os.geteuid() else [])
    command = [*unshare, "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh"]
    if subprocess.run([*command, "true"], check=False).returncode != 0:
        return False
    os.execvpe(command[0], [*command, *sys.orig_argv], {**os.environ, INSIDE: "1"})


class Peer:
    """Use it in a `with`, and only after enter_private_network()."""

    def __init__(self, prefix: Path, environment: Environment) -> None:
        self._prefix = prefix
        self._environment = environment
        self._pocld = subprocess.Popen(
            [str(prefix / "bin/pocld"), "-a", "127.0.0.1", "-p", str(PORT)],
            env={"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd", **environment,
                 "POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1"},
            stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
        )
        while f":{PORT + 1:04X} " not in Path("/proc/net/tcp").read_text():
            if self._pocld.poll() is not None:
                raise RuntimeError(f"pocld ended with status {self._pocld.returncode}")
            time.sleep(0.01)

    def __enter__(self) -> "Peer":
        return self

    def __exit__(self, *_: object) -> None:
        self._pocld.kill()
        self._pocld.communicate()

    def client(self, port: int = PORT) -> Environment:
        return {**self._environment, "OCL_ICD_VENDORS": str(self._prefix / "etc/OpenCL/vendors"),
                "POCL_DEVICES": "remote", "POCL_REMOTE0_PARAMETERS": f"127.0.0.1:{port}/0"}
