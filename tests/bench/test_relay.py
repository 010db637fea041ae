import os
import socket
import socketserver
import threading
import time

import pytest

from bench.link import Link


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        try:
            while data := self.request.recv(65536):
                self.request.sendall(data)
        except ConnectionError:
            pass


@pytest.fixture
def link():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        with Link(server.server_address[1]) as link:
            yield link
        server.shutdown()


def connect(link):
    return socket.create_connection(("127.0.0.1", link.port), timeout=60)


def receive(connection, size):
    data = b""
    while len(data) < size and (more := connection.recv(size - len(data))):
        data += more
    return data


def test_bytes_arrive_whole_and_no_sooner_than_the_link_allows(link):
    link.shape(40, 2)
    data = os.urandom(200_000)
    start = time.monotonic()
    with connect(link) as connection:
        connection.sendall(data)
        connection.shutdown(socket.SHUT_WR)
        assert receive(connection, len(data) + 1) == data
    assert time.monotonic() - start >= 0.04 + 0.1
    counts = link.counts()
    assert (counts.bytes_up, counts.bytes_down, counts.accepted) == (len(data), len(data), 1)


def test_round_trips_count_from_the_reset(link):
    link.preset("lan")
    with connect(link) as connection:
        for exchanges in (2, 5):
            link.reset()
            for _ in range(exchanges):
                connection.sendall(b"x")
                assert receive(connection, 1) == b"x"
            assert link.counts().round_trips == exchanges


def test_a_cut_comes_at_the_exact_byte_and_spares_later_connections(link):
    link.cut(after_bytes=7, direction="down")
    for expected in (b"0123456", b"0123456789"):
        with connect(link) as connection:
            connection.sendall(b"0123456789")
            assert receive(connection, 10) == expected
    assert link.counts().faults == 1


def test_a_frozen_link_keeps_the_rest_until_it_is_mended(link):
    link.freeze(after_bytes=4, direction="down")
    with connect(link) as connection:
        connection.sendall(b"0123456789")
        assert receive(connection, 4) == b"0123"
        assert link.counts().bytes_down == 4
        link.mend()
        assert receive(connection, 6) == b"456789"


def test_a_wrong_command_is_refused(link):
    with pytest.raises(ValueError, match="preset moon"):
        link.preset("moon")
