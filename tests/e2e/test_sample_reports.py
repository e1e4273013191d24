"""What a run says: thresholds, the comparison with DWARF, the forecast, and each kind of output."""

# ruff: noqa: F401, F811  (the fixture `programs`)

import json
import os
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import run, write
from sampling import (
    FRAMES,
    MAIN,
    NO_FRAMES,
    SOURCES,
    TRUTH,
    both_backends,
    build_scenarios,
    programs,
    read_stacks,
    sample,
)


def half_broken(programs):
    return (programs / "scenarios", "replaced", 150, programs / "scenarios", "cut", 150)


def test_text_goes_to_standard_error_and_json_to_standard_output(programs):
    text = run("fpcc", "sample", "--dwarf", "--", *half_broken(programs), status=1)
    assert text.stdout == ""
    for line in (
        r"\d+ samples by perf at 999 Hz",
        r"  broken +\d+ +\d+\.\d%",
        rf" *\d+\.\d%  {programs}/libbare\.so",
        r" +\d+  clobbers   call_clobbering",
        r" +Rebuild it .*fpcc run.*",
        r"Forecast: rebuild libbare\.so: \d+\.\d% → \d+\.\d%.*",
        r"Failed: \d+\.\d% of \d+ stacks are complete \(95% needed\)\.",
    ):
        assert re.search(f"^{line}$", text.stderr, re.MULTILINE), f"{line}\n{text.stderr}"
    done = run("fpcc", "sample", "--json", "--min", "20", *half_broken(programs), status=0)
    report = json.loads(done.stdout)
    assert (done.stderr, report["schema"], report["ok"], report["lost"]) == ("", 1, True, 0)
    assert list(report["stacks"]) == ["complete", "gapped", "broken", "truncated", "excused"]
    judged = sum(report["stacks"][name] for name in ("complete", "gapped", "broken"))
    assert report["percent_complete"] == pytest.approx(100 * report["stacks"]["complete"] / judged, abs=0.11)


def test_excused_stacks_are_left_out_but_must_not_be_too_many(programs):
    write("fpcc.ini", "[check]\nallow = libbare.so:call_clob*\n")
    report = sample("--min-judged", "20", *half_broken(programs), status=0).report
    assert report["percent_complete_all"] < 80 < report["percent_complete"]
    assert report["excused"][0]["function"] == "call_clobbering"
    assert report["config"] == [os.path.abspath("fpcc.ini")]
    assert "80% are needed" in sample("--min-judged", "80", *half_broken(programs), status=2).stderr


@pytest.mark.parametrize(
    ("scenario", "status", "problem"), [("leaf", 0, None), ("cut", 1, "failure"), ("x", 2, "error")]
)
def test_junit(programs, scenario, status, problem):
    run("fpcc", "sample", "--junit", "junit.xml", programs / "scenarios", scenario, status=status)
    (case,) = ElementTree.parse("junit.xml").iter("testcase")
    assert [child.tag for child in case if child.tag != "system-out"] == ([problem] if problem else [])
    assert ("call_clobbering" in "".join(case.itertext())) == (scenario == "cut")


@both_backends
@pytest.mark.parametrize("scenario", ["prologue", "threads", "signalled", "sorting"])
def test_dwarf_finishes_and_agrees_with_complete_stacks_only(programs, backend, scenario):
    status = {"signalled": 2, "sorting": 1}.get(scenario, 0)
    report = sample("--backend", backend, "--dwarf", programs / "scenarios", scenario, status=status).report
    dwarf = report["dwarf"]
    assert dwarf["percent_finished"] >= 97
    assert dwarf["complete_matching"] == dwarf["complete_compared"] == dwarf["agreeing"]
    assert (dwarf["percent_agreeing"] > 90) == (scenario in ("prologue", "threads"))


def test_dwarf_never_follows_frame_pointers(programs):
    program = build_scenarios(Path("program").absolute(), "-fno-asynchronous-unwind-tables")
    report = sample("--dwarf", program, "tail", status=0).report
    assert report["dwarf"]["without_cfi"] >= 0.95 * report["samples"]
    assert report["dwarf"]["complete_matching"] <= 0.05 * report["samples"]

    report = sample("--dwarf", programs / "scenarios", "deep", status=2).report
    assert report["dwarf"]["ran_out"] >= 0.95 * report["samples"]


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu"])
@pytest.mark.parametrize("separate", [False, True])
def test_dwarf_reads_debug_frame(compression, separate):
    program = build_scenarios(Path("program").absolute(), "-fno-asynchronous-unwind-tables", "-g")
    run("objcopy", f"--compress-debug-sections={compression}", program)
    if separate:
        run("objcopy", "--only-keep-debug", program, "program.debug")
        run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program)
    assert sample("--dwarf", program, "tail", status=0).report["dwarf"]["percent_agreeing"] >= 95


