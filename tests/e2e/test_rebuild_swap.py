"""Swaps and their undoing, under kills, a full disk and damage."""

import itertools
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import run, write
from rebuilding import (
    SOURCES,
    is_framed,
    library,
    own_index,  # noqa: F401
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    text,
    uv_venv,
)

STATE = ".fpcc-rebuild"
FROM_WHEELS = ("--wheelhouse", "wheels", "--accept", "small")


@pytest.fixture(scope="session")
def mishap(tmp_path_factory):
    output = tmp_path_factory.mktemp("mishap") / "mishap.so"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", SOURCES / "mishap.c", "-o", output)

    def at(number, **more):
        sanitizer = f"{os.environ['ASAN_OPTIONS']}:verify_asan_link_order=0"
        return {
            "LD_PRELOAD": output,
            "MISHAP_UNDER": "site-packages",
            "MISHAP_AT": number,
            "ASAN_OPTIONS": sanitizer,
            **more,
        }

    return at


@pytest.fixture
def venv():
    """Its swap replaces, adds and removes files and directories, from a wheel that is built already."""
    stock = {"small/built.py": text("by = 'maker'"), "small.libs/libfast-0a1b2c3d.so": library()}
    publish("small", stock=stock, source={"small/built.py": text("by = 'source'"), "small/new/new.py": text("")})
    path = uv_venv("small")
    rebuild(*FROM_WHEELS)
    rebuild("--undo")
    return path


def without_state(folder):
    return {name: entry for name, entry in snapshot(folder).items() if STATE not in name}


def imports(venv):
    run(venv / "bin/python", "-S", "-c", "import small.built; small.spin(1)", cwd=site(venv))


def test_a_kill_at_every_step_of_a_swap(venv, mishap):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    new = without_state(venv)
    rebuild("--undo")
    for number in itertools.count(1):
        status = run("fpcc", "rebuild", "--yes", *FROM_WHEELS, env=mishap(number), status=None).returncode
        if status == 0:
            break
        assert status == -signal.SIGKILL
        imports(venv)
        # Either command mends it. This one would ask before it went on.
        run("fpcc", "rebuild", *(["--undo"] if number % 2 else []), status=None)
        assert snapshot(venv) == old, number
    assert number > 12 and without_state(venv) == new


def test_a_kill_at_every_step_of_an_undo(venv, mishap):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    shutil.copytree(site(venv), "rebuilt")
    for number in itertools.count(1):
        status = run("fpcc", "rebuild", "--undo", env=mishap(number), status=None).returncode
        if status != 0:
            assert status == -signal.SIGKILL
            imports(venv)
            rebuild("--undo")
        assert snapshot(venv) == old, number
        if status == 0:
            break
        shutil.rmtree(site(venv))
        shutil.copytree("rebuilt", site(venv))
    assert number > 6


def test_a_full_disk_at_every_step_of_a_swap(venv, mishap):
    old = snapshot(venv)
    for number in itertools.count(1):
        done = run("fpcc", "rebuild", "--yes", *FROM_WHEELS, env=mishap(number, MISHAP_FULL=1), status=None)
        if done.returncode == 0:
            break
        assert done.returncode == 1 and "No space left on device" in done.stderr
        assert snapshot(venv) == old, number
    assert number > 6


def test_undo_goes_back_one_rebuild_at_a_time_and_needs_no_index():
    publish("one")
    publish("two")
    first = snapshot(venv := uv_venv("one", "two"))
    rebuild("one")
    second = snapshot(venv)
    rebuild("two")
    shutil.rmtree("index")
    assert statuses(rebuild("--undo", "--plan")) == {"two": "planned"} and is_framed(site(venv), "two")
    assert (statuses(rebuild("--undo")), snapshot(venv)) == ({"two": "undone"}, second)
    assert (statuses(rebuild("--undo")), snapshot(venv)) == ({"one": "undone"}, first)
    assert "no rebuild to undo" in rebuild("--undo", status=1)["text"]


def test_undo_removes_what_python_compiled_since_and_stays_inside_a_copy(venv):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    shutil.copytree(venv, "copy", symlinks=True)
    run(
        "copy/bin/python",
        "-m",
        "compileall",
        "-q",
        site(Path("copy")) / "small/new",
        site(Path("copy")) / "small/built.py",
    )
    rebuild("--undo", "--python", "copy")
    assert snapshot("copy") == old and is_framed(site(venv), "small")


def test_undo_leaves_a_newer_install_alone(venv):
    rebuild(*FROM_WHEELS)
    publish("small", "2.0")
    run("uv", "pip", "install", "small==2.0")
    upgraded = without_state(venv)
    [step] = rebuild("--undo")["steps"]
    assert step["status"] == "held" and "installed anew" in step["reason"]
    assert snapshot(venv) == upgraded


@pytest.mark.parametrize(
    ("file", "contents", "cause"),
    [
        ("done.json", '{"schema": 1, "na', "damaged"),
        ("done.json", '{"schema": 1, "name": "small", "version": "1", "changes": [{"path": 3}]}', "damaged"),
        ("done.json", '{"schema": 2}', "a later fpcc"),
        ("*_native*", "cut", "copy of the original is damaged"),
    ],
)
def test_damaged_history_is_named_and_nothing_changes(venv, file, contents, cause):
    rebuild(*FROM_WHEELS)
    [path] = (site(venv) / STATE).glob(f"*/{file}")
    write(path, contents)
    before = snapshot(venv)
    [error] = rebuild("--undo", status=2)["errors"]
    assert str(path) in error and cause in error and snapshot(venv) == before
    rebuild()
    if file == "done.json":
        path.rename(path.with_name("pending.json"))
        assert cause in rebuild(status=2)["errors"][0]
    imports(venv)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_second_rebuild_is_refused_and_an_ended_one_leaves_the_old(venv, ending):
    old = snapshot(venv)
    command = ["fpcc", "rebuild", "--yes", *FROM_WHEELS, "--test", "touch testing; exec sleep 100"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL) as first:
        while not Path("testing").exists():
            assert first.poll() is None
            time.sleep(0.02)
        for arguments in ([], ["--undo"]):
            assert "already running" in rebuild(*arguments, status=2)["errors"][0]
        first.send_signal(ending)
    assert first.returncode == -ending
    if ending == signal.SIGKILL:
        assert "Restored the original small" in run("fpcc", "rebuild", status=2).stderr
    assert snapshot(venv) == old


def test_uvs_cache_is_not_written_through_its_links():
    publish("small")
    for mode in ("hardlink", "symlink"):
        venv = uv_venv(path=mode)
        run("uv", "pip", "install", "--python", venv, f"--link-mode={mode}", "small")
        cache, old = snapshot(Path(os.environ["XDG_CACHE_HOME"], "uv")), snapshot(venv)
        rebuild("--python", venv)
        assert is_framed(site(venv), "small") and snapshot(Path(os.environ["XDG_CACHE_HOME"], "uv")) == cache
        rebuild("--python", venv, "--undo")
        assert snapshot(venv) == old and not is_framed(site(venv), "small")
