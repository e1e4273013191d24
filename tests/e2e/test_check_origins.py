"""Whose code an offender is: the toolchain's, a prebuilt library's, hand-written or the user's own."""

import lzma
from collections import Counter
from pathlib import Path

import pytest
from harness import INPUTS, check, need, run, verdicts, write

RUNTIME_NAMES = [
    "set_cpu_features",
    "set_cpu_feature",
    "get_available_features",
    "execute_stack_op",
    "emutls_alloc",
    "frame_dummy",
    "register_tm_clones",
    "call_weak_fn",
    "init_have_lse_atomics",
    "__do_init",
    "__aarch64_mine",
    "__add_two_sf3",
]
RESERVED_NAMES = ["__udivti3", "_Unwind_Mine", "__aeabi_idiv", "at_quick_exit", "__morestack_mine", "_start_c"]
STRING_STREAM = "#include <sstream>\nstd::string f(int x) { std::ostringstream s; s << x; return s.str(); }\n"
MAIN = "int puts(const char *); int main(int count, char **words) { return puts(*words) < 0; }"
WITH_CFI = """
    .globl kernel; .type kernel, @function
kernel: .cfi_startproc
    sub $8, %rsp; .cfi_adjust_cfa_offset 8
    call *%rdi
    add $8, %rsp; .cfi_adjust_cfa_offset -8
    ret; .cfi_endproc; .size kernel, . - kernel
    .section .note.GNU-stack, "", @progbits
"""


def callers(path, names, storage=""):
    return write(
        path, "".join(f"{storage} int {name}(int (*g)(int)) {{ return g({n}) + 1; }}\n" for n, name in enumerate(names))
    )


def many(prefix):
    return callers(f"{prefix}.c", [f"{prefix}{n}" for n in range(10)])


def origins(path):
    """For each offender, its library or else its cause."""
    (file,) = check(path, status=1)["files"]
    return {f["name"] or f["address"]: f.get("library") or f["cause"] for f in file["functions"] if "cause" in f}


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize(
    "storage, names",
    [
        ("", RUNTIME_NAMES + RESERVED_NAMES),
        ("static __attribute__((used))", RUNTIME_NAMES + RESERVED_NAMES),
        ('__attribute__((visibility("hidden")))', RUNTIME_NAMES),
    ],
    ids=["global", "static", "hidden"],
)
def test_a_name_alone_does_not_make_a_function_the_toolchains(storage, names, linker):
    need(f"ld.{linker}")
    run("gcc", "-O2", "-w", "-fPIC", "-c", callers("cpuinfo.c", names, storage))
    assert verdicts("cpuinfo.o", status=1) == dict.fromkeys(names, "frameless")
    # Beside the runtime's own functions of these names.
    run(
        "fpcc",
        "-O2",
        "-fPIC",
        "-c",
        write("b.c", 'int b(void) { __builtin_cpu_init(); return __builtin_cpu_supports("avx"); }'),
    )
    run("gcc", "-shared", f"-fuse-ld={linker}", "b.o", "cpuinfo.o", "-o", "a.so")
    assert sorted(origins("a.so")) == sorted(names)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_the_runtimes_static_functions_are_known_by_their_callers(linker):
    need(f"ld.{linker}")
    source = write(
        "a.cc",
        "void g(); struct A { ~A(); }; void f() { A a; g(); }",
    )
    run("fpc++", "-O2", "-fPIC", "-shared", "-static-libgcc", f"-fuse-ld={linker}", source, "-o", "a.so")
    found = verdicts("a.so", status=1)
    assert {found[name] for name in ("_Unwind_Resume", "uw_frame_state_for", "execute_cfa_program")} <= {
        "toolchain",
        "framed",
    }
    assert found["execute_stack_op"] == "toolchain"
    assert set(origins("a.so").values()) == {"libgcc"}


