"""What the tests of the shim share."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

from harness import INPUTS, run, write

KEEP = "-fno-omit-frame-pointer"
LEAF = "-mno-omit-leaf-frame-pointer"
CALL = INPUTS / "call.c"
CLANGS = ["clang", "clang-19"]
COMPILERS = ["gcc", *CLANGS]


def flags(*arguments, **options):
    return run("fpcc", "flags", *arguments, **options).stdout.split()


def built(*command, **options):
    """The bytes of the object that a compile gives."""
    run(command[0], *command[1:], "-c", "-o", "built.o", **options)
    return Path("built.o").read_bytes()


def framed(compiler="gcc", source=CALL):
    """What the real compiler makes of a source at -O2 with the flags, having shown that they make a difference."""
    with_flags = built(compiler, "-O2", source, KEEP, LEAF)
    assert with_flags != built(compiler, "-O2", source)
    return with_flags


def records(log="log"):
    return [json.loads(line) for line in Path(log).read_text().splitlines()]


def outcomes(log="log"):
    return [record["outcome"] for record in records(log)]


def script(path, body):
    path = write(path, f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path.absolute()


def spy(compiler, path=None, first=":"):
    """A wrapper of a real compiler that notes its arguments in the file `calls`, and runs `first` for a compile."""
    calls = Path("calls").absolute()
    body = f'case "$*" in */dev/null | *-dumpmachine) ;; *) echo "$*" >> {calls}; {first} ;; esac'
    return script(path or f"spy/{compiler}", f'{body}\nexec {shutil.which(compiler)} "$@"')


def calls():
    return Path("calls").read_text().splitlines()


def shim_names(directory, *names):
    """A directory in which these names lead to the shim."""
    Path(directory).mkdir(parents=True, exist_ok=True)
    for name in names:
        Path(directory, name).symlink_to(shutil.which("fpcc"))
    return Path(directory).absolute()


def path_with(*directories):
    return ":".join([*map(str, directories), os.environ["PATH"]])


def on_terminal(*command, env=None):
    """Runs a command with a terminal of its own as all its streams, and returns what appeared there."""
    master, slave = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", *map(str, command)],
        stdin=slave,
        stdout=slave,
        stderr=slave,
        env={**os.environ, "TERM": "xterm", **(env or {})},
    )
    os.close(slave)
    shown = b""
    try:
        while chunk := os.read(master, 65536):
            shown += chunk
    except OSError:
        pass
    os.close(master)
    process.wait()
    return shown.decode()
