"""Each target gets its own flags, and they give a chain that can be walked."""

import pytest
from harness import INPUTS, need, run, write
from shim_tools import KEEP, LEAF, built, flags, records

ARM = "arm-linux-gnueabihf"

# Triple, emulator, GCC 12's flags, Clang's flags.
TARGETS = [
    ("x86_64-linux-gnu", "x86_64", [KEEP, LEAF], [KEEP, LEAF]),
    ("i686-linux-gnu", "i386", [KEEP, LEAF], [KEEP, LEAF]),
    ("aarch64-linux-gnu", "aarch64", [KEEP, LEAF], [KEEP, LEAF]),
    (ARM, "arm", [KEEP, "-marm"], [KEEP, LEAF]),
    ("riscv64-linux-gnu", "riscv64", [KEEP], [KEEP, LEAF]),
    ("s390x-linux-gnu", "s390x", ["-mbackchain"], ["-mbackchain"]),
    ("powerpc64le-linux-gnu", "ppc64le", [], []),
]
CASES = [([f"{triple}-gcc"], emulator, gcc) for triple, emulator, gcc, _ in TARGETS] + [
    ([clang, f"--target={triple}"], emulator, expected)
    for triple, emulator, _, expected in TARGETS
    for clang in ("clang", "clang-19")
]
CASES += [
    (["gcc", "-m32"], "i386", [KEEP, LEAF]),
    (["clang-19", "-target", "loongarch64-linux-gnu", "-mno-lsx", "-fuse-ld=lld", "-w"], "loongarch64", [KEEP, LEAF]),
]


@pytest.mark.parametrize(("compiler", "emulator", "expected"), CASES, ids=[" ".join(case[0][:3]) for case in CASES])
def test_the_chain_can_be_walked(compiler, emulator, expected):
    need(compiler[0], f"qemu-{emulator}")
    assert flags(*compiler) == expected

    def walks(*shim):
        options = ["-O2", "-fomit-frame-pointer", "-static", "-nostdlib", "-fno-stack-protector", "-Wl,-e,start"]
        options += ["-Wl,--no-relax"] * (emulator == "riscv64")
        run(*shim, *compiler, *options, INPUTS / "walk_chain.c", "-o", "walk")
        return run("sh", "-c", f"ulimit -c 0; qemu-{emulator} ./walk", status=None).returncode == 0

    assert walks("fpcc")
    assert walks() == (not expected)


@pytest.mark.parametrize("target", ["wasm32-wasi", "bpf", "nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa", "spirv64"])
def test_targets_without_a_native_stack_get_nothing(target):
    need("clang-19")
    assert flags("clang-19", f"--target={target}") == []


def test_only_the_host_half_of_gpu_code_gets_flags():
    need("clang-19")
    source = write("a.cu", "int f();\n")
    options = ["clang-19", "-nocudainc", "-nocudalib", "-S", source]
    assert flags(*options, "--cuda-device-only") == []
    assert flags(*options) == ["-Xarch_host", KEEP, "-Xarch_host", LEAF]
    assert "-mframe-pointer=all" in run("fpcc", *options, "--cuda-host-only", "-O2", "-###").stderr


def test_a_cpu_without_arm_mode_keeps_thumb():
    need(f"{ARM}-gcc")
    options = [f"{ARM}-gcc", "-mcpu=cortex-m4", "-mthumb", "-O2", INPUTS / "call.c"]
    assert built("fpcc", *options, env={"FPCC_LOG": "log"}) == built(*options, KEEP)
    assert records()[0]["reason"] == "this CPU has no ARM mode"
    assert flags(f"{ARM}-gcc", "-mcpu=cortex-a7", "-mthumb") == [KEEP, "-marm"]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ('void f(int x) { __asm__ volatile("cbz %0, 1f\\nnop\\nnop\\n1:" :: "l"(x)); }\n', []),
        ("#ifndef __thumb__\n#error wrong instruction set\n#endif\nint x;\n", ["-mthumb"]),
    ],
)
def test_a_source_that_needs_thumb_keeps_it(source, options):
    need(f"{ARM}-gcc")
    options = [f"{ARM}-gcc", "-O2", *options, write("a.c", source)]
    run(*options, "-c", "-marm", status=1)
    assert built("fpcc", *options, env={"FPCC_LOG": "log"}) == built(*options)
    assert records()[0]["outcome"] == "fallback"
    assert run("fpcc", *options, "-E").stdout.count('# 1 "a.c"') == run(*options, "-E").stdout.count('# 1 "a.c"')


def test_a_packed_stack_that_cannot_have_a_back_chain_is_recorded():
    need("s390x-linux-gnu-gcc")
    options = ["s390x-linux-gnu-gcc", "-mpacked-stack", INPUTS / "call.c"]
    assert built("fpcc", *options, env={"FPCC_LOG": "log"}) == built(*options)
    assert records()[0]["outcome"] == "fallback"
    assert flags(*options, "-msoft-float") == ["-mbackchain"]
