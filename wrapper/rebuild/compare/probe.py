"""Answers python_probe.c from inside the environment's Python: a line of JSON for each line of questions."""

# ruff: noqa: E402
from __future__ import annotations

import sys

# The current directory's modules must not stand in for the environment's.
sys.path[:] = [entry for entry in sys.path if entry]

import importlib
import json
import os
import signal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SECONDS_FOR_ONE = 120


def public_names(owner: object, prefix: str = "", depth: int = 3) -> list[str]:
    found = []
    for name in [name for name in dir(owner) if not name.startswith("_")]:
        found.append(prefix + name)
        try:
            value = getattr(owner, name)
        except Exception:
            continue
        kind = type(value)
        # cffi's libraries and PyO3's submodules have no file of their own.
        if depth and (kind.__name__ == "Lib" or (kind is type(sys) and not getattr(value, "__spec__", None))):
            found += public_names(value, f"{prefix}{name}.", depth - 1)
        if issubclass(kind, type):
            found += [f"{prefix}{name}.{member}" for member in vars(value) if str(member)[:1] != "_"]
    return found


def look_at_module(name: str, preparers: list[str]) -> dict[str, Any]:
    for preparer in preparers:
        try:
            importlib.import_module(preparer)
        except (Exception, SystemExit):
            continue
    module = importlib.import_module(name)
    return {"file": module.__file__, "names": public_names(module)}


def values_of(path: str, expression: str) -> list[str]:
    """docs/recipes.md describes what an expression can use."""
    import ctypes
    import re

    def text(function: Any, *arguments: object) -> str:
        function.restype = ctypes.c_char_p
        return str(function(*arguments).decode())

    def after(start: str) -> str | None:
        with open(path, "rb") as file:
            found = re.search(re.escape(start.encode()) + rb"(\d+(\.\d+)+)", file.read())
        return found[1].decode() if found else None

    names = {"module": importlib.import_module, "text": text, "after": after, "suffix": path.rpartition(".so.")[2]}
    if re.search(r"\blib\b", expression):
        names["lib"] = ctypes.CDLL(path)
    value = eval(expression, names)
    return [value] if isinstance(value, str) else [str(item) for item in value]


def look(kind: str, subject: str, detail: str, is_prepared: bool) -> dict[str, Any]:
    signal.alarm(SECONDS_FOR_ONE)
    try:
        if kind == "module":
            return look_at_module(subject, detail.split() if is_prepared else [])
        return {"names": values_of(subject, detail if kind == "values" else "lib and []")}
    except BaseException as error:
        return {"problem": f"{type(error).__name__}: {error}".replace("\0", " ").encode(errors="replace").decode()}


def answer_into(pipe: int, questions: list[list[str]], is_prepared: bool) -> None:
    # Not importlib.invalidate_caches, which would import importlib.metadata in every fork.
    sys.path_importer_cache.clear()
    # What a start-up hook has loaded is the file as it was then.
    tops = {subject.partition(".")[0] for kind, subject, _ in questions if kind == "module"}
    if tops & sys.modules.keys() and len(sys.argv) == 1:
        os.set_inheritable(pipe, True)
        with open("/proc/self/cmdline", "rb") as file:
            words = file.read().split(b"\0")[:-1]
        os.execv(sys.executable, [*words, json.dumps([pipe, questions, is_prepared]).encode()])
    with open(pipe, "w") as answers:
        for kind, subject, detail in questions:
            print(json.dumps(look(kind, subject, detail, is_prepared)), file=answers, flush=True)


def ask_fork(questions: list[list[str]], is_prepared: bool) -> list[dict[str, Any]]:
    """A fork that a module kills is followed by another, for the questions that are left."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            answer_into(writing, questions, is_prepared)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as lines:
        answers = [json.loads(line) for _, line in zip(questions, lines)]  # noqa: B905
    number = os.waitpid(child, 0)[1] & 127
    if len(answers) < len(questions):
        answers.append({"problem": f"Python died, by signal {number}" if number else "Python exited"})
    rest = questions[len(answers) :]
    return answers + ask_fork(rest, is_prepared) if rest else answers


def serve() -> None:
    with open(0, encoding="utf-8", closefd=False) as lines, open(0, "w", closefd=False) as replies:
        for line in lines:
            questions = json.loads(line)
            answers = ask_fork(questions, False)
            for index, question in enumerate(questions):
                if "problem" in answers[index] and question[0] == "module" and question[2]:
                    answers[index] = ask_fork([question], True)[0]
            print(json.dumps(answers), file=replies, flush=True)


if len(sys.argv) > 1:
    answer_into(*json.loads(sys.argv[1]))
    os._exit(0)
serve()
