"""eoffload invite, pair, keys and revoke, on loopback."""

import json
import socket

import pytest

from tests.harness import eoffload
from tests.offload.server import SHARED_KEY, Server, write_key
from tests.pairing.invitation import Invitation, assert_offloads
from tests.rpcd.client import Client

LOOPBACK = ("--listen", "127.0.0.1:0")
WRONG_CODE = "0000-0000-0000"


@pytest.fixture
def folder(private_home):
    path = private_home / "config/eoffload"
    path.mkdir(parents=True)
    return path


def names_in(key_file):
    listed = eoffload("keys", "--json", "--key-file", key_file).stdout
    return [key["name"] for key in json.loads(listed)["keys"]]


def pair(key_file, server, *flags, env=None):
    with Invitation(*LOOPBACK, "--key-file", key_file, "--server", server) as invitation:
        return invitation.accept(*flags, env=env)


def test_a_running_rpcd_takes_up_each_clients_key_and_drops_a_revoked_one(tmp_path, folder):
    other = tmp_path / "other"
    with Server(tmp_path) as server:
        pair(server.key_file, server.address, "--name", "board")
        pair(server.key_file, server.address, "--name", "Board; rm", env={"XDG_CONFIG_HOME": other})
        assert names_in(server.key_file) == ["tests", "board", "Board-2"]
        keys = [folder / "paired.keys", other / "eoffload/paired.keys"]
        assert {path.stat().st_mode & 0o777 for path in (*keys, server.key_file)} == {0o600}

        with Client(server.address, keys[0]) as leaving, Client(server.address, keys[1]) as staying:
            eoffload("revoke", "BOARD", "--key-file", server.key_file)
            assert "revoked" in leaving.receive().refusal.message
            staying.sync()
        assert server.key_file.read_text().startswith(SHARED_KEY)
        assert names_in(server.key_file) == ["tests", "Board-2"]
        assert "no key in" in eoffload("revoke", "board", "--key-file", server.key_file,
                                       status=1).stderr


def test_a_code_works_once_in_any_case_and_before_rpcd_is_up(folder):
    with Invitation(*LOOPBACK) as invitation, \
            socket.create_connection(invitation.host.split(":")):
        typed = invitation.code.lower().split("-")
        eoffload("pair", *typed, "--host", invitation.host)
        assert "rpcd --listen 0.0.0.0:7457\n" in invitation.end()
        again = eoffload(*invitation.words, status=1)
    assert "a code works once" in again.stderr
    assert (folder / "config.ini").read_text() == \
        "key_file = paired.keys\nservers = 127.0.0.1:7457\n"
    ours, theirs = ((folder / name).read_text().split() for name in ("paired.keys", "rpcd.key"))
    assert ours[:2] == theirs[:2] and len(theirs) == 3


@pytest.mark.unsanitized
def test_a_code_expires_after_five_wrong_tries_or_in_time(tmp_path, folder):
    with Invitation(*LOOPBACK) as invitation:
        for _ in range(10):
            with socket.create_connection(invitation.host.split(":")) as scan:
                scan.sendall(b"GET / HTTP/1.0\r\n\r\n")
        for _ in range(5):
            assert invitation.process.poll() is None
            wrong = eoffload("pair", WRONG_CODE, "--host", invitation.host, status=1)
            assert "does not accept this code" in wrong.stderr
        assert "after 5 wrong tries" in invitation.end(status=1)
    with Invitation(*LOOPBACK, "--expires", "0.1") as invitation:
        assert "expired" in invitation.end(status=1)
    assert names_in(folder / "rpcd.key") == [] and not (folder / "config.ini").exists()


def test_settings_are_kept_byte_for_byte_and_pairing_again_replaces_the_key(tmp_path, folder):
    before = ("# mine\r\n[General]\r\nPOLICY = paper\r\n  Servers = \"old:1\"  ; the lab\r\n"
              "key-file = old.key\r\n[ffmpeg]\r\nservers = other:2")
    (folder / "config.ini").write_bytes(before.encode())
    for _ in range(2):
        result = pair(tmp_path / "host.keys", "[fd00::1]:9", env={"EOFFLOAD_SERVERS": "passing:3"})
        assert (folder / "config.ini").read_bytes().decode() == \
            before.replace('  Servers = "old:1"', "servers = old:1, [fd00::1]:9")
    assert "EOFFLOAD_SERVERS is set" in result.stderr
    newest = (tmp_path / "host.keys").read_text().splitlines()[1].split()[1]
    assert (folder / "paired.keys").read_text().split() == ["eoffload-key-1", newest, "[fd00::1]:9"]


@pytest.mark.unsanitized
def test_an_earlier_server_keeps_its_key_beside_a_paired_one(tmp_path, folder):
    """The earlier key file is relative, and the program runs in another folder."""
    write_key(folder / "old.key")
    with Server(tmp_path / "old") as old, Server(tmp_path / "new") as new:
        (folder / "config.ini").write_text(f"servers = {old.address}\nkey_file = old.key\n")
        write_key(new.key_file, "")
        pair(new.key_file, new.address)
        for server in (old, new):
            assert_offloads(env={"EOFFLOAD_SERVERS": server.address})
        with Client(new.address, folder / "paired.keys") as client:
            eoffload("revoke", names_in(new.key_file)[0], "--key-file", new.key_file)
            assert "revoked" in client.receive().refusal.message
        assert "pair again" in eoffload("doctor", status=1).stdout


def test_settings_that_cannot_take_the_server_leave_no_key_behind(tmp_path, folder):
    config = folder / "config.ini"
    with Invitation(*LOOPBACK) as invitation:
        config.write_text("serverz = a:1\n")
        assert "did you mean" in eoffload(*invitation.words, status=1).stderr
        config.write_text(full := "servers = " + ",".join(f"a:{n}" for n in range(1, 9)))
        assert "8 servers" in eoffload(*invitation.words, status=1).stderr
        assert "8 servers" in invitation.end(status=1)
    assert names_in(folder / "rpcd.key") == [] and config.read_text() == full


def test_a_host_cannot_slip_other_settings_in(folder):
    with Invitation(*LOOPBACK, "--server", "a;b:1") as invitation:
        assert "is not HOST:PORT" in eoffload(*invitation.words, status=1).stderr
        invitation.end(status=1)
    assert not (folder / "config.ini").exists()


def test_a_key_file_that_cannot_be_used_is_named_before_any_code(tmp_path):
    write_key(tmp_path / "k").chmod(0o644)
    result = eoffload("invite", *LOOPBACK, "--key-file", tmp_path / "k", status=1)
    assert "chmod 600" in result.stderr and result.stdout == ""
