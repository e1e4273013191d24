"""Both sources, on programs whose true stacks are known by construction."""

# ruff: noqa: F401, F811  (the fixture `programs`)

import shutil
from pathlib import Path

import pytest
from harness import INPUTS, build_go, need, run
from sampling import FRAMES, MAIN, ROOT, SOURCES, TRUTH, both_backends, build_scenarios, programs, sample

CULPRITS = {
    "signalled_in_library": ("libbare.so", "call_clobbering", "clobbers"),
    "gap": ("libbare.so", "call_frameless", "frameless"),
    "cut": ("libbare.so", "call_clobbering", "clobbers"),
    "cut_above_leaf": ("libbare.so", "call_clobbering", "clobbers"),
    "gap_then_cut": ("libbare.so", "call_frameless", "frameless"),
    "assembly": ("libassembly.so", "call_from_assembly", "clobbers"),
}
FAST = ("--rate", "2000")


def status_of(scenario):
    """A stack through a signal handler is excused, which leaves too few to judge."""
    return 1 if scenario in CULPRITS else 2 if "signalled" in scenario else 0


@both_backends
@pytest.mark.parametrize("scenario", TRUTH)
def test_class_and_culprit(programs, backend, scenario):
    result = sample("--backend", backend, *FAST, programs / "scenarios", scenario, status=status_of(scenario))
    result.assert_stacks(TRUTH[scenario])
    assert result.report["backend"] == backend
    if scenario in CULPRITS:
        assert result.culprit() == CULPRITS[scenario]


@both_backends
@pytest.mark.parametrize(("scenario", "callback"), [("sorting", "compare"), ("exiting", "exit_handler")])
def test_a_callback_from_libc_is_not_at_the_root(programs, backend, scenario, callback):
    """This needs a libc without frame pointers, such as Debian's."""
    result = sample("--backend", backend, *FAST, programs / "scenarios", scenario, status=1)
    result.assert_stacks(rf"\[broken\] libc\.so\.6;[^;]+;{callback};framed_spin")


@pytest.fixture(scope="session", params=["gcc -static", "musl-gcc", "musl-gcc -static", "clang -no-pie"])
def other_build(request, tmp_path_factory):
    compiler, *flags = request.param.split()
    need(compiler)
    if compiler != "clang":
        return build_scenarios(tmp_path_factory.mktemp("build") / "scenarios", *flags, compiler=compiler)
    output = tmp_path_factory.mktemp("build") / "scenarios"
    sources = (SOURCES / "scenarios.c", "-Wl,--unresolved-symbols=ignore-all")
    run(compiler, *FRAMES, *flags, "-pthread", *sources, "-o", output)
    return output


@pytest.mark.parametrize(
    ("backend", "scenario"), [("perf", "prologue"), ("perf", "threads"), ("perf", "signalled"), ("ptrace", "threads")]
)
def test_other_compilers_and_c_libraries(other_build, backend, scenario):
    sample("--backend", backend, *FAST, other_build, scenario, status=status_of(scenario)).assert_stacks(
        TRUTH[scenario]
    )


@both_backends
@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_stripped_static_program_has_a_root_and_callbacks_do_not(backend, compiler):
    need(compiler)
    program = build_scenarios(Path("program").absolute(), "-static", "-s", compiler=compiler)
    for scenario, stacks in (("leaf", r"(program\+0x\w+;?){4}"), ("exiting", r"\[(broken|gapped)\] program;.*")):
        # Without names, start-up cannot be told from the loop.
        result = sample("--backend", backend, *FAST, program, scenario, status=int(scenario == "exiting"))
        result.assert_stacks(stacks, landing=".*", percent=95)


@pytest.mark.parametrize("flags", ["", "-s -w"])
def test_go(flags):
    build_go(SOURCES / "spin.go", "program", flags)
    result = sample("--dwarf", "./program", env={"GODEBUG": "asyncpreemptoff=1"}, status=0)
    result.assert_stacks(r"runtime\.goexit(\.abi0)?;runtime\.main;main\.main;main\.spin", landing=r"main\.spin")


