"""A running eoffload invite."""

import re
import subprocess

from tests.harness import BUILD, environment, run
from tests.layer.apps import command, preloaded


class Invitation:
    """`words` are those of the command that it shows, after "eoffload"."""

    def __init__(self, *flags, prefix=(), env=None):
        self.process = subprocess.Popen(
            [str(word) for word in (*prefix, BUILD / "eoffload", "invite", *flags)],
            env=environment(env), text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )
        line = self.process.stdout.readline()
        shown = re.search(r"eoffload (pair .*)", line)
        assert shown, line
        self.words = shown[1].split()
        self.code, self.host = self.words[1], self.words[-1]

    def accept(self, *flags, prefix=(), env=None):
        result = run(*prefix, BUILD / "eoffload", *self.words, *flags, env=env)
        self.end()
        return result

    def end(self, status=0):
        """Returns the rest of its output."""
        output = self.process.communicate(timeout=60)[0]
        assert self.process.returncode == status, output
        return output

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def assert_offloads(prefix=(), env=None):
    """With nothing but the stored settings."""
    library = {"LD_PRELOAD": None} if prefix else {}
    words = (*prefix, BUILD / "eoffload", "run", "-q", "--") if prefix else ()
    outcome = preloaded([*words, *command("flow frames_with_blocking_write", 2)],
                        {"EOFFLOAD_TIMEOUT": 60, **library, **(env or {})})
    assert (outcome.report["kernels_remote"], outcome.stderr) == (2, "")
