"""The flame graph, as a picture and in a real browser."""

# ruff: noqa: F401, F811  (the fixture `programs`)

import html
import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import conda_python, need, run, write
from sampling import FRAMES, SOURCES, programs, sample

FOUND = [0xF5, 0x6B, 0xE8]


def open_in_chromium():
    need("chromium")
    shutil.copy(SOURCES / "probe.html", ".")
    offline = ("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic")
    flags = (
        "--headless",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--disable-gpu",
        "--no-first-run",
        "--allow-file-access-from-files",
    )
    page = run("chromium", *flags, *offline, "--user-data-dir=browser", "--dump-dom", Path("probe.html").absolute())
    return json.loads(html.unescape(re.search("<pre>(.+?)</pre>", page.stdout)[1]))


def test_flame_graph_in_a_browser(programs):
    hot = "def hot():\n    while time.process_time() < 0.2:\n        sum(i for i in range(100000))\n"
    write("script.py", f"import time\n{hot}def outer():\n    hot()\nouter()\n")
    scenarios = "; ".join(f"{programs}/scenarios {name} 100" for name in ("tail", "cut", "leaf", "fairly_deep"))
    command = f"{scenarios}; {conda_python('3.15')} -S script.py"
    result = sample("--python-names", "--min", "0", "--flamegraph", "graph.svg", "sh", "-c", command, status=0)
    assert not re.search(r"href|src=|url\(|@import", Path("graph.svg").read_text())
    seen = open_in_chromium()

    def frame(name, view="first"):
        return max((f for f in seen[view] if f["name"].startswith(name)), key=lambda f: f["width"])

    assert frame("Py_BytesMain")["x"] < frame("leaf")["x"] < frame("tail")["x"]
    heading, culprit = frame("[broken] libbare.so"), frame("call_clobbering")
    assert (culprit["x"], culprit["y"] > heading["y"]) == (heading["x"], True)
    strongest = {
        name: "rgb"[max(range(3), key=frame(name)["colour"].__getitem__)] for name in ("call_c", "main", "py::")
    }
    assert strongest == {"call_c": "r", "main": "g", "py::": "b"}
    assert re.fullmatch(r"\d+ \(\d+\.\d%\)  libbare\.so  call_clobbering", seen["hover"])
    zoomed = [f["name"] for f in seen["zoomed"] if f["name"] not in ("[signal]", "finish")]  # the timer's handler
    assert zoomed == ["all", "[broken] libbare.so", "call_clobbering", "framed_spin"]
    assert frame("call_clobbering", "zoomed")["width"] == frame("all")["width"]
    assert seen["last"] == seen["first"]
    assert not [f for f in seen["first"] if f["overflows"]]

    deepest = max(stack.count(";") + 1 for stack in result.stacks)
    assert len({f["y"] for f in seen["first"]}) == deepest + 1 > 300
    assert max(f["y"] for f in seen["first"]) < seen["height"]

    assert {f["name"] for f in seen["searched"] if f["colour"] == FOUND} == {"descend"}
    assert seen["matched"].startswith(f"in {result.count('.*;descend;.*|.*;descend')} (")

    assert all(f["name"].startswith(("all", "py::", "[")) for f in seen["python"])
    outer, hot = frame("py::outer", "python"), frame("py::hot:", "python")
    assert (hot["y"] - outer["y"], hot["width"]) == (18, pytest.approx(frame("py::hot:")["width"], abs=0.001))
    assert seen["back"] == seen["first"]


def test_the_plain_picture_has_every_row(programs):
    sample("--backend", "ptrace", "--flamegraph", "graph.svg", programs / "scenarios", "deep", status=0)
    picture = ElementTree.parse("graph.svg").getroot()
    rows = {float(box.get("y")) for box in picture.iterfind("{*}g/{*}g/{*}rect")}
    assert len(rows) > 5000
    assert max(rows) < float(picture.get("height"))


def test_flame_graph_escapes_names_and_may_be_empty():
    run("gcc", *FRAMES, SOURCES / "jit.c", "-o", "jit")
    os.remove(sample("--flamegraph", "graph.svg", "./jit", "framed", "named", status=0).stdout.strip())
    assert 'made; <at> "run" & \\x1b[time' in "".join(ElementTree.parse("graph.svg").getroot().itertext()).lower()
    sample("--flamegraph", "graph.svg", "./absent", status=2)
    assert "0 samples" in "".join(ElementTree.parse("graph.svg").getroot().itertext())
