"""One program for all of rpcd's tests, so that it is compiled once."""

from tests.rpcd.client import ints, launch

SOURCE = """
kernel void add(global int *to, global const int *from, int amount)
{
    to[get_global_id(0)] = from[get_global_id(0)] + amount * EOFFLOAD_WHERE;
}

kernel void speak(int lines)
{
    for (int i = 0; i < lines; i++)
        printf("line %d\\n", i);
}

kernel void spin(volatile global int *zero)
{
    while (!*zero)
        continue;
}

kernel void crash(volatile global int *null)
{
    *null = 1;
}

typedef struct { int a; float b[3]; } pair;

kernel void every_kind(global int *a, constant int *b, local int *c, read_only image2d_t d,
                       write_only image2d_t e, sampler_t f, float3 g, long h, pair i) {}
"""


def check_work(client, number=1):
    """Has the server add something up."""
    data = client.buffer(8)
    client.write(data, ints(number, -number))
    client.launch(client.kernel(SOURCE, "add"), data, data, ints(5), size=2)
    assert client.read(data, 8) == ints(5 + number, 5 - number)


def start_spinning(client):
    """Keeps the worker waiting for a kernel that never ends."""
    client.ask(confirm=True, **launch(client.kernel(SOURCE, "spin"), client.buffer(4)))
    client.send(sync={})


def crash_worker(client):
    """Returns the launch's sequence number and the server's last reply."""
    sequence = client.launch(client.kernel(SOURCE, "crash"), 0)
    return sequence, client.receive()
