"""The sampler's AArch64 code: cross-compiled, and its audit run here on samples from qemu-user."""

import json
from pathlib import Path

import pytest
from harness import BUILD, ROOT, need, run
from sampling import BUSY, SOURCES, TRUTH, Result, build_scenarios, read_stacks

GCC = "aarch64-linux-gnu-gcc"
OURS = ("-std=gnu11", "-D_GNU_SOURCE", f"-I{ROOT}/wrapper")
SCENARIOS = (
    "leaf",
    "prologue",
    "tail",
    "threads",
    "signalled",
    "signalled_in_library",
    "gap",
    "cut_above_leaf",
    "assembly",
)


def test_the_sampler_compiles_for_aarch64():
    """Against the host's headers for libdw and Jansson, which are the same on every 64-bit machine."""
    need(GCC)
    folders = [f"{folder}/**/*.c" for folder in ("proc", "audit", "record", "profile")]
    patterns = (*folders, "report/sample*.c", "report/flamegraph*.c", "report/folded.c", "cli/sample.c")
    sources = [source for pattern in patterns for source in (ROOT / "wrapper").glob(pattern)]
    run(GCC, *OURS, "-Wall", "-Wextra", "-Werror", "-idirafter", "/usr/include", "-r", *sources, "-o", "sampler.o")
    assert " T ptrace_source_run\n" in run("aarch64-linux-gnu-nm", "sampler.o").stdout


@pytest.fixture(scope="session")
def replay(tmp_path_factory):
    output = tmp_path_factory.mktemp("replay") / "replay"
    sanitized = "FPCC_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
    libraries = run("pkg-config", "--libs", "libelf", "libdw", "jansson", "zlib", "libzstd", "liblzma").stdout.split()
    ours = (BUILD / "libfpcc_tools.a", BUILD / "libfpcc_core.a", "-Wl,--gc-sections")
    flags = ("-fsanitize=address,undefined",) if sanitized else ()
    run(
        "gcc",
        *OURS,
        *flags,
        SOURCES / "replay_aarch64.c",
        *ours,
        *libraries,
        "-lZydis",
        "-linih",
        "-lstdc++",
        "-o",
        output,
    )
    return output


@pytest.fixture(scope="session", params=["none", "pac-ret+leaf"])
def program(request, tmp_path_factory):
    need(GCC, "qemu-aarch64")
    flags = (*OURS, "-static", f"-mbranch-protection={request.param}", "-Wl,--wrap=sigaction")
    more = (SOURCES / "capture_aarch64.c", ROOT / "wrapper/audit/machine.c")
    return build_scenarios(tmp_path_factory.mktemp(request.param) / "scenarios", *flags, compiler=GCC, more=more)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_audit_of_captured_chains(replay, program, scenario):
    samples = run("qemu-aarch64", "-cpu", "max,pauth-impdef=on", program, scenario, 400, text=False).stdout
    Path("samples").write_bytes(samples)
    report = json.loads(run(replay, program, "samples", "stacks.txt").stdout)
    result = Result(report, read_stacks())
    result.assert_stacks(TRUTH[scenario])
    # Outside the loop a sample may land in the PLT, which has no CFI.
    complete_in_loop = result.count(rf"(?!\[).*;({BUSY})")
    assert report["dwarf"]["complete_matching"] == report["dwarf"]["complete_compared"] >= complete_in_loop
    address_mask = int.from_bytes(samples[:8], "little")
    assert address_mask == 2**48 - 1