@both_backends
def test_exceptions(backend):
    run("g++", *FRAMES, SOURCES / "exceptions.cpp", "-o", "program")
    sample("--backend", backend, *FAST, "./program", status=0).assert_stacks(
        rf"{MAIN};attempt\([^;]*;guarded\(\)[^;]*;Guard::~Guard\(\);spin\(\)", rf"{MAIN};attempt\([^;]*;spin\(\)"
    )
    throwing = sample("--backend", backend, *FAST, "./program", "always", status=1)
    assert throwing.culprit()[0].startswith(("libgcc_s", "libstdc++"))
    assert not [entry for entry in throwing.report["blame"] if entry["module"].endswith("/program")]


@both_backends
def test_a_library_in_the_place_of_a_closed_one(programs, backend):
    plugins = (programs / "good_plugin.so", programs / "bad_plugin.so")
    result = sample("--backend", backend, *FAST, programs / "scenarios", "plugins", 200, *plugins, status=1)
    calls = f"{MAIN};plugins;call_frameless;framed_spin"
    result.assert_stacks(calls, rf"\[gapped\] bad_plugin\.so;{calls}")


@both_backends
def test_no_sample_is_judged_by_the_library_that_was_there_before(programs, backend):
    """Judged by the good one, a stack through the bad one would lack `plugins` and still be called complete."""
    kinds = ["good", "bad"] * 20 + ["good"] * 20  # nothing reads the maps after the last samples
    plugins = [shutil.copy(programs / f"{kind}_plugin.so", f"./{kind}{i}.so") for i, kind in enumerate(kinds)]
    result = sample("--backend", backend, "--rate", "8000", programs / "scenarios", "plugins", 8, *plugins, status=1)
    assert result.count(r"\[gapped\] bad\d+\.so;.*;framed_spin") >= 30
    assert not result.count(f"{MAIN};call_frameless;framed_spin")


@both_backends
@pytest.mark.parametrize("scenario", ["replaced", "replaced_by_thread"])
def test_exec(programs, backend, scenario):
    program = programs / "scenarios"
    result = sample("--backend", backend, *FAST, program, scenario, 200, program, "cut", 200, status=1)
    result.assert_stacks(rf"{MAIN};{scenario};leaf_spin", TRUTH["cut"])


@both_backends
def test_the_vdso_is_a_module(programs, backend):
    options = ("--backend", backend, "--dwarf", "--allow", "libc.so*:*", "--min-judged", "100")
    result = sample(*options, programs / "scenarios", "clock_reader", status=2)
    result.assert_stacks(rf".*{MAIN};clock_reader(;.*)?", landing=r"clock_reader|\w*clock_gettime|\[vdso\].*")
    assert result.count(r".*clock_reader;[^;]*clock_gettime;.+") > 0
    assert result.report["dwarf"]["percent_finished"] >= 95


@pytest.mark.parametrize(("scenario", "seen"), [("paged_out", ""), ("callers_paged_out", "roomy;leaf;")])
def test_a_stack_page_that_the_kernel_cannot_read_is_no_fault(programs, scenario, seen):
    options = ("--min-judged", "90", programs / "scenarios", scenario)
    missed = sample("--backend", "perf", *options, status=2)
    assert missed.report["unreadable"] >= missed.count(rf"\[truncated\];{seen}leaf_spin") > 30
    assert not missed.count(r"\[broken\].*leaf_spin")
    assert "could not read: add --backend ptrace" in missed.stderr
    sample("--backend", "ptrace", *FAST, *options, status=0).assert_stacks(rf"{ROOT};roomy_worker;roomy;leaf;leaf_spin")


def test_depth_is_no_fault(programs):
    limited = sample("--backend", "perf", programs / "scenarios", "deep", status=2)
    limited.assert_stacks(r"\[truncated\];(descend;)+framed_spin")
    assert "too deep" in limited.stderr
    whole = sample("--backend", "ptrace", programs / "scenarios", "deep", status=0)
    whole.assert_stacks(rf"{MAIN};deep;(descend;){{5001}}framed_spin")


