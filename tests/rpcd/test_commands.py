"""What the worker makes of commands, right and wrong, on the real driver."""

import random

import pytest

from tests.offload.server import Server
from tests.rpcd.client import CONTEXT, Client, Failed, ints, launch
from tests.rpcd.kernels import SOURCE

pytestmark = pytest.mark.threaded

READ_ONLY = 4
RGBA, UNSIGNED_INT8 = 0x10B5, 0x10DA
IMAGE2D, IMAGE3D, IMAGE2D_ARRAY, IMAGE1D, IMAGE1D_ARRAY, IMAGE1D_BUFFER = range(0x10F1, 0x10F7)
DEPENDS_ON_FAILURE, INVALID_VALUE, INVALID_MEM_OBJECT = -14, -30, -38
INVALID_ARG_INDEX, INVALID_ARG_VALUE, INVALID_ARG_SIZE, INVALID_KERNEL_ARGS = -49, -50, -51, -52
INVALID_WORK_GROUP_SIZE = -54
EVERY_KIND = [1, 2, 3, 4, 5, 7, 8, 8, 8]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), insecure=True) as server:
        yield server.address


@pytest.fixture
def client(address):
    with Client(address) as connected:
        yield connected


def image(client, image_type, **fields):
    return client.create("image", context=CONTEXT, channel_order=RGBA, channel_type=UNSIGNED_INT8,
                         image_type=image_type, **fields)


def test_a_kernel_may_follow_its_build_without_waiting(client):
    data = client.buffer(16)
    client.send(build={"id": 100, "context": CONTEXT, "source": SOURCE.encode()})
    client.send(create_kernel={"id": 101, "program": 100, "name": "add"})
    client.write(data, ints(1, 2, 3, 4))
    client.launch(101, data, data, ints(10), size=4)
    client.launch(101, size=2, global_offset=[2])
    client.send(release={"ids": [100, 101, CONTEXT]})
    assert client.read(data, 16) == ints(11, 12, 23, 24)
    assert [reply.WhichOneof("kind") for reply in client.others] == ["built"]


