"""What darktable-cli needs: a photo, the edits to make to it, and leave to use a CPU's device."""

import re
import struct
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from bench.rig import Environment

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
DARKTABLE = "{http://darktable.sf.net/}"

# Each module with the version of its parameters, and those as darktable's own struct.
EDITS = [
    ("nlmeans", 2, struct.pack("<4f", 2, 50, 0.5, 1)),  # radius, strength, luma, chroma
    ("sharpen", 1, struct.pack("<3f", 2, 0.5, 0.5)),  # radius, amount, threshold
    ("bilat", 3, struct.pack("<i4f", 1, 0.5, 0.5, 0.25, 0.5)),  # local contrast, by Laplacians
]

# It would switch OpenCL off for being no faster than its own code, but cannot override a --conf.
COMMAND = ("darktable-cli", "photo.jpg", "edits.xmp", "result.ppm", "--core", "--library",
           ":memory:", "--conf", "opencl=TRUE", "--conf", "opencl_device_priority=*/*/*/+0/*")


def attributes(**values: object) -> dict[str, str]:
    return {DARKTABLE + name: str(value) for name, value in values.items()}


def write_edits(path: Path) -> None:
    root = ElementTree.Element("{adobe:ns:meta/}xmpmeta")
    description = ElementTree.SubElement(
        ElementTree.SubElement(root, RDF + "RDF"), RDF + "Description",
        {RDF + "about": "", **attributes(xmp_version=4, auto_presets_applied=1,
                                         iop_order_version=2, history_end=len(EDITS))})
    history = ElementTree.SubElement(ElementTree.SubElement(description, DARKTABLE + "history"),
                                     RDF + "Seq")
    for number, (module, version, parameters) in enumerate(EDITS):
        ElementTree.SubElement(history, RDF + "li", attributes(
            num=number, operation=module, enabled=1, modversion=version, params=parameters.hex(),
            multi_name="", multi_priority=0))
    ElementTree.register_namespace("x", "adobe:ns:meta/")
    ElementTree.register_namespace("darktable", DARKTABLE.strip("{}"))
    ElementTree.ElementTree(root).write(path)


def enabling(driver: Environment) -> str:
    """darktable disables a CPU's device when it first meets it, unless it has a line like this."""
    listing = subprocess.run(["clinfo", "--list"], env=driver, stdout=subprocess.PIPE, text=True,
                             check=True, timeout=120).stdout
    name = re.sub("[^a-z0-9]", "", listing.partition("Device #0:")[2].splitlines()[0].lower())
    return f"cldevice_v4_{name}=0 0 0 16 16 128 0 0 1.000000 0.000\n"


def furnish(home: Path, drivers: list[Environment]) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-f", "lavfi", "-i",
                    "mandelbrot=size=640x480,noise=alls=20", "-frames:v", "1", home / "photo.jpg"],
                   stdin=subprocess.DEVNULL, check=True, timeout=120)
    write_edits(home / "edits.xmp")
    settings = home / ".config/darktable/darktablerc"
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("".join(map(enabling, drivers)))