def test_the_forecast_sees_behind_the_first_culprit_and_comes_true(programs):
    """A quarter of the time is sound, half needs one library, and a quarter needs the program's own code too."""
    for name in ("libbare.so", "libassembly.so", "scenarios"):
        shutil.copy(programs / name, name)
    link = ("-L.", "-lbare", "-lassembly", "-pthread", "-Wl,-rpath,$ORIGIN")
    run("gcc", *NO_FRAMES, SOURCES / "scenarios.c", *link, "-s", "-o", "bare")
    command = ("sh", "-c", "./scenarios leaf 150; ./scenarios gap 300; ./bare gap 150")

    def share_of_scenarios(result):
        """Only its frames have names. The shares differ from run to run."""
        return pytest.approx(100 * result.count(".*_spin") / result.report["samples"], abs=3)

    before = sample("--dwarf", *command, status=1)
    forecast = before.report["forecast"]
    assert [step["module"] for step in forecast[:2]] == [os.path.abspath(name) for name in ("libbare.so", "bare")]
    assert before.report["percent_complete"] < 50 < forecast[0]["percent_complete"] == share_of_scenarios(before)
    assert forecast[1]["percent_complete"] >= 97
    shutil.copy(programs / "good_plugin.so", "libbare.so")
    after = sample("--min", "50", *command, status=0)
    assert after.report["percent_complete"] == share_of_scenarios(after)


THROUGH = """
.globl through
.type through, @function
through: .cfi_startproc
    push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16
    {}
    call *%rdi
    pop %rbp; .cfi_def_cfa %rsp, 8
    ret
.cfi_endproc
.size through, . - through
.section .note.GNU-stack, "", @progbits
"""
HIDDEN = """
__attribute__((noinline)) static void inner(void (*f)(void)) { f(); __asm__ volatile(""); }
void through(void (*f)(void)) { inner(f); }
"""
SPIN_THROUGH = """
#include <time.h>
void through(void (*)(void));
static void spin(void) { while (clock() < 200000) for (volatile int i = 0; i < 1000000; i++); }
int main(void) { through(spin); return 0; }
"""


@pytest.mark.parametrize("sign", ["none", "source", "neighbours", "cfi", "bundled", "linked in"])
def test_no_gain_is_promised_from_code_that_a_rebuild_does_not_compile(sign):
    """By its instructions alone this assembly looks like a compiler's work, so each case gives one other sign.

    A library that a wheel carries is no such sign: `fpcc rebuild` builds it from its own source.
    """
    body = "lea -16(%rsp), %rbp; .cfi_def_cfa %rbp, 32" if sign == "cfi" else "xor %ebp, %ebp"
    others = "".join(f"int f{i}(int (*g)(void)) {{ return g() + {i}; }}\n" for i in range(40))
    others += "void yaml_parser_parse(void) {}" if sign == "linked in" else ""
    sources = (write("call.S", THROUGH.format(body)), write("others.c", others))
    folder = "thing.libs" if sign == "bundled" else "thing"
    library = write(f"site-packages/{folder}/libcall.so", "").absolute()
    flags = (*(FRAMES if sign == "neighbours" else NO_FRAMES), "-g" if sign == "source" else "-s")
    run("gcc", "-shared", "-fPIC", *flags, *sources, "-o", library)
    run("gcc", *FRAMES, write("main.c", SPIN_THROUGH), library, "-o", "program")
    result = sample("--dwarf", "./program", status=1)
    assert result.culprit()[0] == "libcall.so"
    is_promised = any(step["percent_complete"] > 50 for step in result.report["forecast"])
    assert is_promised == (sign in ("none", "bundled", "linked in"))


def test_a_vendored_library_without_the_flags_is_worth_a_rebuild():
    """As uvloop under Python 3.15: its own code gets the interpreter's flags, and its libuv does not."""
    calls = "".join(f"int {{0}}{i}(int (*g)(void)) {{{{ return g() + {i}; }}}}\n" for i in range(60))
    run("gcc", "-c", "-fPIC", *NO_FRAMES, write("vendored.c", calls.format("v") + HIDDEN))
    run("gcc", "-shared", "-fPIC", *FRAMES, write("own.c", calls.format("f")), "vendored.o", "-o", "libmixed.so")
    run("gcc", *FRAMES, write("main.c", SPIN_THROUGH), Path("libmixed.so").absolute(), "-o", "program")
    report = sample("--dwarf", "./program", status=1).report
    assert (report["forecast"][0]["name"], report["forecast"][0]["percent_complete"] > 90) == ("libmixed.so", True)
    assert "fpcc run" in report["blame"][0]["remedy"]


