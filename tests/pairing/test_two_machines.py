"""The README's steps between two network namespaces, each with its own name, D-Bus and Avahi."""

import contextlib
import shutil
import subprocess

import pytest

from tests.harness import BUILD, environment, run
from tests.offload.server import wait_until
from tests.pairing.invitation import Invitation, assert_offloads
from tests.rpcd.processes import need_namespaces

AVAHI = shutil.which("avahi-daemon", path="/usr/sbin:/usr/bin")

BUS = """<busconfig><listen>unix:path=/run/dbus/system_bus_socket</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""

# The namespace has only one user, so Avahi's must be the same.
BOOT = """set -e
hostname "$1"
mount -t tmpfs none /run
mkdir /run/dbus
echo 'root:x:0:0::/:/bin/sh
avahi:x:0:0::/:/bin/sh' >/run/passwd
printf 'root:x:0:\\navahi:x:0:\\n' >/run/group
echo 'hosts: files' >/run/nsswitch.conf
for file in passwd group nsswitch.conf; do mount --bind /run/$file /etc/$file; done
ip link set lo up
echo
exec cat"""


class Machine:
    def __init__(self, stack, folder, name, *way_in):
        self.stack, self.folder = stack, folder / name
        self.folder.mkdir()
        holder = self.start(*way_in, "--net", "--mount", "--uts", "sh", "-c", BOOT, "-", name)
        if not holder.stdout.readline():
            pytest.skip("this system does not allow mounts in a user namespace")
        self.pid = holder.pid
        self.prefix = ("nsenter", f"--target={self.pid}", "--user", "--net", "--mount", "--uts",
                       "--preserve-credentials")
        self.env = {"XDG_CONFIG_HOME": self.folder, "DBUS_SYSTEM_BUS_ADDRESS": None}

    def start(self, *command, env=None):
        process = self.stack.enter_context(subprocess.Popen(
            [str(word) for word in command], env=environment(env), text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        ))
        self.stack.callback(process.terminate)
        return process

    def ip(self, words):
        run(*self.prefix, "ip", *words.split())

    def start_avahi(self):
        (self.folder / "bus.conf").write_text(BUS)
        (self.folder / "avahi.conf").write_text("[server]\nuse-ipv6=no\n")
        bus = self.start(*self.prefix, "dbus-daemon", "--nofork", "--print-address",
                         f"--config-file={self.folder}/bus.conf")
        await_line(bus, "unix:path")
        return self.start(*self.prefix, AVAHI, "--no-drop-root", "--no-chroot", "--no-rlimits",
                          "--file", self.folder / "avahi.conf", env=self.env)


def await_line(process, words):
    seen = ""
    while words not in seen:
        line = process.stdout.readline()
        assert line, seen
        seen += line


@pytest.fixture
def machines(tmp_path):
    unshare = need_namespaces("--map-root-user", "--net", "--mount", "--uts")[:2]
    with contextlib.ExitStack() as stack:
        host = Machine(stack, tmp_path, "gpu-host", *unshare)
        board = Machine(stack, tmp_path, "board", *host.prefix[:3], host.prefix[-1], "unshare")
        host.ip(f"link add name wire type veth peer name wire netns {board.pid}")
        for machine, address in ((host, "10.77.0.1"), (board, "10.77.0.2")):
            machine.ip(f"address add {address}/24 dev wire")
            machine.ip("link set dev wire up")
        yield host, board


def start_rpcd(host):
    """As an ordinary user."""
    rpcd = host.start(*host.prefix, "unshare", "--map-user=1000", "--map-group=1000",
                      BUILD / "rpcd", "--listen", "0.0.0.0",
                      env={**host.env, "POCL_EXTRA_BUILD_FLAGS": "-DEOFFLOAD_WHERE=1"})
    line = rpcd.stdout.readline()
    if "lacks Landlock" in line:
        pytest.skip("this kernel cannot confine a worker")
    assert line.startswith("listening on")


@pytest.mark.unsanitized
@pytest.mark.skipif(not AVAHI, reason="avahi-daemon is not installed")
def test_the_code_alone_pairs_them_and_the_host_is_found_at_a_new_address(machines):
    host, board = machines
    daemons = [machine.start_avahi() for machine in machines]
    for daemon in daemons:
        await_line(daemon, "Server startup complete")

    with Invitation(prefix=host.prefix, env=host.env) as invitation, \
            Invitation(prefix=host.prefix, env=host.env) as bystander:
        assert invitation.words == ["pair", invitation.code]
        paired = invitation.accept(prefix=board.prefix, env=board.env)
        bystander.process.terminate()
        assert "wrong code" not in bystander.end(status=-15)
    assert "Paired with gpu-host.local:7457" in paired.stdout
    assert run(BUILD / "eoffload", "keys", env=host.env).stdout.endswith(" board\n")
    start_rpcd(host)
    assert_offloads(board.prefix, board.env)

    host.ip("address flush dev wire")
    host.ip("address add 10.77.0.99/24 dev wire")
    await_line(daemons[0], "Registering new address record for 10.77.0.99")
    wait_until(lambda: run(*board.prefix, BUILD / "eoffload", "run", "--devices", "server", "--",
                           "clinfo", "--list", env=board.env).stdout)


@pytest.mark.unsanitized
def test_without_avahi_the_invitation_shows_its_address(machines):
    host, board = machines
    wait_until(lambda: "state UP" in run(*host.prefix, "ip", "link", "show", "wire").stdout)
    with Invitation(prefix=host.prefix, env=host.env) as invitation:
        assert invitation.host == "10.77.0.1:7458"
        lost = run(*board.prefix, BUILD / "eoffload", "pair", invitation.code, env=board.env,
                   status=1)
        assert "add the --host" in lost.stderr
        paired = invitation.accept(prefix=board.prefix, env=board.env)
    assert "Paired with 10.77.0.1:7457" in paired.stdout