def test_start_up_code_that_bolt_moved_passes():
    need("llvm-bolt-19")
    source = write("a.c", 'int main(void) { __builtin_cpu_init(); return !__builtin_cpu_supports("sse"); }')
    run("fpcc", "gcc", "-O2", "-Wl,--emit-relocs", source, "-o", "app")
    run("llvm-bolt-19", "app", "-o", "bolted")
    found = verdicts("bolted", status=0)
    assert (found["_init"], found["__cpu_indicator_init"]) == ("toolchain", "toolchain")

    run("gcc", "-O2", "-Wl,--emit-relocs,-init=mine", callers("mine.c", ["mine"]), write("main.c", MAIN), "-o", "app")
    run("llvm-bolt-19", "app", "-o", "bolted")
    assert {"mine", "main"} <= set(origins("bolted"))


@pytest.mark.parametrize(("compiler", "status"), [(["fpcc", "gcc"], 0), (["gcc"], 1)])
def test_what_bolt_left_of_a_patched_function_is_known_without_symbols(compiler, status):
    need("llvm-bolt-19")
    source = "#include <stdio.h>\nint main(int n, char **words) { return puts(words[0]) + puts(words[n - 1]) < n; }\n"
    run(*compiler, "-O2", "-no-pie", "-Wl,--emit-relocs", write("a.c", source), "-o", "app")
    run("llvm-bolt-19", "app", "-force-patch", "-use-gnu-stack", "-o", "bolted")
    run("strip", "bolted")
    run("fpcc", "check", "bolted", status=status)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_static_libstdcxx_is_named_with_or_without_symbols(linker):
    need("g++", f"ld.{linker}")
    run("fpc++", "-O2", "-fPIC", "-c", write("a.cc", STRING_STREAM))
    run("g++", "-shared", "-static-libstdc++", f"-fuse-ld={linker}", "a.o", "-o", "a.so")
    assert set(origins("a.so").values()) == {"libstdc++"}
    run("g++", "-shared", "-s", "-static-libstdc++", "-Wl,--exclude-libs=ALL", "a.o", "-o", "a.so")
    assert set(origins("a.so").values()) == {"libstdc++"}


def test_a_users_instances_of_templates_are_not_the_librarys():
    need("g++")
    source = STRING_STREAM + "#include <algorithm>\nvoid sort(short *a, short *b) { std::sort(a, b); }\n"
    run("g++", "-O2", "-fPIC", "-c", write("a.cc", source))
    run("g++", "-shared", "-static-libstdc++", "a.o", "-o", "a.so")
    found = origins("a.so")
    own = [name for name, verdict in verdicts("a.o", status=1).items() if verdict != "leaf"]
    assert any(name.startswith("_ZSt") for name in own)
    assert {found[name] for name in own if name in found and ".cold" not in name} == {"flags"}
    assert Counter(found.values())["libstdc++"] > 1000


def test_a_static_libc_is_named_and_a_shared_one_can_be_rebuilt():
    run("fpcc", "-O2", "-static", write("a.c", MAIN), "-o", "a")
    found = origins("a")
    assert found["__libc_start_call_main"] == found["_int_malloc"] == "libc" and "flags" not in found.values()
    for name in ("libc.so.6", "libstdc++.so.6"):
        assert set(origins(run("gcc", f"-print-file-name={name}").stdout.strip()).values()) <= {"flags", "assembly"}


def test_an_unknown_archive_is_told_from_the_code_before_it():
    run("gcc", "-O2", "-fPIC", "-c", many("old"))
    run("fpcc", "-O2", "-fPIC", "-shared", "-s", many("new"), "old.o", "-o", "a.so")
    assert origins("a.so") == {f"old{n}": "prebuilt" for n in range(10)}
    # The other way round, it is the user's own code that lacks them.
    run("fpcc", "-O2", "-fPIC", "-shared", "old.o", "new.c", "-o", "a.so")
    assert set(origins("a.so").values()) == {"flags"}


def test_frames_that_no_flag_asked_for_prove_nothing():
    dynamic = "".join(f"void v{n}(int n, void (*g)(char *)) {{ char a[n + {n}]; g(a); }}\n" for n in range(10))
    run("gcc", "-O2", "-fPIC", "-shared", write("a.c", dynamic + many("b").read_text()), "-o", "a.so")
    assert set(origins("a.so").values()) == {"flags"}


