"""A private rpcd on loopback, and the environments of the programs that use it."""

import getpass
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Optional, Sequence

from bench.link import BUILD

Environment = dict[str, str]

MARK_ON_POCL = {"POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1"}
MARK_BY_LAYER = {"OPENCL_LAYERS": str(BUILD / "bench/where_layer.so")}
WEAK_CLIENT = {"POCL_MAX_PTHREAD_COUNT": "1", "POCL_EXTRA_BUILD_FLAGS": "-cl-opt-disable"}
WEAK_CLIENT_WORDS = "PoCL on one thread, with optimisation off"


def server_words() -> str:
    return f"a real rpcd with TLS, on this machine's own driver ({os.cpu_count()} cores)"


def inherited() -> Environment:
    return {name: value for name, value in os.environ.items() if not name.startswith("EOFFLOAD_")}


class Rig:
    """Use it in a `with`. It reads none of the user's settings, and leaves no files."""

    def __init__(self, insecure: bool = False, any_driver: bool = False,
                 driver: Optional[Environment] = None, flags: Sequence[str] = (),
                 key_of: Optional["Rig"] = None) -> None:
        """With `any_driver`, a layer marks the server's kernels, and workers are this user.
        `driver` and `flags` are added to rpcd's environment and command line."""
        self._temporary = tempfile.TemporaryDirectory(prefix="eoffload-")
        self.folder = Path(self._temporary.name)
        self._key: str = key_of._key if key_of else str(self.folder / "key")
        if not key_of:
            subprocess.run([BUILD / "eoffload", "keygen", self._key], check=True,
                           capture_output=True)
        self._access = {"EOFFLOAD_INSECURE": "1"} if insecure else {"EOFFLOAD_KEY_FILE": self._key}
        self._rpcd = subprocess.Popen(
            [str(BUILD / "rpcd"), "--listen", "127.0.0.1:0", *flags,
             *(["--insecure"] if insecure else ["--key-file", self._key]),
             *(["--user", getpass.getuser()] if any_driver else [])],
            env={**self.native(), **(MARK_BY_LAYER if any_driver else MARK_ON_POCL),
                 **(driver or {})},
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True,
        )
        assert self._rpcd.stdout
        greeting = self._rpcd.stdout.readline()
        if not greeting:
            self.close()
            raise RuntimeError("rpcd did not start")
        self.port = int(greeting.rpartition(":")[2])
        self.address = f"127.0.0.1:{self.port}"
        self.pid = self._rpcd.pid

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._rpcd.terminate()
        self._rpcd.communicate(timeout=60)
        self._temporary.cleanup()

    def workers(self) -> list[int]:
        children = Path(f"/proc/{self.pid}/task/{self.pid}/children")
        return [int(pid) for pid in children.read_text().split()]

    def native(self) -> Environment:
        return {**inherited(), "XDG_CONFIG_HOME": str(self.folder / "config"),
                "XDG_CACHE_HOME": str(self.folder / "cache")}

    def preloaded(self, address: str, policy: str = "auto") -> Environment:
        """Each call starts from no learned state."""
        return {
            **self.native(),
            "LD_PRELOAD": str(BUILD / "libeoffload.so"),
            "XDG_STATE_HOME": tempfile.mkdtemp(dir=self.folder),
            "EOFFLOAD_SERVERS": address,
            **self._access,
            "EOFFLOAD_POLICY": policy,
        }
