"""From stock wheels to passing ones by doing what doctor prints, as a user who is not root."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, conda_python, run

PACKAGES = ("markupsafe", "ujson", "msgpack")
NOBODY = 65534


@pytest.fixture
def shell():
    """Runs a script in the home of an ordinary user who has fpcc and python3.15 on PATH."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory)
        if user:
            os.chown(home, NOBODY, NOBODY)
        for folder in ("bin", "libexec"):
            shutil.copytree(BUILD / folder, home / ".local" / folder, symlinks=True)
        python = conda_python("3.15").parents[1]
        if run("test", "-x", python / "bin/python", status=None, cwd=home, **user).returncode:
            python = shutil.copytree(python, home / "python", symlinks=True)  # the checkout is in root's home
        env = {name: None for name in os.environ if name.startswith(("XDG_", "CCACHE_"))}
        env |= {"HOME": home, "PATH": f"{home}/venv/bin:{home}/.local/bin:{python}/bin:/usr/bin:/bin"}
        yield lambda script, status=0: run("bash", "-ec", script, status=status, env=env, cwd=home, **user).stdout


def test_doctors_commands_word_for_word(shell):
    assert shell("id -u") != "0\n"
    shell(f"python3.15 -m venv venv; venv/bin/pip install --only-binary :all: {' '.join(PACKAGES)}")
    versions = shell("pip freeze")
    check = "fpcc check venv/lib/*/site-packages/{markupsafe,ujson*.so,msgpack}"
    shell(check, status=1)

    first = shell("fpcc doctor", status=1)
    assert all(f"fail  {name} " in first.lower() for name in PACKAGES)
    shell(first.split("Run next:")[1])

    shell(check)
    second = shell("fpcc doctor")
    assert not [name for name in PACKAGES if name in second.lower()]
    assert shell("pip freeze") == versions
