"""What the first release stored, written here as it wrote it, still opens."""

import base64
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from harness import run, write
from rebuilding import (
    builds,
    is_framed,
    only_step,
    own_index,  # noqa: F401
    project,
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    text,
    uv_venv,
)


def digest(data):
    return data and "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


@pytest.mark.parametrize("state", ["done", "pending"])
def test_a_journal_that_added_removed_and_replaced_any_kind_of_file(state):
    publish("small", stock={"small/built.py": text("by = 1"), "small/gone.py": text("by = 1")})
    before = snapshot(venv := uv_venv("small"))
    folder, changes = site(venv) / ".fpcc-rebuild/1700000000000000000-small", []
    folder.mkdir(parents=True)
    swapped = {
        "small/built.py": b"by = 2",
        "small/new/new.py": b"#",
        "small/gone.py": None,
        "small-1.0.dist-info/RECORD": b",,",
    }
    for number, (name, data) in enumerate(swapped.items()):
        path = site(venv) / name
        old = path.read_bytes() if path.exists() else None
        changes.append({"path": name, "before": digest(old), "after": digest(data), "witness": name.endswith("RECORD")})
        if old:
            path.rename(folder / f"{number}-{path.name}")
        if data:
            write(path, data.decode())
    write(folder / f"{state}.json", json.dumps({"schema": 1, "name": "small", "version": "1.0", "changes": changes}))
    run(venv / "bin/python", "-m", "compileall", "-q", site(venv) / "small/new", site(venv) / "small/built.py")
    if state == "done":
        assert statuses(rebuild("--undo")) == {"small": "undone"}
    else:
        assert "Restored the original small" in run("fpcc", "rebuild", status=2).stderr
    assert snapshot(venv) == before


@pytest.mark.parametrize("origin", ["index", "directory"])
def test_a_wheelhouse_without_a_label_or_with_the_first_kind(origin):
    source = project("small")
    publish("small")
    venv = uv_venv("small" if origin == "index" else source)
    label = Path(only_step("--wheelhouse", "wheels")["wheel"] + ".source.json")
    rebuild("--undo")
    label.unlink()
    if origin == "directory":
        names = ("library.c", "module.c", "pyproject.toml")
        listing = "".join(f"{name} {digest((source / name).read_bytes())}\n" for name in names)
        write(label, json.dumps({"schema": 1, "source": digest(listing.encode())}))
    shutil.rmtree("index")
    builds()
    report = rebuild("--wheelhouse", "wheels", env={"XDG_CACHE_HOME": Path("cache").absolute()})
    assert (builds(), is_framed(site(venv), "small")) == ([], True) and "Not using" not in report["text"]
