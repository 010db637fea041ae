"""What `make install` leaves."""

import json
import re

import pytest

from tests.harness import BUILD, ROOT, run
from tests.offload.server import server  # noqa: F401
from tests.layer.apps import command

pytestmark = pytest.mark.unsanitized


def make(target, stage):
    run("make", "-C", ROOT, target, f"BUILD={BUILD.relative_to(ROOT)}", f"DESTDIR={stage}",
        "PREFIX=/opt/e", env={"MAKEFLAGS": None}, timeout=280)


def files_under(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


def completions(prefix, program, *words):
    script = (f'. {prefix}/share/bash-completion/completions/{program}; COMP_WORDS=("$@");'
              ' COMP_CWORD=$(($# - 1)); _eoffload "$1"; echo "${COMPREPLY[*]}"')
    return run("bash", "-c", script, "bash", prefix / "bin" / program, *words).stdout.split()


def check_offload(prefix, env):
    app = command("process use_once")
    env = {**env, "EOFFLOAD_POLICY": "remote"}
    summary = run(prefix / "bin/eoffload", "run", "--json", "--", *app, env=env).stderr
    assert json.loads(summary)["kernels_remote"] == 1
    bare = {"LD_PRELOAD": "libeoffload.so", "LD_LIBRARY_PATH": prefix / "lib",
            "EOFFLOAD_REPORT": "/dev/stdout"}
    assert json.loads(run(*app, env={**env, **bare}).stdout)["kernels_remote"] == 1


def check_hwctl_library(prefix, folder):
    (folder / "use.c").write_text(
        "#include <hwctl.h>\n"
        "int main(void) { struct hwctl *h; return hwctl_open(0, &h) || !hwctl_cluster(h, 0); }")
    flags = run("pkg-config", "--define-prefix", "--cflags", "--libs", "hwctl",
                env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}).stdout.split()
    run("cc", "-o", folder / "use", folder / "use.c", *flags)
    run(folder / "use", env={"LD_LIBRARY_PATH": prefix / "lib"})


def check_example_configuration(prefix, home):
    example = (prefix / "share/eoffload/config.ini").read_text()
    names = re.findall(r"^ +X\((\w+)\)", (ROOT / "common/settings.h").read_text(), re.M)
    assert set(re.findall(r"^#(\w+) =", example, re.M)) == {name.lower() for name in names}
    config = home / "config/eoffload/config.ini"
    config.parent.mkdir(parents=True)
    config.write_text(re.sub(r"^#(?! |servers|operating_points)", "", example, flags=re.M))
    checks = json.loads(run(prefix / "bin/eoffload", "doctor", "--json").stdout)["checks"]
    assert (checks[0]["check"], checks[0]["status"]) == ("settings", "ok")


def test_an_installed_tree_stands_alone(tmp_path, private_home, server):  # noqa: F811
    stage = tmp_path / "stage"
    prefix = stage / "opt/e"
    make("install", stage)
    for path in files_under(stage):
        if not path.read_bytes().startswith(b"\x7fELF"):
            assert not re.search(rb"@PREFIX@|" + re.escape(bytes(BUILD)), path.read_bytes()), path

    check_offload(prefix, server.env)
    check_hwctl_library(prefix, tmp_path)
    check_example_configuration(prefix, private_home)
    assert ".SS eoffload hwctl show\n" in (prefix / "share/man/man1/eoffload.1").read_text()
    assert completions(prefix, "eoffload", "hwctl", "re") == ["restore"]
    assert completions(prefix, "eoffload", "run", "--po") == ["--policy"]
    assert completions(prefix, "rpcd", "--key") == ["--key-file"]

    make("uninstall", stage)
    assert files_under(stage) == []