def test_leaves_without_frames_are_a_matter_of_flags():
    leaf = 'void leaf(void) { __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp"); }'
    source = write("a.c", many("b").read_text() + leaf)
    run("gcc", "-O2", "-fPIC", "-shared", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer", source, "-o", "a.so")
    assert origins("a.so") == {"leaf": "flags"}


def test_assembly_with_ordinary_cfi_among_framed_functions():
    sources = [callers("a.c", ["a"]), write("kernel.s", WITH_CFI), callers("b.c", ["b"])]
    run("fpcc", "-O2", "-fPIC", "-shared", *sources, "-o", "a.so")
    assert origins("a.so") == {"kernel": "assembly"}
    run("fpcc", "-O2", "-fPIC", "-shared", "-s", many("c"), *sources, "-o", "a.so")
    assert origins("a.so") == {"kernel": "prebuilt"}
    # The same bytes, but from a compiler.
    run("gcc", "-O2", "-fPIC", "-c", callers("kernel.c", ["kernel"]))
    run("fpcc", "-O2", "-fPIC", "-shared", "a.c", "kernel.o", "b.c", "-o", "a.so")
    assert origins("a.so") == {"kernel": "flags"}


def test_registers_saved_in_an_order_that_no_compiler_uses():
    saves = "push %rbx; .cfi_adjust_cfa_offset 8; push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset rbp, -24"
    source = WITH_CFI.replace("sub $8, %rsp;", f"{saves}; mov %rsi, %rbp; sub $8, %rsp;")
    run("gcc", "-O2", "-fPIC", "-shared", INPUTS / "call.c", write("kernel.s", source), "-o", "a.so")
    assert origins("a.so") == {"caller": "flags", "kernel": "assembly"}


def test_names_come_from_gnu_debugdata_unless_it_is_damaged():
    source = callers("a.c", ["inner"], "static __attribute__((used))")
    run("gcc", "-O2", "-fPIC", "-shared", source, INPUTS / "call.c", "-o", "a.so")
    run("objcopy", "--only-keep-debug", "--strip-symbol=caller", "a.so", "names")
    run("strip", "a.so")
    names = Path("names").read_bytes()
    packed = lzma.compress(names)
    for contents, named in (
        (packed, True),
        (packed[:-40], False),
        (lzma.compress(names + bytes(8 << 20), preset=0), False),
    ):
        Path("names.xz").write_bytes(contents)
        run("objcopy", "--add-section", ".gnu_debugdata=names.xz", "a.so", "b.so")
        found = origins("b.so")
        assert (len(found), "caller" in found, "inner" in found) == (2, True, named)


def assembled(name, count, body, cfi=False):
    start, end = (".cfi_startproc", ".cfi_endproc") if cfi else ("", "")
    names = (f"{name}{i}" for i in range(count))
    functions = (
        f".globl {f}; .type {f}, @function; {f}: {start}; {body}; ret; {end}; .size {f}, .-{f}\n" for f in names
    )
    return write(f"{name}.s", "".join(functions) + '.section .note.GNU-stack, "", @progbits\n')


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("count", [1, 100])
def test_a_missing_unwind_table_does_not_make_compiled_code_assembly(compiler, count):
    """Stripped, and with real assembly on both sides, of which some has CFI and some has none."""
    need(compiler)
    leaf = 'void c_leaf(void) { __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp"); }\n'
    source = write("c.c", callers("c.c", [f"c{i}" for i in range(count)]).read_text() + leaf)
    run(compiler, "-O2", "-fPIC", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-c", source)
    described = assembled("block", 40, ".rept 100; add %rsi, %rdi; .endr", cfi=True)
    vectors = assembled("kernel", 40, "push %rbp; mov %rdi, %rbp; .rept 30; paddd %xmm1, %xmm0; .endr; pop %rbp")
    run("gcc", "-shared", "-s", described, "c.o", vectors, "-o", "a.so")
    expected = {f"c{i}": "flags" for i in (*range(count), "_leaf")} | {f"kernel{i}": "assembly" for i in range(40)}
    assert origins("a.so") == expected