@pytest.mark.parametrize("size", [1, 4099, 3 * 2**20 + 5])
def test_new_buffers_hold_zeros_and_ranges_come_back(client, size):
    data = random.Random(size).randbytes(size)
    for _ in range(3):
        memory = client.buffer(2 * size)
        client.write(memory, data, x=size // 2)
        assert client.read(memory, 2 * size) == bytes(size // 2) + data + bytes(size - size // 2)
        client.write(memory, data + data)
        client.send(release={"ids": [memory]})


def test_rectangles_copies_fills_and_sub_buffers_share_bytes(client):
    parent = client.buffer(8192)
    part = client.create("sub_buffer", buffer=parent, offset=4096, size=64)
    client.send(fill={"target": {"memory": part}, "extent": {"width": 16}, "pattern": b"ab"})
    client.send(bulk=b"1234", write={"target": {"memory": part, "x": 1, "y": 1, "row_pitch": 4},
                                     "extent": {"width": 2, "height": 2}, "size": 4})
    assert client.read(parent, 16, x=4096) == b"ababa12ba34babab"
    assert client.read(part, 2, 3, row_pitch=4) == b"aba1a3"
    client.send(copy={"source": {"memory": part, "x": 1, "row_pitch": 4},
                      "target": {"memory": parent}, "extent": {"width": 2, "height": 3}})
    assert client.read(parent, 7) == b"ba1234\0"


@pytest.mark.parametrize("image_type, fields, sides", [
    (IMAGE1D, {}, (4, 1, 1)),
    (IMAGE1D_BUFFER, {}, (4, 1, 1)),
    (IMAGE1D_ARRAY, {"array_size": 3}, (4, 3, 1)),
    (IMAGE2D, {"height": 3}, (4, 3, 1)),
    (IMAGE2D_ARRAY, {"height": 3, "array_size": 2}, (4, 3, 2)),
    (IMAGE3D, {"height": 3, "depth": 2}, (4, 3, 2)),
])
def test_images_of_every_type(client, image_type, fields, sides):
    size = 4 * sides[0] * sides[1] * sides[2]
    extent = dict(zip(("width", "height", "depth"), sides))
    first, second = (
        image(client, image_type, width=4, **fields,
              buffer=client.buffer(size) if image_type == IMAGE1D_BUFFER else 0)
        for _ in range(2))
    assert client.read(first, *sides) == bytes(size)
    data = bytes(range(size))
    client.send(bulk=data, write={"target": {"memory": first}, "extent": extent, "size": size})
    client.send(fill={"target": {"memory": first, "x": 1}, "extent": {"width": 1},
                      "pattern": ints(9, 9, 9, 9)})
    data = data[:4] + b"\x09" * 4 + data[8:]
    between = client.buffer(size + 4)
    client.send(copy={"source": {"memory": first}, "target": {"memory": between, "x": 4},
                      "extent": extent})
    client.send(copy={"source": {"memory": between, "x": 4}, "target": {"memory": second},
                      "extent": extent})
    assert client.read(second, *sides) == data
    assert client.others == []


def parameters(built):
    return next(kernel for kernel in built.kernels if kernel.name == "every_kind").parameters


def test_a_build_tells_the_kinds_of_parameters_even_from_a_binary(client):
    program, built = client.build(SOURCE)
    assert [parameter.kind for parameter in parameters(built)] == EVERY_KIND
    assert [parameter.size for parameter in parameters(built)][6:8] == [16, 8]
    binaries = client.ask(get_binaries={"program": program}).binaries.binaries
    _, rebuilt = client.build(binaries=binaries)
    assert [parameter.kind for parameter in parameters(rebuilt)] == EVERY_KIND


def test_headers_compile_and_link(client):
    headers = [{"path": "deep/er/seven.h", "text": b'#include "../six.h"\n#define SEVEN SIX + 1'},
               {"path": "deep/six.h", "text": b"#define SIX 6"}]
    library, _ = client.build('#include "seven.h"\nint seven(void) { return SEVEN; }',
                              step="COMPILE", options="-I deep/er", headers=headers)
    user, _ = client.build("int seven(void); kernel void k(global int *p) { *p = seven(); }",
                           step="COMPILE")
    program, built = client.build(step="LINK", inputs=[library, user])
    assert built.code == 0
    result = client.buffer(4)
    client.launch(client.create("kernel", program=program, name="k"), result)
    assert client.read(result, 4) == ints(7)

    _, built = client.build('#include "deep/six.h"')
    assert built.code == -11 and "deep/six.h" in built.devices[0].log


@pytest.mark.parametrize("path", ["../x.h", "a/../../x.h", "/x.h", "", "a//x.h", "./x.h", "a/"])
def test_header_names_cannot_leave_the_private_folder(client, path):
    _, built = client.build(headers=[{"path": path, "text": b"x"}])
    assert built.code == INVALID_VALUE and "not a plain relative path" in built.message


def test_arguments_must_suit_their_parameters(client):
    add, data = client.kernel(SOURCE, "add"), client.buffer(4)
    picture = image(client, IMAGE2D, width=1, height=1)
    for arguments, code in [
        ((data, data), INVALID_KERNEL_ARGS),
        ((b"\x41" * 8, data, ints(1)), INVALID_ARG_VALUE),
        ((data, data, data), INVALID_ARG_VALUE),
        (({"local_size": 8}, data, ints(1)), INVALID_ARG_VALUE),
        ((picture, data, ints(1)), INVALID_MEM_OBJECT),
        ((add, data, ints(1)), INVALID_MEM_OBJECT),
        ((data, data, ints(1, 2)), INVALID_ARG_SIZE),
        ((data, data, ints(1), ints(1)), INVALID_ARG_INDEX),
        ((data, data, ints(1)), 0),
    ]:
        assert client.verdict(**launch(add, *arguments)) == code, arguments
    assert client.read(data, 4) == ints(1)
    client.send(release={"ids": [data]})
    assert client.verdict(**launch(add)) == INVALID_KERNEL_ARGS


@pytest.mark.parametrize("place, extent", [
    ({"x": 61}, {"width": 4}),
    ({"x": 2**64 - 2}, {"width": 4}),
    ({"y": 2**62, "row_pitch": 4}, {"width": 4}),
    ({}, {"width": 4, "height": 2**62, "depth": 4}),
    ({"row_pitch": 2}, {"width": 4, "height": 2}),
    ({}, {"width": 0}),
])
def test_regions_must_lie_inside_their_memory(client, place, extent):
    place = {"memory": client.buffer(64), **place}
    assert client.verdict(read={"source": place, "extent": extent}) == INVALID_VALUE
    write = {"target": place, "extent": extent, "size": 4}
    assert client.verdict(bulk=b"abcd", write=write) == INVALID_VALUE
    assert client.read(place["memory"], 64) == bytes(64)


def test_nothing_that_depends_on_a_failure_is_delivered(client):
    add = client.kernel(SOURCE, "add")
    source, first, second = client.buffer(12, READ_ONLY), client.buffer(12), client.buffer(12)
    client.write(source, ints(1, 2, 3))
    refused = client.launch(add, first, source, ints(1), size=3, local_size=[2])
    dependent = client.launch(add, second, first, size=3)
    for spoiled in (first, second):
        with pytest.raises(Failed, match="left undefined"):
            client.read(spoiled, 4)
    assert [(reply.sequence, reply.failure.code) for reply in client.others] == [
        (refused, INVALID_WORK_GROUP_SIZE), (dependent, DEPENDS_ON_FAILURE)]
    assert client.read(source, 12) == ints(1, 2, 3)
    client.write(first, ints(4, 5, 6))
    assert client.read(first, 12) == ints(4, 5, 6)


def test_a_write_to_a_sub_buffer_that_could_not_be_made_spoils_its_parent(client):
    parent = client.buffer(64)
    client.send(create_sub_buffer={"id": 100, "buffer": parent, "offset": 1, "size": 4})
    client.write(100, b"abcd")
    with pytest.raises(Failed, match="left undefined"):
        client.read(parent, 64)


def test_an_unknown_command_fails_alone(client):
    assert client.verdict() == -59
    assert client.ask(probe={}).data.size == 0


def test_printed_text_comes_before_the_sync_however_long(client):
    client.launch(client.kernel(SOURCE, "speak"), ints(20000))
    client.sync()
    text = b"".join(reply.output.text for reply in client.others).decode()
    assert text == "".join(f"line {i}\n" for i in range(20000))


def test_times_are_ordered_and_complete_over_many_launches(client):
    add, data = client.kernel(SOURCE, "add"), client.buffer(4)
    before = client.sync().now_ns
    sequences = [client.launch(add, data, data, ints(1), profile=True) for _ in range(5000)]
    reports = [client.sync(), *(reply.progress for reply in client.others)]
    times = sorted((one for report in reports for one in report.times), key=lambda t: t.sequence)
    assert [one.sequence for one in times] == sequences
    moments = [before, *(t for one in times for t in (one.started, one.ended)), reports[0].now_ns]
    assert moments == sorted(moments)
    assert sum(r.kernel_ns for r in reports) == sum(one.ended - one.started for one in times)
    assert client.read(data, 4) == ints(5000)


def test_a_probe_moves_the_bytes_asked_for(client):
    reply = client.ask(bulk=bytes(300000), probe={"upload": 300000, "download": 700001})
    assert len(client.receive_bulk(reply.data.size)) == 700001
