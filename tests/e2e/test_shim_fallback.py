"""Sources that cannot have frame pointers are built without them, and real errors stay as they are."""

import re
import shutil
from pathlib import Path

import pytest
from harness import INPUTS, need, run, verdicts, write
from shim_tools import CALL, CLANGS, COMPILERS, KEEP, LEAF, built, calls, framed, on_terminal, outcomes, records, spy

RBP = INPUTS / "asm_rbp.c"
PRESSURE = INPUTS / "asm_pressure64.c"
LOG = {"FPCC_LOG": "log"}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_assembly_that_takes_the_register_builds_and_runs(compiler):
    need(compiler)
    run("sh", "-c", f"ulimit -c 0; ! {{ {compiler} -O2 {KEEP} {LEAF} {RBP} -o forced && ./forced; }}")
    done = run("fpcc", compiler, "-O2", RBP, "-o", "program", env=LOG)
    assert (done.stdout, done.stderr) == ("", "")
    run("./program")
    assert outcomes() == ["fallback"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_log_says_why(compiler):
    need(compiler)
    assert built("fpcc", compiler, "-O2", PRESSURE, env=LOG) == built(compiler, "-O2", PRESSURE)
    (record,) = records()
    assert (record["outcome"], record["added"]) == ("fallback", [])
    assert re.search("impossible constraints|more registers", record["reason"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_input_that_can_be_read_only_once_is_replayed(compiler):
    need(compiler)
    arguments = ["-O2", "-x", "c", "-", "-S", "-o", "-"]
    ours = run("fpcc", compiler, *arguments, input=RBP.read_text())
    assert (ours.stdout, ours.stderr) == (run(compiler, *arguments, input=RBP.read_text()).stdout, "")
    run("bash", "-c", f"fpcc {compiler} -O2 -x c <(cat {RBP}) -o program && ./program")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_other_sources_of_the_command_keep_their_frames(compiler):
    need(compiler)
    write("ext.c", "int ext(int x) { return x; }\n")
    run("fpcc", compiler, "-O2", "-Werror", "-c", RBP, CALL, env=LOG)
    assert outcomes() == ["fallback", "added"]
    assert Path("call.o").read_bytes() == framed(compiler)
    Path("tmp").mkdir()
    run("fpcc", compiler, "-O2", "-Werror", RBP, CALL, "ext.c", "-lm", env={"TMPDIR": Path("tmp").absolute()})
    run("./a.out")
    assert verdicts("a.out", status=1)["caller"] == "framed"
    assert not list(Path("tmp").iterdir())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_fallback_error_fails_and_leaves_no_object(compiler):
    need(compiler)
    failed = run("fpcc", compiler, "-O2", "-c", RBP, env={"FPCC_FALLBACK": "error", **LOG}, status=1)
    assert "asm_rbp.c cannot be built with frame pointers, and fallback is error" in failed.stderr
    assert not Path("asm_rbp.o").exists()
    assert outcomes() == ["failed"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_real_error_is_compiled_once_and_shown_unchanged(compiler):
    need(compiler)
    source = write("asm register.c", 'int register_type(void) { __asm__("nop"); return missing_register; }\n')
    ours = run("fpcc", spy(compiler), "-c", source, status=1)
    assert ours.stderr == run(compiler, "-c", source, status=1).stderr
    assert len(calls()) == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_real_error_in_assembly_is_shown_once_with_its_colours(compiler):
    need(compiler)
    source = write("a.c", 'void f(void) { __asm__("" ::: "no_such_register"); }\n')
    theirs = on_terminal(compiler, "-c", source)
    assert "\x1b[" in theirs
    assert on_terminal("fpcc", compiler, "-c", source) == theirs


def test_the_terminal_hears_of_fallbacks_once_per_build():
    shown = on_terminal("sh", "-c", f"fpcc -O2 -c {RBP} > out 2>&1 && fpcc -O2 -c {PRESSURE} >> out 2>&1")
    assert shown.count("was built without frame pointers") == 1
    assert "asm_rbp.c" in shown
    assert not Path("out").read_text()
    assert "was built without frame pointers" in on_terminal("fpcc", "-O2", "-c", RBP)


def test_in_other_languages():
    need("localedef")
    Path("locales").mkdir()
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "locales/de_DE")
    for language in ("de", "fr", "es", "ru", "ja", "zh_CN"):
        foreign = {"LOCPATH": Path("locales").absolute(), "LC_ALL": "de_DE", "LANGUAGE": language}
        if "impossible constraints" in run("gcc", "-O2", KEEP, "-c", PRESSURE, env=foreign, status=1).stderr:
            pytest.skip("GCC's translations are not installed")
        run("fpcc", "gcc", "-O2", "-c", PRESSURE, RBP, env=foreign)


HIDDEN = """
#define STRING(x) #x
#define CLOBBER(x) STRING(x)
static inline void scramble(void) { __asm__ volatile("xorl %%e" "bp, %%e" "bp" ::: CLOBBER(REGISTER), "memory"); }
"""
USER = """#include <hidden.h>
__attribute__((noinline)) long kern(long x) { volatile long keep = x; scramble(); return keep; }
int main(void) { return kern(7) != 7; }
"""


@pytest.mark.parametrize("compiler", CLANGS)
@pytest.mark.parametrize(
    "options", ["", "-MD", "-MMD -MP", "-MD -MF deps", "-Wp,-MMD,deps", "-frecord-command-line", "-flto -fuse-ld=lld"]
)
def test_clangs_guard_sees_through_macros_and_system_headers(compiler, options):
    need(compiler, "ld.lld", "ld.lld-19")
    write("system dir/hidden.h", '#include "names.h"\n' + HIDDEN)
    write("system dir/names.h", "#define REGISTER rbp\n")
    arguments = ["-O2", "-isystem", Path("system dir").absolute(), *options.split(), write("a.c", USER), "-o", "a"]

    def files():
        return {path.name: path.read_bytes() for path in Path().iterdir() if path.name in ("a", "a.d", "deps")}

    run("fpcc", compiler, *arguments, env=LOG)
    ours = files()
    run("./a")
    run(shutil.which(compiler), *arguments)
    assert ours == files()
    assert outcomes() == ["fallback"]


def test_clangs_guard_sees_the_command_line_and_preprocessed_sources():
    need("clang")
    write("hidden.h", HIDDEN)
    run("clang", "-E", "-I.", "-DREGISTER=rbp", write("a.c", USER), "-o", "b.i")
    for arguments in (["-I.", "-DREGISTER=rbp", "a.c"], ["b.i"]):
        run("fpcc", "clang", "-O2", "-Werror", *arguments)
        run("./a.out")


def test_clangs_guard_costs_no_second_run_and_no_frames_without_cause():
    need("clang")
    ordinary = write("a.c", "#include <signal.h>\n#include <stdio.h>\n" + CALL.read_text())
    for options in ([], ["-MD"], ["-MMD"]):
        assert built("fpcc", spy("clang"), "-O2", *options, ordinary) == framed("clang", ordinary)
    assert len(calls()) == 3
    unused = write("b.c", '#define REGISTER rbp\nchar name[] = "rbp";\n' + HIDDEN + CALL.read_text())
    assert built("fpcc", "clang", "-O2", unused) == framed("clang", unused)


@pytest.mark.parametrize(("target", "register"), [("i686", "ebp"), ("riscv64", "s0"), ("armv7", "r11")])
def test_clangs_guard_knows_other_targets(target, register):
    need("clang-19")
    source = write("a.c", f'void f(void) {{ __asm__ volatile("" ::: "{register}"); }}\n')
    options = ["clang-19", f"--target={target}-linux-gnu", "-O2", "-fomit-frame-pointer", source]
    assert built("fpcc", *options, env=LOG) == built(*options)
    assert outcomes() == ["fallback"]


LTO_CASES = [("gcc", RBP, []), ("gcc", PRESSURE, []), ("clang", PRESSURE, ["-fuse-ld=lld"]), ("clang-19", PRESSURE, [])]


@pytest.mark.parametrize("listing", [[], ["-MD"], ["-MMD"]])
@pytest.mark.parametrize(("compiler", "source", "options"), LTO_CASES)
def test_a_failure_that_lto_would_move_to_the_link_is_found_by_the_compile(compiler, source, options, listing):
    need(compiler, "ld.lld")
    common = ["fpcc", compiler, "-O2", "-flto", "-fPIC"]
    run(*common, *listing, "-c", CALL, env=LOG)
    run(*common, *listing, "-c", write("hard.c", f'#include "{source}"\n'), env=LOG)
    assert outcomes() == ["added", "fallback"]
    run(*common, *options, "-shared", "call.o", "hard.o", "-o", "a.so")
    assert verdicts("a.so", status=1)["caller"] == "framed"
    run(*common, *options, "-shared", CALL, source, "-o", "in-one-command.so")


@pytest.mark.parametrize("listing", [[], ["-MD"]])
def test_under_lto_a_macro_does_not_hide_the_register(listing):
    write("hidden.h", HIDDEN)
    run("fpcc", "-O2", "-flto", *listing, "-I.", "-DREGISTER=rbp", "-c", write("user.c", USER))
    run("fpcc", "-O2", "-flto", "user.o")
    run("./a.out")


def test_under_lto_i386_runs_out_of_registers_sooner():
    need("i686-linux-gnu-gcc")
    operands = ", ".join(f'"r"(p[{index}])' for index in range(7))
    common = ["fpcc", "i686-linux-gnu-gcc", "-O2", "-flto", "-fno-pic"]
    run(*common, "-c", write("a.c", f'void f(int *p) {{ asm volatile("" :: {operands}); }}\n'), env=LOG)
    assert outcomes() == ["fallback"]
    run(*common, "-shared", "a.o")


def test_assembly_that_compiles_only_when_inlined_keeps_its_lto():
    operands = ", ".join(f'"i"(n + {index})' for index in range(6))
    write("a.c", f'void f(int n) {{ asm volatile("" :: {operands}); }}\n')
    write("b.c", "void f(int);\nint main(void) { f(1); }\n")
    run("fpcc", "-O2", "-flto", "-c", "a.c", "b.c", env=LOG)
    assert outcomes() == ["added"]
    run("fpcc", "-O2", "-flto", "a.o", "b.o")


def test_an_ordinary_source_under_lto_is_compiled_once():
    source = write("a.c", "#include <stdio.h>\n#include <signal.h>\nint main(void) { return puts(0); }\n")
    run("fpcc", spy("gcc"), "-O2", "-flto", "-MD", "-c", source)
    assert len(calls()) == 1


@pytest.mark.parametrize(("compiler", "source", "options"), LTO_CASES)
def test_a_failure_that_reaches_the_link_all_the_same_names_its_cure(compiler, source, options):
    need(compiler, "ld.lld")
    common = ["fpcc", compiler, "-O2", "-flto", "-fPIC"]
    link = [*common, *options, "-shared", "call.o", "hard.o", "-o", "a.so"]
    run(*common, "-c", CALL)
    run(*common[1:], KEEP, "-c", source, "-o", "hard.o")
    cure = re.search(r'"(skip = .*?)"', run(*link, status=1).stderr)[1]
    assert cure == f"skip = */{source.name}"
    settings = {"FPCC_CONFIG": write("my.ini", f"[build]\n{cure}\n")}
    run(*common, "-c", source, "-o", "hard.o", env=settings)
    run(*link, env=settings)
    assert verdicts("a.so", status=1)["caller"] == "framed"


def test_an_ordinary_link_error_gets_no_advice():
    run("fpcc", "-flto", "-c", write("a.c", "int registers(void);\nint main(void) { return registers(); }\n"))
    assert "fpcc:" not in run("fpcc", "-flto", "a.o", status=1).stderr


def test_the_cure_for_assembly_in_a_header_names_the_source():
    write("hidden.h", HIDDEN)
    run("gcc", KEEP, "-O2", "-flto", "-I.", "-DREGISTER=rbp", "-c", write("user.c", USER))
    assert '"skip = */user.c"' in run("fpcc", "-O2", "-flto", "user.o", status=1).stderr


@pytest.mark.parametrize(("compiler", "limit"), [("gcc", "-Wstack-usage=16"), ("clang", "-Wframe-larger-than=8")])
def test_a_stack_limit_that_only_the_frame_exceeds(compiler, limit):
    need(compiler)
    options = [compiler, "-O2", "-Werror", limit, write("a.c", "int g(void);\nint f(int x) { return g() + x; }\n")]
    assert built("fpcc", *options, env=LOG) == built(*options)
    assert outcomes() == ["fallback"]


@pytest.mark.parametrize("compiler", CLANGS)
def test_clangs_guard_sees_into_a_precompiled_header(compiler):
    need(compiler)
    run("fpcc", compiler, "-O2", "-Werror", write("hidden.h", "#define REGISTER rbp\n" + HIDDEN), "-o", "hidden.pch")
    run("fpcc", compiler, "-O2", "-include-pch", "hidden.pch", write("a.c", USER.partition("\n")[2]))
    run("./a.out")
