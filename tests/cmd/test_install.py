"""What is installed. `./dev test-install` tries the packages themselves."""

import json
import re
from pathlib import Path

from binaries import tool


def test_every_command_has_its_man_page(sonde):
    names = set(sonde.run("--list-cmds").stdout.split()) - {"version"}
    for name in list(names):
        below = re.findall(rf"^sonde {name} (\w+): ", sonde.run("help", name).stdout, re.MULTILINE)
        names |= {f"{name}-{word}" for word in below}
    assert {"pack", "sched-latency"} <= names

    places = json.loads((sonde.build / "meson-info/intro-installed.json").read_text()).values()
    pages = {Path(place).name for place in places if "/man1/" in place}
    assert pages == {"sonde.1", *(f"sonde-{name}.1" for name in names)}


def test_licence_of_every_linked_library_has_been_checked(sonde):
    page = (Path(__file__).parents[2] / "docs/install.md").read_text()
    linked = set(re.findall(r"NEEDED.*\[(lib\w+)\.so", tool("readelf", "-d", sonde.program)))
    assert "libbpf" in linked
    assert linked - {"libasan", "libubsan"} <= set(re.findall(r"\blib\w+", page))