@both_backends
@pytest.mark.parametrize("options", [(), ("--stack-bytes", "32768")])
def test_what_perf_would_get_of_deep_stacks(programs, backend, options):
    """A third of the time is shallow. The other stacks have 304 frames, which fit in any stack copy."""
    command = (programs / "scenarios", "replaced", 100, programs / "scenarios", "fairly_deep", 200)
    result = sample("--backend", backend, *FAST, "--min-judged", "10", *options, *command, status=0)
    shallow, deep = result.count(f"{MAIN};replaced;leaf_spin"), result.count(".*;descend;framed_spin")
    assert result.report["percent_complete_perf"] == pytest.approx(100 * shallow / result.report["samples"], abs=5)
    assert result.report["depth"] == {"limit": 127, "too_deep": pytest.approx(deep, rel=0.05), "needed": 512}


def test_depth_comes_with_the_setting_that_would_do(programs):
    text = run("fpcc", "sample", programs / "scenarios", "deep", 100, status=2).stderr
    assert "deeper than the limit of 127 frames; the deepest has at least" in text
    text = run("fpcc", "sample", "--backend", "ptrace", *FAST, programs / "scenarios", "deep", 200).stderr
    assert "sysctl kernel.perf_event_max_stack=8000\n" in text
    assert "sysctl" not in run("fpcc", "sample", programs / "scenarios", "leaf", 150, status=0).stderr


@both_backends
def test_allowed_code_hides_nothing(programs, backend):
    options = ("--backend", backend, *FAST, "--allow", "libbare.so:call_frameless", "--allow", "libassembly.so:*")
    excused = sample(*options, programs / "scenarios", "gap", status=2)
    excused.assert_stacks(rf"\[excused\] libbare\.so;{MAIN};gap;call_frameless;framed_spin")
    assert excused.report["unverified"] <= excused.report["samples"] - excused.count(
        ".*;gap;call_frameless;framed_spin"
    )
    assert "excused" in excused.stderr
    for scenario in ("gap_then_cut", "assembly_above_cut"):
        beneath = sample(*options, programs / "scenarios", scenario, status=1)
        beneath.assert_stacks(r"\[broken\] libbare\.so;call_clobbering;(gap|assembly);call_\w+;framed_spin")


@both_backends
def test_an_allowed_cut_is_unwound_and_one_without_cfi_is_counted(programs, backend):
    options = ("--backend", backend, "--allow", "lib*:*", programs / "scenarios")
    with_cfi = sample(*options, "sorting", status=2)
    with_cfi.assert_stacks(rf"\[excused\] libc\.so\.6;{MAIN};sorting;.*;compare;framed_spin")
    assert with_cfi.report["unverified"] <= with_cfi.report["samples"] - with_cfi.count(".*;main;.*;framed_spin")
    without = sample(*options, "assembly", status=2)
    assert without.report["unverified"] >= without.count(r"\[excused\] .*;call_from_assembly;framed_spin") > 30


@pytest.fixture(scope="session")
def stacks_program(tmp_path_factory):
    output = tmp_path_factory.mktemp("stacks") / "stacks"
    run("fpcc", "-O2", INPUTS / "stacks.c", INPUTS / "asm_spin.S", "-o", output)
    return output


@both_backends
@pytest.mark.parametrize(
    ("letter", "stacks"),
    [
        ("f", rf"{MAIN};outer;middle;framed_spin"),
        ("l", rf"{MAIN};outer;middle;leaf_spin"),
        ("m", rf"{MAIN};outer;middle(;[^;]+)?"),
        ("a", r"\[broken\] stacks;asm_spin"),
        ("d", None),
    ],
)
def test_built_through_fpcc(stacks_program, backend, letter, stacks):
    status = 1 if letter == "a" else 2 if (letter, backend) == ("d", "perf") else 0
    result = sample("--backend", backend, "--rate", "4000", stacks_program, letter, status=status)
    deep = {"perf": r"\[truncated\];(deep;)+framed_spin", "ptrace": rf"{MAIN};outer;middle;(deep;){{201}}framed_spin"}
    result.assert_stacks(stacks or deep[backend])
    assert (letter == "a") == any(entry["module"] == str(stacks_program) for entry in result.report["blame"])
