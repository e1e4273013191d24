"""From stock wheels to whole stacks by doing what doctor prints, as a user who is not root."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, ROOT, conda_python, run

PACKAGES = ("markupsafe", "ujson")
CHECK = "fpcc check venv/lib/python3.1?/site-packages/{markupsafe,ujson*.so}"
NOBODY = 65534


class Newcomer:
    """An ordinary user with fpcc in ~/.local, and an active venv that holds the stock wheels."""

    def __init__(self, home, version):
        self.home = home
        self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        if self.user:
            os.chown(home, NOBODY, NOBODY)
        for folder in ("bin", "libexec"):
            shutil.copytree(BUILD / folder, home / ".local" / folder, symlinks=True)
        self.env = {name: None for name in os.environ if name.startswith(("XDG_", "CCACHE_"))}
        self.env |= {"HOME": home, "PATH": f"{home}/venv/bin:{home}/.local/bin:/usr/bin:/bin"}

        python = conda_python(version).parents[1]
        if self.types(f"test -x {python}/bin/python || echo hidden"):  # the checkout is in root's home
            python = shutil.copytree(python, home / "python", symlinks=True)
        assert self.types("id -u") != "0\n"
        self.types(f"{python}/bin/python -m venv venv; venv/bin/pip install --only-binary :all: {' '.join(PACKAGES)}")

    def types(self, script, status=0):
        return run("bash", "-ec", script, status=status, env=self.env, cwd=self.home, timeout=900, **self.user).stdout


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory)


def named(report):
    return [name for name in (*PACKAGES, "fpdemo") if name in report.lower()]


def test_python_315_ends_with_whole_stacks(home):
    """setuptools gave these stock wheels frame pointers already, so a package built by meson joins them."""
    user = Newcomer(home, "3.15")
    shutil.copytree(ROOT / "examples/demo", home / "template")
    user.types("cp -r template source; pip install ./source; cp source/workload.py YOUR_SCRIPT.py")
    assert "fpcc doctor" in user.types("fpcc sample python YOUR_SCRIPT.py 2>&1", status=1)
    assert "fpcc doctor" in user.types("fpcc check --python python", status=1)

    first = user.types("fpcc doctor", status=1)
    assert "fpdemo" in named(first)
    user.types(first.split("Run next:")[1])

    user.types(CHECK)
    second = user.types("fpcc doctor")
    assert named(second) == []
    user.types(second.splitlines()[-1].lstrip("# "))
    assert "place_queens" in (home / "flame.svg").read_text()


def test_wheels_without_frame_pointers_are_rebuilt_at_their_versions(home):
    """For a user who keeps this Python as it is, only the interpreter is left to fail."""
    user = Newcomer(home, "3.13")
    versions = user.types("pip freeze")
    user.types(CHECK, status=1)

    first = user.types("fpcc doctor", status=1)
    assert named(first) == list(PACKAGES)
    assert "python=3.15" in first.split("Run next:")[1]
    last = user.types("fpcc rebuild --yes; fpcc doctor", status=1)

    user.types(CHECK)
    assert named(last.split("Examined")[1]) == []
    assert "1 problem to fix" in last
    assert user.types("pip freeze") == versions
