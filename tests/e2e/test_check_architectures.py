"""Verdicts on every architecture, from real cross compilers. tests/bench/exactness.py does the same on large code."""

import json

import pytest
from harness import INPUTS, ROOT, check, need, run, verdicts, write

TRIPLETS = json.loads((ROOT / "tests/triplets.json").read_text())
PASSING = {"framed", "leaf", "toolchain"}
WITHOUT_CFI = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]

# A frame and then a write to its register; a call without a frame. Neither has CFI.
BY_HAND = {
    "i386": ("push %ebp; mov %esp,%ebp; mov 8(%ebp),%ebp; pop %ebp; ret", "push %ebx; call *%eax; pop %ebx; ret"),
    "aarch64": (
        "stp x29,x30,[sp,-16]!; mov x29,sp; ldr w29,[x0]; ldp x29,x30,[sp],16; ret",
        "stp x29,x30,[sp,-16]!; blr x0; ldp x29,x30,[sp],16; ret",
    ),
    "riscv64": (
        "addi sp,sp,-16; sd ra,8(sp); sd s0,0(sp); addi s0,sp,16; fmv.x.d s0,fa0; ld s0,0(sp); addi sp,sp,16; ret",
        "addi sp,sp,-16; sd ra,8(sp); sd s0,0(sp); jalr a0; ld ra,8(sp); addi sp,sp,16; ret",
    ),
    "s390x": (
        "aghi %r15,-160; aghi %r15,160; br %r14",
        "stmg %r14,%r15,112(%r15); aghi %r15,-160; basr %r14,%r2; lmg %r14,%r15,272(%r15); br %r14",
    ),
    "ppc64le": ("addi 1,1,-32; addi 1,1,32; blr", "mflr 0; std 0,16(1); bctrl; ld 0,16(1); mtlr 0; blr"),
    "arm": (
        ".arm; push {fp,lr}; add fp,sp,#4; cmp r0,#0; umullne r1,fp,r2,r3; pop {fp,pc}",
        ".arm; push {r4,lr}; blx r0; pop {r4,pc}",
    ),
}


def driver(arch, family):
    need(f"{TRIPLETS[arch]}-gcc", family)
    return [f"{TRIPLETS[arch]}-gcc"] if family == "gcc" else [family, f"--target={TRIPLETS[arch]}"]


def link(arch, *objects, output="a.so"):
    run(*driver(arch, "gcc"), "-shared", *objects, "-o", output)
    run(f"{TRIPLETS[arch]}-strip", "-o", f"{output}.stripped", output)


def assemble(arch, **bodies):
    text = "".join(f".type {name},%function\n{name}: {body}\n.size {name},.-{name}\n" for name, body in bodies.items())
    run(*driver(arch, "gcc"), "-c", write("a.s", text))


def callers(found):
    return {name: verdict for name, verdict in found.items() if name.startswith("calls_") and ".cold" not in name}


def offenders(path, status):
    (file,) = check(path, status=status)["files"]
    return [(int(f["address"], 16), f["size"]) for f in file["functions"] if f["verdict"] not in PASSING]


every_build = pytest.mark.parametrize(
    "arch, family, options",
    [
        pytest.param(arch, family, options, id="-".join([arch, family, options[0][1:]]))
        for arch in TRIPLETS
        for family in ("gcc", "clang")
        for options in (["-O2"], ["-Os", *WITHOUT_CFI])
    ],
)


@every_build
def test_code_from_fpcc_passes(arch, family, options):
    run("fpcc", *driver(arch, family), *options, "-fPIC", "-c", INPUTS / "flow.c", INPUTS / "shapes.c")
    link(arch, "flow.o", "shapes.o")
    for path in ("flow.o", "a.so"):
        found = callers(verdicts(path, "shapes.o", status=0))
        assert len(found) >= 7 and set(found.values()) == {"framed"}
    assert check("a.so.stripped", status=0)["files"][0]["arch"] == arch
    check("a.so", "--deep", status=0)


