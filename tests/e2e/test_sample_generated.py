"""Code made at run time: judged by its bytes or the stack, and otherwise neither blamed nor passed."""

import os

import pytest
from harness import conda_python, need, run, write
from sampling import FRAMES, MAIN, SOURCES, both_backends, sample

NAME = r'made: <at> "run" & \\x1[bB]\[time'
NAMELESS = r"\[generated\]"
HOT_LOOP = """
import time
def work(end):
    while time.process_time() < end:
        x = 0
        for i in range(1_000_000):
            x = x + i & 255
work(0.5 + 10 * time.process_time())
"""


@pytest.fixture(scope="session")
def jit(tmp_path_factory):
    output = tmp_path_factory.mktemp("jit") / "jit"
    run("gcc", *FRAMES, SOURCES / "jit.c", "-o", output)
    return output


def sample_mapped(*arguments, **options):
    result = sample(*arguments, **options)
    os.remove(result.stdout.strip())
    return result


@pytest.mark.parametrize("code", ["framed", "leaving", "framed_opaque"])
def test_nameless_code_with_a_frame_passes(jit, code):
    sample(jit, code, status=0).assert_stacks(f"{MAIN};enter;{NAMELESS};spin")


@both_backends
def test_named_code(jit, backend):
    result = sample_mapped("--backend", backend, "--dwarf", jit, "framed", "named", status=0)
    result.assert_stacks(f"{MAIN};enter;{NAME};spin")
    assert result.report["dwarf"]["percent_finished"] < 10


@both_backends
def test_the_trampoline_of_python_3_12_hides_its_caller_and_is_not_blamed(jit, backend):
    result = sample_mapped("--backend", backend, "--dwarf", jit, "frameless", "python", status=0)
    result.assert_stacks(rf"{MAIN};enter;py::f:a\.py;spin")
    assert result.report["dwarf"]["complete_matching"] >= 0.95 * result.report["samples"]


@pytest.mark.parametrize(
    ("code", "stacks", "verdict"),
    [
        ("frameless", rf"\[gapped\] {NAMELESS};{MAIN};enter", "frameless"),
        ("saving", rf"\[gapped\] {NAMELESS};{MAIN};enter", "frameless"),
        ("clobbering", rf"\[broken\] {NAMELESS}", "clobbers"),
    ],
)
def test_code_that_loses_a_frame_is_blamed_with_or_without_a_name(jit, code, stacks, verdict):
    nameless = sample(jit, code, status=1)
    nameless.assert_stacks(f"{stacks};{NAMELESS};spin")
    assert nameless.culprit() == ("[generated]", None, verdict)
    named = sample_mapped(jit, code, "named", status=1)
    named.assert_stacks(f"{stacks};{NAME};spin")
    assert named.culprit()[2] == verdict


def test_code_that_nothing_settles_is_unverified_and_no_other_stacks_pass_for_it(jit):
    command = ("sh", "-c", f"{jit} frameless_opaque; {jit} framed; {jit} framed")
    result = sample("--min-judged", "10", *command, status=2)
    assert result.report["unverified"] >= result.count(rf"\[excused\] {NAMELESS};.*;spin") > 30
    assert "[generated]" not in [entry["module"] for entry in result.report["blame"]]
    assert "cannot tell" in result.messages("errors")
    sample("--min-judged", "10", "--allow", "?generated?:*", *command, status=0)


@pytest.mark.parametrize(("kind", "words"), [("stale", "older than the process"), ("foreign", "does not belong")])
def test_a_map_that_is_not_the_processes_own_is_not_believed(jit, kind, words):
    if kind == "foreign" and os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    result = sample_mapped(jit, "framed", kind, status=0)
    result.assert_stacks(f"{MAIN};enter;{NAMELESS};spin")
    assert words in result.messages("warnings")


def test_pythons_jit():
    script = write("work.py", HOT_LOOP)
    result = sample(conda_python("3.15"), "-S", script, env={"PYTHON_JIT": "1"}, status=0)
    assert result.count(rf"(?!\[).*;Py_BytesMain;.*;_PyJIT_Entry;{NAMELESS}.*") > 0.7 * result.report["samples"]


def test_java_passes_only_if_it_preserves_the_frame_pointer():
    need("java", "javac")
    run("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", SOURCES / "Work.java")
    assert sample("java", "-XX:+PreserveFramePointer", "Work", status=0).count(rf"(?!\[).*;{NAMELESS}") > 100
    assert sample("java", "Work", status=1).culprit()[0] == "[generated]"
