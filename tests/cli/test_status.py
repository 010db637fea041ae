import json
import subprocess

import pytest

from bench.link import Link
from tests.harness import BUILD, environment, eoffload
from tests.hwctl.rig import BIG, LITTLE, Rig
from tests.offload.server import server  # noqa: F401
from tests.layer.apps import command, preloaded


def status(env=None):
    return json.loads(eoffload("status", "--json", env=env).stdout)


def ours(programs, address):
    """Other tests' programs may be running too."""
    return [each for each in programs if each["connections"][0]["server"] == address]


def test_servers_and_their_links(server):  # noqa: F811
    with Link(server.port) as link:
        link.shape(20, 2)
        env = {**server.env, "EOFFLOAD_SERVERS": f"{link.address},127.0.0.1:1"}
        up, down = status(env)["servers"]
    assert (up["address"], up["up"], down["up"]) == (link.address, True, False)
    assert up["round_trip_s"] >= 0.02 and up["up_bytes_per_s"] > 0 and up["devices"]
    assert "refused" in down["trouble"]


def test_a_program_shows_while_it_offloads(server):  # noqa: F811
    def look():
        seen.extend(ours(status()["programs"], server.address))
        assert f"app_flow ({seen[0]['pid']})  on {server.address}" in eoffload("status").stdout

    seen = []
    report = preloaded(command("flow long_history", 5), server.env, look).report
    (program,) = seen
    assert (program["pid"], program["program"]) == (report["pid"], "app_flow")
    assert 0 < program["connections"][0]["bytes_sent"] < report["bytes_sent"] + 4096
    assert ours(status()["programs"], server.address) == []


def test_leases_show_while_they_are_held(tmp_path):
    rig = Rig(tmp_path).build()
    with rig.cleanup:
        assert status(rig.env)["leases"] == []
        holder = rig.start_daemon().holder()
        holder.hold(BIG, 1_400_000)
        assert holder.pin(0, LITTLE) == 0
        frequency, pins = status(rig.env)["leases"]
        assert frequency.items() >= {"pid": holder.pid, "min_khz": 1_400_000}.items()
        assert (pins["program"], pins["pins"]) == ("holder", 1)
        assert "at 1400 to 1400 MHz" in eoffload("status", env=rig.env).stdout
        holder.close()
        assert status(rig.env)["leases"] == []


@pytest.mark.unsanitized
def test_the_live_view_goes_on():
    with subprocess.Popen([BUILD / "eoffload", "status", "--watch", "--json"], env=environment(),
                          stdout=subprocess.PIPE) as view:
        assert [json.loads(view.stdout.readline())["servers"] for _ in range(2)] == [[], []]
        view.terminate()
