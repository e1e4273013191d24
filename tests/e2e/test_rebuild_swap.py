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
    native,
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
FROM_WHEELS = ("--wheelhouse", "wheels")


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
    """Its swap replaces several files, from a wheel that is built already."""
    files = {"small/built.py": text(""), "small/one/_native{suffix}": native(), "small/two/_native{suffix}": native()}
    publish("small", stock=files, source=files)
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


def test_undo_keeps_what_was_changed_since_and_restores_the_rest(venv):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    [changed] = site(venv).glob("small/one/*")
    changed.write_bytes(mine := changed.read_bytes() + b"mine")
    [step] = rebuild("--undo")["steps"]
    assert step["status"] == "undone" and "small/one/" in step["notes"][0] and changed.read_bytes() == mine
    assert [name for name, entry in snapshot(venv).items() if old[name] != entry] == [str(changed.relative_to(venv))]


def test_undo_leaves_the_rebuilds_of_another_environment_on_the_path(venv):
    rebuild(*FROM_WHEELS)
    rebuild("--undo", "--python", uv_venv(path="other"), env={"PYTHONPATH": site(venv)}, status=1)
    assert is_framed(site(venv), "small")


def test_undo_stays_inside_a_copy(venv):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    shutil.copytree(venv, "copy", symlinks=True)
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
        ("0-_native*", "cut", "copy of the original is damaged"),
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


def start_until(path, *arguments, **options):
    """Its standard error ends only when all that fpcc left behind has."""
    command = ["fpcc", "rebuild", "--yes", *arguments]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)
    while not Path(path).exists():
        assert process.poll() is None
        time.sleep(0.02)
    return process


def leaves_no_work():
    return not list(Path(os.environ["XDG_CACHE_HOME"]).glob("fpcc/work/*"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_second_rebuild_is_refused_and_an_ended_one_leaves_the_old(venv, ending):
    old = snapshot(venv)
    first = start_until("testing", *FROM_WHEELS, "--test", "mkdir passed || { touch testing; exec sleep 100; }")
    for arguments in ([], ["--undo"]):
        assert "already running" in rebuild(*arguments, status=2)["errors"][0]
    rebuild("--plan")
    first.send_signal(ending)
    said = first.communicate()[1]
    assert first.returncode == -ending and ("Restored the original small" in said) == (ending == signal.SIGKILL)
    assert snapshot(venv) == old and leaves_no_work()


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_build_that_is_ended_leaves_nothing(ending):
    script = write("slow", f"#!/bin/sh\ntouch $TMPDIR/litter {Path.cwd()}/building\nexec sleep 100\n").absolute()
    script.chmod(0o755)
    publish("small", source={"small/_native{suffix}": {"command": str(script)}})
    old = snapshot(venv := uv_venv("small"))
    Path("tmp").mkdir()
    process = start_until("building", env={**os.environ, "TMPDIR": str(Path("tmp").absolute())})
    process.send_signal(ending)
    process.communicate()
    assert snapshot(venv) == old and leaves_no_work() and not list(Path("tmp").rglob("litter"))


def test_ctrl_c_at_every_step_of_a_swap_ends_with_all_old_or_all_new(venv, mishap):
    old = snapshot(venv)
    rebuild(*FROM_WHEELS)
    new = without_state(venv)
    for number in itertools.count(1):
        run("fpcc", "rebuild", "--undo", status=None)
        done = run(
            "fpcc", "rebuild", "--yes", *FROM_WHEELS, env=mishap(number, MISHAP_SIGNAL=int(signal.SIGINT)), status=None
        )
        if done.returncode == 0:
            break
        assert done.returncode == -signal.SIGINT and (snapshot(venv) == old or without_state(venv) == new), number
    assert number > 12


def test_uvs_cache_is_not_written_through_its_links():
    publish("small")
    for mode in ("hardlink", "symlink"):
        venv = uv_venv(path=mode)
        run("uv", "pip", "install", "--python", venv, f"--link-mode={mode}", "small")
        cache, old = snapshot(next(Path(os.environ["XDG_CACHE_HOME"]).glob("uv/archive-*"))), snapshot(venv)
        rebuild("--python", venv)
        assert (
            is_framed(site(venv), "small")
            and snapshot(next(Path(os.environ["XDG_CACHE_HOME"]).glob("uv/archive-*"))) == cache
        )
        rebuild("--python", venv, "--undo")
        assert snapshot(venv) == old and not is_framed(site(venv), "small")
