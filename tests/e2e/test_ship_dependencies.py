"""How install.sh gets what the build needs, on a made-up system whose package manager only takes notes."""

import os
import shutil
from pathlib import Path

import pytest
from harness import ROOT, need, run, write

BASICS = ("sh", "dirname", "grep", "paste", "sort", "tr")
INSTALL = ROOT / "install.sh"


def program(name, body):
    write(Path("bin", name), f"#!/bin/sh\n{body}\n").chmod(0o755)


def system(manager, uid=0, sudo=None):
    """It has all but CMake and Jansson. `sudo` is None where there is none, else whether it lets this user in."""
    for name in ("make", "awk", "cc", "patchelf"):
        program(name, "true")
    for name in BASICS:
        Path("bin", name).symlink_to(shutil.which(name))
    program("pkg-config", '[ "$2" != jansson ]')
    program("id", f"echo {uid}")
    if manager:
        program(manager, f'echo "{manager} $*" >>calls')
    if sudo is not None:
        program("sudo", '[ "$1" = -n ] || { echo sudo >>calls; "$@"; }' if sudo else 'echo "sudo $*" >>calls; false')
    return {"PATH": Path("bin").resolve()}


def calls():
    return Path("calls").read_text().splitlines() if Path("calls").exists() else []


@pytest.mark.parametrize(
    ("manager", "expected"),
    [
        ("apt-get", ["apt-get update", "apt-get install -y --no-install-recommends cmake libjansson-dev"]),
        ("dnf", ["dnf install -y cmake jansson-devel"]),
        ("zypper", ["zypper --non-interactive install cmake libjansson-devel"]),
        ("pacman", ["pacman -S --needed --noconfirm cmake jansson"]),
    ],
)
def test_root_installs_only_what_is_missing(manager, expected):
    said = run(INSTALL, "--dependencies", env=system(manager, sudo=True)).stderr
    assert calls() == expected
    assert said.endswith("may be too old: cmake jansson\n")


def test_nothing_is_installed_when_nothing_is_missing():
    env = system("dnf")
    program("cmake", "true")
    program("pkg-config", "true")
    run(INSTALL, "--dependencies", env=env)
    assert calls() == []


def test_sudo_is_used_where_it_needs_no_password():
    run(INSTALL, "--dependencies", env=system("pacman", uid=1000, sudo=True))
    assert calls() == ["sudo", "pacman -S --needed --noconfirm cmake jansson"]


@pytest.mark.parametrize(("sudo", "tried"), [(None, []), (False, ["sudo -n true"])])
def test_without_the_right_it_prints_the_command(sudo, tried):
    said = run(INSTALL, "--dependencies", env=system("dnf", uid=1000, sudo=sudo), status=1).stderr
    assert "\n  sudo dnf install -y cmake jansson-devel\n" in said
    assert calls() == tried


def test_an_unknown_system_is_told_what_to_install():
    assert "then try again: cmake jansson\n" in run(INSTALL, "--dependencies", env=system(None), status=1).stderr


def test_a_system_with_musl_is_refused_before_anything_is_installed():
    env = system("dnf")
    need("musl-ldd")
    program("ldd", f'PATH={os.defpath} {shutil.which("musl-ldd")} "$@"')
    assert "takes glibc" in run(INSTALL, "--dependencies", env=env, status=1).stderr
    assert calls() == []


def test_a_failing_package_manager_is_shown():
    env = system("dnf")
    program("dnf", "echo no such package; false")
    said = run(INSTALL, "--dependencies", env=env, status=1).stderr
    assert "no such package" in said
    assert "could not install cmake jansson-devel" in said


def test_an_ordinary_user_gets_a_prefix_in_their_home(tmp_path):
    said = run(INSTALL, "--uninstall", env={**system(None, uid=1000), "HOME": tmp_path}, status=1).stderr
    assert said.endswith(f"did not install fpcc in {tmp_path}/.local\n")


@pytest.mark.parametrize("arguments", [["--prefix"], ["--prefix="], ["--frobnicate"]])
def test_wrong_usage(arguments):
    assert "Usage:" in run(INSTALL, *arguments, status=2).stderr


def test_a_prefix_under_a_file_is_refused_before_the_build():
    write("file", "")
    assert "file is not a directory" in run(INSTALL, "--prefix", "file/x", status=1).stderr