def test_each_blame_has_its_package_and_remedy(programs):
    command = (
        programs / "scenarios",
        "replaced",
        1,
        "/bin/sh",
        "-c",
        f"{programs}/scenarios cut 100; {programs}/scenarios sorting 100",
    )
    blame = {Path(entry["module"]).name: entry for entry in sample(*command, status=1).report["blame"]}
    assert (blame["libbare.so"]["package"], blame["libc.so.6"]["package"]) == (None, "libc6")
    assert "fpcc run" in blame["libbare.so"]["remedy"] != blame["libc.so.6"]["remedy"]


@pytest.mark.parametrize("is_old", [False, True])
def test_the_change_since_a_baseline(programs, is_old):
    before = sample("sh", "-c", f"{programs}/scenarios cut 100; {programs}/scenarios sorting 200", status=1).report
    if is_old:
        del before["percent_complete_perf"]
        for entry in before["blame"]:
            del entry["package"], entry["remedy"]
    write("before.json", json.dumps(before))
    shutil.copy("before.json", "report.json")  # which the next run also writes
    after = sample("--baseline", "report.json", programs / "scenarios", "leaf", 100, status=0).report
    change = after["baseline"]
    assert change["percent_complete"] == {"before": before["percent_complete"], "after": after["percent_complete"]}
    assert change["stacks"]["broken"]["before"] > 90 > 10 > change["stacks"]["broken"]["after"]
    assert (change["percent_complete_perf"] is None) == is_old
    assert [entry["name"] for entry in change["packages"][:2]] == ["libc6", "libbare.so"]
    assert change["packages"][1]["before"] > 20 > change["packages"][1]["after"] == 0
    text = run("fpcc", "sample", "--baseline", "before.json", programs / "scenarios", "gap", 100, status=1).stderr
    assert re.search(r"^ +\d+\.\d% → +\d+\.\d% +\+\d+\.\d  libbare\.so$", text, re.MULTILINE), text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "line 1"),
        ("[]", "is not a report"),
        ('{"schema": 1, "files": []}', "is not a report"),
        ('{"schema": 2}', "newer"),
    ],
)
def test_a_baseline_that_is_no_report(text, words):
    assert words in run("fpcc", "sample", "--baseline", write("x.json", text), "touch", "ran", status=2).stderr
    assert not Path("ran").exists()


def test_true_stacks_put_broken_ones_where_they_belong(programs):
    result = sample("--true-stacks", "--flamegraph", "graph.svg", programs / "scenarios", "gap_then_cut", status=1)
    result.assert_stacks(f"{MAIN};gap_then_cut;call_clobbering;gap;call_frameless;framed_spin")
    assert '<g class="culprit"><title>call_frameless' in Path("graph.svg").read_text()
    without_cfi = sample("--true-stacks", programs / "scenarios", "assembly", 100, status=1)
    without_cfi.assert_stacks(TRUTH["assembly"])


def test_true_stacks_end_the_report_with_their_share(programs):
    options = ("--true-stacks", "--folded", "stacks.txt", programs / "scenarios")
    *_, verdict, last = run("fpcc", "sample", *options, "cut", status=1).stderr.splitlines()
    stacks = read_stacks()
    whole = 100 * sum(count for stack, count in stacks.items() if stack[0] != "[") / sum(stacks.values())
    assert verdict.startswith("Failed: ")
    said = re.fullmatch(r"True stacks: (.*)% of all samples are written whole\. The exit status .*", last)
    assert 95 < float(said[1]) == pytest.approx(whole, abs=0.11)
    assert sample(*options, "assembly", status=1).report["percent_complete_true"] < 10


def test_what_check_has_recorded_of_a_stripped_library_is_excused():
    run("gcc", "-shared", "-fPIC", "-s", *NO_FRAMES, write("lib.c", HIDDEN), "-o", "libhidden.so")
    run("gcc", *FRAMES, write("main.c", SPIN_THROUGH), Path("libhidden.so").absolute(), "-o", "program")
    assert sample("./program", status=1).culprit()[:2] == ("libhidden.so", None)
    run("fpcc", "check", "--write-allow", "fpcc.ini", "libhidden.so", status=1)
    assert sample("./program", status=2).report["excused"][0]["module"].endswith("libhidden.so")
