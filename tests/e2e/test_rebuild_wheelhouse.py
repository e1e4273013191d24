"""--wheelhouse: nothing is compiled twice, and no wheel is taken on trust."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from harness import conda_python, run, write
from rebuilding import (
    MODULE,
    answer,
    builds,
    is_framed,
    native,
    only_step,
    own_index,  # noqa: F401
    project,
    publish,
    rebuild,
    site,
    snapshot,
    uv_venv,
)


@pytest.fixture
def wheel():
    calls_libc = {MODULE: native("-DANSWER=getpid()")}
    publish("small", stock=calls_libc, source=calls_libc)
    uv_venv("small", path="first")
    [step] = rebuild("--python", "first", "--wheelhouse", "wheels")["steps"]
    assert (step["compiled"], builds()) == (True, ["small"])
    return Path(step["wheel"])


def test_a_second_environment_needs_no_source_and_no_installer(wheel):
    venv = uv_venv("small")
    shutil.rmtree("index")
    [step] = rebuild("--wheelhouse", "wheels", env={"PATH": Path(shutil.which("fpcc")).parent})["steps"]
    assert (step["status"], step["compiled"], step["wheel"], builds()) == ("installed", False, str(wheel), [])
    assert is_framed(site(venv), "small")


def test_uv_sync_keeps_the_rebuild_and_a_new_venv_gets_it_back():
    publish("small")
    write(
        "pyproject.toml",
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.15"\ndependencies = ["small"]\n',
    )
    sync = ("uv", "sync", "--python", conda_python("3.15"))
    for compiled in (["small"], []):
        shutil.rmtree(".venv", ignore_errors=True)
        run(*sync)
        rebuild("--wheelhouse", "wheels")
        for again in (sync, (*sync, "--frozen"), ("uv", "run", "python", "-c", "import small")):
            run(*again)
        assert is_framed(site(Path(".venv")), "small") and builds() == compiled


def test_a_uv_project_is_rebuilt_from_the_index_that_its_lock_names():
    publish("small", index="private")
    Path(os.environ["XDG_CONFIG_HOME"], "uv/uv.toml").unlink()
    write(
        "pyproject.toml",
        """[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.15"\ndependencies = ["small"]
[tool.uv.sources]\nsmall = { index = "private" }
[[tool.uv.index]]\nname = "private"\nurl = "private"\nformat = "flat"\nexplicit = true
[[tool.uv.index]]\nname = "public"\nurl = "index"\nformat = "flat"\ndefault = true\n""",
    )
    run("uv", "sync", "--python", conda_python("3.15"))
    rebuild()
    assert builds() == ["small"]


def repacked(wheel, change):
    with zipfile.ZipFile(wheel) as old:
        members = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(wheel, "w") as new:
        for name, data in change(members).items():
            new.writestr(name, data)


def remade(wheel, old, new):
    """With a true RECORD."""
    repacked(
        wheel,
        lambda members: {n: re.sub(rb"sha256=[\w-]+", b"", data.replace(old, new)) for n, data in members.items()},
    )


def without(members, part):
    return {name: data for name, data in members.items() if part not in name}


DAMAGE = {
    "cut short": (lambda wheel: wheel.write_bytes(wheel.read_bytes()[:-200]), "damaged"),
    "altered": (lambda wheel: repacked(wheel, lambda m: {**m, "small/__init__.py": b"#"}), "does not match its RECORD"),
    "added to": (lambda wheel: repacked(wheel, lambda m: {**m, "extra.pth": b""}), "extra.pth is not in its RECORD"),
    "thinned": (lambda wheel: repacked(wheel, lambda m: without(m, "__init__")), "it lacks small/__init__.py"),
    "climbing": (lambda wheel: repacked(wheel, lambda m: {"../../../out": b"", **m}), "leads out of the archive"),
    "stock": (lambda wheel: shutil.copy(next(Path("index").glob("*.whl")), wheel), "still lack frame pointers"),
    "for a later glibc": (lambda wheel: remade(wheel, b"GLIBC_2.2.5", b"GLIBC_2.99\0"), "needs GLIBC_2.99"),
    "renamed": (lambda wheel: shutil.move(publish("small", "0.9"), wheel), "it holds small 0.9, not small 1.0"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_wheel_is_named_and_not_used(wheel, damage):
    before = snapshot(venv := uv_venv("small"))
    spoil, cause = DAMAGE[damage]
    spoil(wheel)
    shutil.rmtree("index")
    report = rebuild("--wheelhouse", "wheels", status=1)
    assert f"Not using {wheel}: " in report["text"] and cause in report["text"]
    assert snapshot(venv) == before


def test_a_wheel_for_another_python_version_or_machine_is_passed_over(wheel):
    uv_venv("small")
    for ours, theirs in (
        ("cp315", "cp313"),
        ("-1.0-", "-1.1-"),
        (os.uname().machine, "s390x"),
        ("315-linux", "315t-linux"),
    ):
        shutil.copy(wheel, wheel.with_name(wheel.name.replace(ours, theirs)))
    wheel.unlink()
    report = rebuild("--wheelhouse", "wheels", env={"XDG_CACHE_HOME": Path("cache").absolute()})
    assert builds() == ["small"] and "Not using" not in report["text"] and len(list(Path("wheels").glob("*.whl"))) == 5


def test_a_wheel_of_a_directory_is_used_only_for_the_same_program():
    source = project("small")
    for number, (edit, compiled) in enumerate((("", ["small"]), ("", []), ("#define ANSWER 2\n", ["small"]))):
        write(source / "module.c", edit + (source / "module.c").read_text())
        shutil.rmtree(".venv", ignore_errors=True)
        uv_venv("--no-cache", source)
        rebuild("--wheelhouse", "wheels", env={"XDG_CACHE_HOME": Path(f"cache{number}").absolute()})
        assert (builds(), answer()) == (compiled, 2 if edit else 1)


def test_a_version_that_was_published_again_does_not_get_the_earlier_code(wheel):
    other = {MODULE: native("-DANSWER=2")}
    publish("small", stock=other, source=other)
    uv_venv("--no-cache", "small")
    assert "built from another source" in rebuild("--wheelhouse", "wheels")["text"]
    assert (builds(), answer()) == (["small"], 2)


def test_a_kept_build_is_used_exactly_while_its_inputs_are_the_same():
    publish("small")
    uv_venv("small")
    Path("include").mkdir()
    changes = [
        {},
        {"CPATH": Path("include").absolute()},
        {"FPCC_SKIP": "none.c"},
        {"CC": "gcc"},
        {"BUILD_HASH": "sha512"},
    ]
    for variables in changes:
        for more, compiled in (({}, True), ({"UNRELATED": "1", "CFLAGS": "-O0"}, False)):
            assert only_step(env={**variables, **more})["compiled"] is compiled, variables
            rebuild("--undo")
    for kept in Path(os.environ["XDG_CACHE_HOME"]).glob("fpcc/builds-1/*/products/*.whl"):
        kept.write_bytes(b"cut")
    assert only_step()["compiled"]
