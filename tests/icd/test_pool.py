"""Finding a server, and losing it."""

import contextlib
import signal
import socket
import subprocess
import threading

import pytest

from tests.harness import BUILD, preload, run
from tests.offload.server import Server, server, wait_until  # noqa: F401
from tests.icd.steps import NO_PLATFORM, OUT_OF_RESOURCES, Steps
from tests.rpcd.client import MESSAGE, encode, frame

pytestmark = pytest.mark.threaded


@contextlib.contextmanager
def mock_server(answer, address=("127.0.0.1", 0)):
    """Says `answer` to every client, and then nothing. Yields a client's settings."""
    clients = []

    def serve():
        with contextlib.suppress(OSError):
            while True:
                clients.append(listener.accept()[0])
                clients[-1].sendall(answer)

    with socket.create_server(address) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield {"EOFFLOAD_SERVERS": "%s:%d" % listener.getsockname(), "EOFFLOAD_INSECURE": 1}
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()
            for client in clients:
                client.close()


def refusal():
    return encode("Reply", refusal={"cause": "FULL", "message": "no room\nat all"})


@pytest.mark.parametrize("answer, cause", [
    (lambda: b"HTTP/1.1 400 Bad Request\r\n\r\n", "malformed"),
    (lambda: frame(MESSAGE, b"\xff" * 20), "malformed"),
    (lambda: b"\x8f\xff\xff\xff", "larger than"),
    (lambda: encode("Reply", sequence=1, data={"size": 4}), "out of turn"),
    (refusal, "no room at all"),
])
def test_a_bad_greeting_gives_one_line_and_no_platform(answer, cause):
    with mock_server(answer()) as env, Steps({**env, "EOFFLOAD_OUTAGE": 0.3}) as app:
        assert app.status("open") == NO_PLATFORM
        line, = app.errors.splitlines()
        assert env["EOFFLOAD_SERVERS"] in line and cause in line


def test_a_server_that_never_speaks_is_given_up():
    with mock_server(b"") as env, Steps({**env, "EOFFLOAD_TIMEOUT": 0.2}) as app:
        assert app.status("open") == NO_PLATFORM
        assert "silent for 200 ms" in app.errors


def test_a_program_may_exit_while_connecting():
    with mock_server(b"") as env:
        env.update(LD_PRELOAD=preload("libeoffload.so"), EOFFLOAD_TIMEOUT=3600)
        assert run(BUILD / "tests/icd/app_steps", input="open close", env=env).stderr == ""


def test_the_list_is_tried_until_one_server_answers(tmp_path):
    with Server(tmp_path, insecure=True) as good, mock_server(refusal()) as env:
        env["EOFFLOAD_SERVERS"] += f", {good.address}"
        with Steps(env) as app:
            app.do("open launch close")
            assert app.errors == ""


def test_each_address_of_a_name_is_tried(tmp_path):
    hosts = tmp_path / "hosts"
    hosts.write_text("".join(f"127.0.0.{last} pool.test\n" for last in (2, 3, 4)))
    private = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts]
    if subprocess.run([*private, "true"], capture_output=True).returncode != 0:
        pytest.skip("no mount namespace can be made")
    with (Server(tmp_path, listen="127.0.0.4:0", insecure=True) as good,
          mock_server(refusal(), ("127.0.0.3", good.port)) as env,
          Steps({**env, "EOFFLOAD_SERVERS": f"pool.test:{good.port}"}, private) as app):
        app.do("open launch close")
        assert app.errors == ""


def test_after_a_loss_calls_fail_and_a_program_can_start_over(server):  # noqa: F811
    with Steps({**server.env, "EOFFLOAD_OUTAGE": 0}) as app:
        app.do("open listen data write")
        server.kill()
        assert [app.status(step) for step in ("compare", "launch", "write")] == [
            OUT_OF_RESOURCES] * 3
        assert f"eoffload: lost server {server.address}" in app.errors
        wait_until(lambda: f"callback: lost server {server.address}" in app.errors)
        app.do("close")
        server.start()
        wait_until(lambda: app.status("available") == 0)
        app.do("open write compare close")


def test_work_goes_on_while_the_server_drains(server):  # noqa: F811
    with Steps({**server.env, "EOFFLOAD_LOG": "info"}) as app:
        app.do("open data write")
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: "is stopping" in app.errors)
        app.do("compare close")


def test_a_forked_child_leaves_the_connection_alone(server):  # noqa: F811
    with Steps(server.env) as app:
        app.do("open data write fork compare close")