@every_build
def test_no_call_without_a_frame_passes(arch, family, options):
    # GCC's Thumb code is left to its own test: one function in a few gets a frame record by chance.
    mode = ["-marm"] if arch == "arm" else []
    run(*driver(arch, family), *options, *mode, "-fomit-frame-pointer", "-fPIC", "-c", INPUTS / "flow.c")
    link(arch, "flow.o")
    status = int(arch != "ppc64le")
    for path in ("flow.o", "a.so"):
        found = callers(verdicts(path, status=status))
        # Its ABI demands the chain.
        assert set(found.values()) <= ({"framed"} if arch == "ppc64le" else {"frameless", "clobbers"})
    unnamed = offenders("a.so.stripped", status)
    for start, size in offenders("a.so", status):
        assert any(at < start + size and start < at + length for at, length in unnamed), hex(start)


@pytest.mark.parametrize("arch", TRIPLETS)
def test_exception_handlers_run_in_their_functions_frame(arch):
    run("fpcc", *driver(arch, "clang"), "-O2", "-fPIC", "-c", INPUTS / "handlers.cpp")
    link(arch, "handlers.o")
    assert set(callers(verdicts("handlers.o", "a.so", "--deep", status=0)).values()) == {"framed"}
    check("a.so.stripped", status=0)


@pytest.mark.parametrize("arch", TRIPLETS)
def test_start_up_code_of_a_stripped_program_passes(arch):
    source = write("a.c", "int puts(const char *); int main(int count, char **words) { return puts(*words) < 0; }")
    for kind in ("-pie", "-no-pie"):
        run("fpcc", *driver(arch, "gcc"), "-O2", "-s", kind, source, "-o", "a")
        check("a", status=0)


@pytest.mark.parametrize("arch", BY_HAND)
def test_hand_written_code(arch):
    assemble(arch, clobbers=BY_HAND[arch][0], frameless=BY_HAND[arch][1])
    assert verdicts("a.o", status=1) == {"clobbers": "clobbers", "frameless": "frameless"}


@pytest.mark.parametrize("arch, call", [("x86_64", "call"), ("i386", "call"), ("ppc64le", "bl")])
def test_a_last_call_to_the_very_next_function_is_a_call(arch, call):
    assemble(arch, last=f"{call} next", next="nop")
    assert verdicts("a.o", status=1)["last"] == "frameless"


def test_thumb_is_walkable_from_clang_but_not_from_gcc():
    flags = ["-O2", "-mthumb", "-fno-omit-frame-pointer", "-fPIC", "-c", INPUTS / "flow.c"]
    run(*driver("arm", "clang"), *flags)
    link("arm", "flow.o")
    check("flow.o", "a.so", "a.so.stripped", status=0)
    run(*driver("arm", "gcc"), *flags)
    assert verdicts("flow.o", status=1)["calls_with_large_frame"] == "clobbers"


@pytest.mark.parametrize("arch", ["aarch64", "s390x"])
def test_a_cold_part_shares_a_frame_that_its_cfi_cannot_show(arch):
    flags = ["-O2", "-freorder-blocks-and-partition", "-fomit-frame-pointer", "-c", INPUTS / "shapes.c"]
    run("fpcc", *driver(arch, "gcc"), *flags)
    assert verdicts("shapes.o", status=0)["split.cold"] == "framed"
    run(*driver(arch, "gcc"), *flags)
    assert verdicts("shapes.o", status=1)["split.cold"] not in PASSING


@pytest.mark.parametrize("arch, options", [("aarch64", []), ("i386", ["-mtls-dialect=gnu2"])])
def test_a_tls_descriptor_is_no_call(arch, options):
    source = write("a.c", "__thread int n; int bump(void) { return ++n; }")
    run(*driver(arch, "gcc"), "-O2", "-fPIC", "-fomit-frame-pointer", *options, "-c", source)
    link(arch, "a.o")
    assert [verdicts(path, status=0)["bump"] for path in ("a.o", "a.so", "a.so.stripped")] == ["leaf"] * 3


