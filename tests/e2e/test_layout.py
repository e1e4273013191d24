"""The rules of docs/structure.md that a reader of the code relies on."""

import re

from harness import ROOT

LAYERS = ["base", "config", "python", "policy", "buildlog", "proc", "check", "sample", "run", "doctor", "report", "cli"]
SHIM_LAYERS = LAYERS[:5]


def sources(folder):
    found = list(folder.rglob("*.[ch]"))
    assert found, folder
    return found


def included_layers(source):
    return set(re.findall(r'^#include "(\w+)/', source.read_text(), re.M))


def test_a_folder_includes_only_those_above_it():
    for index, layer in enumerate(LAYERS):
        for source in sources(ROOT / "wrapper" / layer):
            assert included_layers(source) <= set(LAYERS[: index + 1]), source


def test_the_shim_includes_only_what_it_links():
    for source in sources(ROOT / "shims"):
        assert included_layers(source) <= set(SHIM_LAYERS), source


def test_low_layers_do_not_print():
    printing = re.compile(r"\b(printf|puts|perror|putchar)\(|\bstd(out|err)\b[,)]")
    for layer in LAYERS[:-2]:
        for source in sources(ROOT / "wrapper" / layer):
            code = re.sub(r'"(?:\\.|[^"\\])*"|/\*.*?\*/|format\(printf', "", source.read_text(), flags=re.S)
            # Running out of memory ends the program wherever it happens.
            assert source.name == "memory.c" or not printing.search(code), source