@pytest.mark.parametrize("arch", TRIPLETS)
def test_the_linkers_code_for_thread_local_storage_passes(arch):
    source = write("a.c", "__thread int n; int bump(void) { return ++n; }")
    run("fpcc", *driver(arch, "gcc"), "-O2", "-fPIC", "-c", source)
    link(arch, "a.o")
    check("a.so", "a.so.stripped", status=0)


def test_a_jump_through_the_link_register_may_be_a_switch():
    prologue = "stmg %r14,%r15,112(%r15); lgr %r1,%r15; aghi %r15,-160; stg %r1,0(%r15)"
    case = "basr %r14,%r3; lmg %r14,%r15,272(%r15); br %r14"
    assemble("s390x", switch=f"{prologue}; basr %r14,%r2; larl %r14,1f; br %r14; 1: {case}")
    run(f"{TRIPLETS['s390x']}-strip", "-o", "stripped.o", "a.o")
    for path in ("a.o", "stripped.o"):
        assert [function["verdict"] for function in check(path)["files"][0]["functions"]] == ["framed"]


@pytest.mark.parametrize("branch", ["cbnz r1, 2f", "cmp r1, #0; bne 3f"])
def test_code_between_a_switchs_table_and_its_first_case_is_not_data(branch):
    table = "0: .byte (1f-0b)/2, (1f-0b)/2"
    calls = "2: blx r2; 1: pop {r4,pc}; 3: b 2b"
    start = ".syntax unified; .thumb; .thumb_func; .globl switch; switch: push {r4,lr}"
    run(*driver("arm", "gcc"), "-c", write("a.s", f"{start}; {branch}; tbb [pc, r0]; {table}; {calls}\n"))
    link("arm", "a.o", "-nostdlib")
    for path in ("a.o", "a.so", "a.so.stripped"):
        assert verdicts(path, status=1) == {"switch": "frameless"}


def test_a_table_whose_address_is_taken_first_is_data_to_its_end():
    jump = "adr r3, 0f; ldr r2, [r3, r0, lsl #2]; add pc, r3, r2"
    table = "0: .word " + ", ".join(f"1f-0b+{8 * case}" for case in range(80))
    cases = "1: .rept 80; blx r1; pop {fp,pc}; .endr"
    assemble("arm", switch=f".arm; push {{fp,lr}}; mov fp, sp; {jump}; {table}; {cases}")
    link("arm", "a.o", "-nostdlib")
    for path in ("a.so", "a.so.stripped"):
        (function,) = check(path)["files"][0]["functions"]
        assert (function["verdict"], function["size"]) == ("framed", 4 * 5 + 12 * 80)


PROBED = """
int leaf(int i) { volatile char a[1000000]; a[i] = 1; return a[2 * i]; }
int early(int i, void (*g)(volatile char *)) { volatile char a[1000000]; a[i] = 1; if (a[0]) return 1; g(a); return 2; }
"""


@pytest.mark.parametrize("arch", ["x86_64", "i386", "aarch64", "s390x", "ppc64le"])
@pytest.mark.parametrize("family", ["gcc", "clang-19"])
def test_a_loop_that_probes_the_stack(arch, family):
    for tables in ([], WITHOUT_CFI):
        run("fpcc", *driver(arch, family), "-O2", "-fstack-clash-protection", *tables, "-c", write("a.c", PROBED))
        assert verdicts("a.o", "--deep", status=0)["early"] == "framed"


@pytest.mark.parametrize("family", ["gcc", "clang-19"])
def test_a_frame_among_vectors_of_unknown_size(family):
    source = write("a.c", "#include <arm_sve.h>\nvoid g(void);\nsvfloat32_t keep(svfloat32_t x) { g(); return x; }\n")
    flags = ["-O2", "-march=armv8.2-a+sve", "-fstack-clash-protection", "-fomit-frame-pointer", "-c", source]
    run("fpcc", *driver("aarch64", family), *flags)
    assert verdicts("a.o", status=0) == {"keep": "framed"}
    run(*driver("aarch64", family), *flags)
    assert verdicts("a.o", status=1) == {"keep": "frameless"}


def test_an_sme_prologue_may_ask_for_the_vector_length():
    source = """void g(void); void streams(void) __arm_streaming;
        int a(int x) { streams(); g(); return x; }
        __arm_locally_streaming void b(void) { g(); }
        void c(void) __arm_streaming_compatible { g(); }"""
    flags = ["-O2", "-march=armv8-a+sme", "-fPIC", "-fomit-frame-pointer", "-c", write("a.c", source)]
    run("fpcc", *driver("aarch64", "clang-19"), *flags)
    link("aarch64", "a.o")
    for path in ("a.o", "a.so.stripped"):
        assert verdicts(path, status=0).items() >= dict.fromkeys("abc", "framed").items()
    run(*driver("aarch64", "clang-19"), *flags)
    assert verdicts("a.o", status=1) == dict.fromkeys("abc", "frameless")


@pytest.mark.parametrize("tables", [[], WITHOUT_CFI], ids=["cfi", "no-cfi"])
def test_riscv_saves_its_registers_by_a_call(tables):
    flags = ["-Os", "-msave-restore", "-fPIC", "-fomit-frame-pointer", *tables, "-c", INPUTS / "flow.c"]
    run("fpcc", *driver("riscv64", "clang-19"), *flags)
    assert "__riscv_save_" in run("nm", "flow.o").stdout
    link("riscv64", "flow.o")
    assert set(callers(verdicts("flow.o", "a.so", status=0)).values()) == {"framed"}
    check("a.so.stripped", status=0)
    two_steps = write("b.c", "void f(void (*g)(char *)) { char a[2100]; g(a); }")
    run("fpcc", *driver("riscv64", "clang-19"), *flags[:-1], two_steps)
    assert verdicts("b.o", status=0) == {"f": "framed"}
    run(*driver("riscv64", "clang-19"), *flags)
    assert not set(callers(verdicts("flow.o", status=1)).values()) & PASSING


def test_gos_leaves_on_aarch64_compute_their_callers_frame_register():
    body = "str x30,[sp,-32]!; stur x29,[sp,-8]; sub x29,sp,8; add x29,sp,{}; add sp,sp,32; ret"
    assemble("aarch64", right=body.format(24), wrong=body.format(16))
    assert verdicts("a.o", status=1) == {"right": "clobbers", "wrong": "clobbers"}
    run(f"{TRIPLETS['aarch64']}-objcopy", "--add-section", f".go.buildinfo={write('info', 'Go')}", "a.o")
    assert verdicts("a.o", status=1) == {"right": "framed", "wrong": "clobbers"}


def test_big_endian_aarch64():
    run("fpcc", *driver("aarch64", "gcc"), "-mbig-endian", "-O2", "-c", INPUTS / "shapes.c")
    assert verdicts("shapes.o", status=0)["realigned"] == "framed"


@pytest.mark.parametrize("target", ["mips64el-linux-gnuabi64", "powerpc64-linux-gnu", "riscv32-linux-gnu"])
def test_an_unsupported_architecture_never_passes(target):
    need("clang")
    run("clang", f"--target={target}", "-O2", "-fno-omit-frame-pointer", "-c", INPUTS / "call.c")
    (file,) = check("call.o", status=1)["files"]
    assert {function["verdict"] for function in file["functions"]} == {"unknown"}


@pytest.mark.parametrize(
    ("priority", "question", "excused"),
    [("(90)", "AT_HWCAP", True), ("", "AT_HWCAP", False), ("(90)", "AT_UID", False)],
)
def test_the_stripped_constructor_that_asks_aarch64_for_its_features(priority, question, excused):
    source = f"""#include <sys/auxv.h>
    _Bool has_feature;
    __attribute__((constructor{priority})) static void ask(void) {{ has_feature = getauxval({question}) >> 8 & 1; }}
    """
    options = ["-O2", "-fomit-frame-pointer", "-shared", "-fPIC", write("a.c", source), "-o", "a.so"]
    run(*driver("aarch64", "clang"), *options)
    run(f"{TRIPLETS['aarch64']}-strip", "-o", "stripped.so", "a.so")
    assert verdicts("a.so", status=1)["ask"] == "frameless"
    run("fpcc", "check", "stripped.so", status=0 if excused else 1)
