"""fpcc sample --input, on what the real perf records."""

# ruff: noqa: F401, F811  (the fixture `programs`)

import os
import shutil
import signal
import struct
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import conda_python, need, run, write
from sampling import (
    FRAMES,
    MAIN,
    OUTPUTS,
    PATIENCE,
    ROOT,
    SOURCES,
    TRUTH,
    programs,
    read_result,
    sample,
    started,
    state,
    wait_for_work,
    wait_until,
)

RECORD = ("perf", "record", "-q", "--no-bpf-event", "-F", "2000")
CLOCK = ("-e", "cpu-clock:u")
UNCACHED = "--no-buildid-cache"
# From linux/perf_event.h, and perf's own record of an event.
RECORD_SAMPLE, RECORD_ATTRIBUTES = 9, 64
SAMPLE_BRANCH_STACK, WORDS_BEFORE_CHAIN = 1 << 11, 0x103CF
BRANCH_ANY, BRANCH_HW_INDEX, BRANCH_COUNTERS = 1 << 3, 1 << 17, 1 << 19
DEEP_AND_SHALLOW = """
import posix, time
def down(depth, end):
    if depth:
        return down(depth - 1, end)
    while time.process_time() < end:
        sum(i for i in range(20000))
down(60, 0.4), down(3, 0.8)
print(posix.getpid())
"""


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    need("perf")
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.delenv("PERF_BUILDID_DIR", raising=False)


def record(*command, options=("-g", *CLOCK, UNCACHED)):
    if "-" in options:
        Path("perf.data").write_bytes(run(*RECORD, *options, "--", *command, text=False).stdout)
        return None
    return run(*RECORD, "-o", "perf.data", *options, "--", *command)


@contextmanager
def recording(pid, *events):
    """Of a running process, for just as long as the block runs."""
    os.mkfifo("control"), os.mkfifo("answer")
    with started(
        *RECORD, "-g", *events, UNCACHED, "-o", "perf.data", "--control", "fifo:control,answer", "-p", pid
    ) as perf:
        run("sh", "-c", "echo ping >control; head -n 1 answer")
        yield
        perf.terminate()
        perf.wait(PATIENCE)


def audit(*options, status):
    return sample("--input", "perf.data", *options, status=status)


def perfs_stacks():
    """The names in each chain that perf prints, innermost first."""
    text = run("perf", "script", "--no-inline", "-F", "ip,sym").stdout
    return [[line.split()[1] for line in block.strip().splitlines()] for block in text.split("\n\n") if block.strip()]


@pytest.mark.parametrize(
    ("scenario", "status", "stacks"),
    [
        ("tail", 0, TRUTH["tail"]),
        ("gap", 1, rf"\[gapped\] libbare\.so;{MAIN};call_frameless;framed_spin"),
        ("cut", 1, TRUTH["cut"]),
        ("leaf", 2, rf"\[excused\] \[unrecorded\];{MAIN};\[caller of a leaf\];leaf_spin"),
        ("cut_above_leaf", 1, r"\[broken\] \[unrecorded\];\[caller of a leaf\];leaf_spin"),
        ("deep", 2, r"\[truncated\];(descend;){126}framed_spin"),
    ],
)
def test_class_and_culprit_from_the_chain_alone(programs, scenario, status, stacks):
    record(programs / "scenarios", scenario, 100)
    result = audit(status=status)
    result.assert_stacks(stacks)
    report = result.report
    assert (report["backend"], report["command_status"], report["missing"]) == ("perf.data", None, [])
    assert (report["unverified"] > 0.9 * report["samples"]) == (scenario == "leaf")
    assert (report["depth"]["needed"] == 1024) == (scenario == "deep")


def test_the_figure_for_perf_is_what_perf_gets():
    """Python with names, a part of whose time is deeper than the kernel's limit."""
    command = (conda_python("3.15"), "-X", "perf", "-S", write("x.py", DEEP_AND_SHALLOW))
    pid = record(*command).stdout.strip()
    chains, recorded = perfs_stacks(), audit("--min-judged", "10", status=0)
    os.remove(f"/tmp/perf-{pid}.map")
    rooted = 100 * sum("Py_BytesMain" in chain for chain in chains) / len(chains)
    assert recorded.report["samples"] == len(chains)
    assert recorded.count(".*py::down.*") == sum(any("py::down" in name for name in chain) for chain in chains)
    assert 25 < recorded.report["percent_complete_perf"] == pytest.approx(rooted, abs=5)
    live = sample("--python-names", "--rate", "2000", *command[:1], *command[3:], status=0).report
    assert live["percent_complete_perf"] == pytest.approx(
        rooted, abs=8
    )  # another run, whose start-up takes more or less
    assert live["percent_complete_all"] > 85 > live["percent_complete_perf"]


@pytest.mark.parametrize(
    "options",
    [
        ("-z",),
        ("-o", "-"),
        ("-z", "-o", "-"),
        ("--buildid-mmap",),
        ("-e", "task-clock:u", "-e", "page-faults/call-graph=no/u"),
        ("-d", "--sample-cpu", "-R", "--user-regs=ip,sp,bp", "-k", "mono"),
        ("-e", "{cpu-clock:u,task-clock:u}:S", "--no-inherit"),
    ],
    ids=" ".join,
)
def test_forms_of_recording(programs, options):
    program = programs / "scenarios"
    record(program, "replaced", 1, program, "cut", 100, options=("-g", *CLOCK, UNCACHED, *options))
    audit(status=1).assert_stacks(TRUTH["cut"], landing="framed_spin")


@pytest.mark.parametrize("packer", ["cat", "gzip", "xz", "zstd"])
@pytest.mark.parametrize("form", [(), ("-o", "-")], ids=["file", "pipe"])
def test_packed_as_a_whole_and_piped(programs, packer, form):
    need(packer)
    record(programs / "scenarios", "tail", 40, options=("-g", *CLOCK, UNCACHED, *form))
    plain = audit(status=0)
    run("sh", "-c", f"{packer} <perf.data | tee packed | fpcc sample {' '.join(OUTPUTS)} --input -")
    assert read_result().stacks == sample("--input", "packed", status=0).stacks == plain.stacks


def catches(pid, number):
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (number - 1) & 1


def test_ctrl_c_ends_perf_and_the_report_still_comes(programs):
    record(programs / "scenarios", "tail", 100, options=("-g", *CLOCK, "-o", "-"))
    command = ["env", "--default-signal=INT", "fpcc", "sample", *OUTPUTS, "--input", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as fpcc:
        wait_until(lambda: catches(fpcc.pid, signal.SIGINT))
        fpcc.send_signal(signal.SIGINT)
        fpcc.communicate(Path("perf.data").read_bytes(), timeout=PATIENCE)
    assert fpcc.returncode == 0


def test_a_running_process_with_time_in_the_kernel(programs):
    with started(programs / "scenarios", "server", 120000) as target:
        target.stdout.readline()
        events = ("-e", "cpu-clock") if os.geteuid() == 0 else CLOCK
        with recording(target.pid, *events):
            wait_for_work(target.pid)
    assert audit(status=1).culprit() == ("libbare.so", "call_frameless", "frameless")


def test_a_process_whose_main_thread_ends_first(programs):
    with started(programs / "scenarios", "deserted", 120000) as target:
        target.stdout.readline()
        with recording(target.pid, *CLOCK):
            target.stdin.close()
            wait_until(lambda: state(target.pid) == "Z")
            wait_for_work(target.pid)
    audit(status=0).assert_stacks(f"{ROOT};framed_worker;framed_spin")


def test_a_process_whose_main_thread_had_ended_before_is_not_called_broken(programs):
    """perf then finds none of its mappings."""
    with started(programs / "scenarios", "deserted", 120000) as target:
        target.stdin.close()
        wait_until(lambda: state(target.pid) == "Z")
        with recording(target.pid, *CLOCK):
            wait_for_work(target.pid)
    result = audit(status=2)
    assert result.report["unverified"] == result.report["samples"] > 30
    assert "perf recorded no mappings" in result.messages("errors")


def with_branches(data):
    """A piped recording, as if from `perf record -j any,counter`, which needs hardware that few machines have."""
    result, at = bytearray(data[:16]), 16
    while at < len(data):
        kind, _, size = struct.unpack_from("IHH", data, at)
        item, at = bytearray(data[at : at + size]), at + size
        if kind == RECORD_ATTRIBUTES:
            (fields,) = struct.unpack_from("Q", item, 32)
            struct.pack_into("Q", item, 32, fields | SAMPLE_BRANCH_STACK)
            struct.pack_into("Q", item, 80, BRANCH_ANY | BRANCH_HW_INDEX | BRANCH_COUNTERS)
        elif kind == RECORD_SAMPLE:
            chain = 8 + 8 * (fields & WORDS_BEFORE_CHAIN).bit_count()
            end = chain + 8 + 8 * struct.unpack_from("Q", item, chain)[0]
            count, index, branches, counters = 3, 0, range(9), range(3)
            item[end:end] = struct.pack("14Q", count, index, *branches, *counters)
            struct.pack_into("H", item, 6, len(item))
        result += item
    return result


def test_branches_and_their_counters_change_nothing(programs):
    record(programs / "scenarios", "leaf", 100, options=("--call-graph", "dwarf,4096", *CLOCK, "-o", "-"))
    plain = audit("--dwarf", status=0)
    plain.assert_stacks(TRUTH["leaf"])
    Path("perf.data").write_bytes(with_branches(Path("perf.data").read_bytes()))
    assert audit("--dwarf", status=0).report == plain.report


@pytest.mark.parametrize("stacks", [("-g",), ("--call-graph", "dwarf,16384")], ids=["chains", "copies"])
def test_python_through_perf_inject(stacks):
    script = write("x.py", DEEP_AND_SHALLOW.replace("60", "2"))
    pid = record(conda_python("3.15"), "-X", "perf_jit", "-S", script, options=(*stacks, *CLOCK, "-k", "1")).stdout
    try:
        os.rename("perf.data", "plain.data")
        run("perf", "inject", "--jit", "-i", "plain.data", "-o", "perf.data")
        named = audit(status=0)
    finally:
        for path in Path("/tmp").glob(f"jit*-{pid.strip()}[-.]*"):  # Python always puts its dump there
            path.unlink()
    assert named.count(r".*;Py_BytesMain;.*;py::down:.*") > 0.8 * named.report["samples"]
    assert named.report["percent_complete_perf"] > 90
    assert audit(status=0).stacks == named.stacks  # from perf's cache
    shutil.rmtree(".debug")
    nameless = audit(status=2 if "-g" in stacks else 0).report  # only a copy of the stack can judge it then
    assert (nameless["missing"], nameless["percent_complete_perf"] > 90) == ([], True)


def test_time_in_the_midst_of_an_exec_is_nobodys_fault(programs):
    events = ("-e", "cpu-clock") if os.geteuid() == 0 else CLOCK
    record(programs / "scenarios", "restarting", 200, options=("-g", *events, UNCACHED))
    assert "[unmapped]" not in [entry["module"] for entry in audit("--min-judged", "0", status=1).report["blame"]]


def test_stack_copies_give_the_callers_of_leaves_and_the_true_stacks(programs):
    record(programs / "scenarios", "tail", 40)
    assert "--call-graph dwarf" in audit("--true-stacks", status=2).stderr
    program = programs / "scenarios"
    record(program, "replaced", 100, program, "cut", 100, options=("--call-graph", "dwarf", *CLOCK, UNCACHED))
    audit(status=1).assert_stacks(f"{MAIN};replaced;leaf_spin", TRUTH["cut"])
    result = audit("--dwarf", "--true-stacks", status=1)
    result.assert_stacks(f"{MAIN};replaced;leaf_spin", f"{MAIN};cut;call_clobbering;framed_spin")
    assert result.report["forecast"][0]["name"] == "libbare.so"


@pytest.mark.parametrize("options", [(), ("-z",), ("--buildid-mmap",)], ids=["listed", "no ids", "in records"])
@pytest.mark.parametrize("change", ["deleted", "replaced", "overwritten"])
def test_a_changed_binary_is_named_and_never_judged_by_a_stand_in(programs, options, change):
    """Judged by the good library, the stacks through the bad one would pass, and so would the rest by themselves."""
    shutil.copytree(programs, "copies")
    script = "copies/scenarios gap 40; copies/scenarios tail 60"
    record("sh", "-c", script, options=("-g", *CLOCK, UNCACHED, "--buildid-all", *options))
    if change != "overwritten":
        os.remove("copies/libbare.so")
    if change != "deleted":
        shutil.copyfile("copies/good_plugin.so", "copies/libbare.so")
    result = audit("--min-judged", "10", status=2)
    (missing,) = result.report["missing"]
    assert missing["module"] == os.path.abspath("copies/libbare.so")
    assert missing["reason"].startswith("is missing" if change == "deleted" else "has changed")
    assert result.report["unverified"] >= result.count(r"\[excused\] libbare\.so;.*;framed_spin") > 30
    assert "cannot tell" in result.messages("errors")


def test_a_file_that_was_replaced_while_perf_ran(programs):
    shutil.copytree(programs, "copies")
    script = "copies/scenarios gap 60; mv copies/good_plugin.so copies/libbare.so; copies/scenarios gap 60"
    record("sh", "-c", script, options=("-g", *CLOCK, UNCACHED, "--buildid-all"))
    assert "libbare.so" in audit(status=2).stderr


def test_a_recording_from_another_machine(programs):
    shutil.copytree(programs, "copies")
    record("copies/scenarios", "gap", 60, options=("-g", *CLOCK, "--buildid-all"))
    shutil.rmtree("copies")
    host = os.uname().nodename.encode()
    Path("perf.data").write_bytes(Path("perf.data").read_bytes().replace(host + bytes(8), b"?" * len(host) + bytes(8)))
    assert audit(status=1).culprit() == ("libbare.so", "call_frameless", "frameless")
    shutil.rmtree(".debug")
    result = audit(status=2)
    assert "perf archive" in result.stderr
    assert "with build ID" in result.report["missing"][0]["reason"]


def test_generated_code_in_a_recording_is_unverified():
    run("gcc", *FRAMES, SOURCES / "jit.c", "-o", "jit")
    record("./jit", "framed")
    result = audit(status=2)
    assert result.report["unverified"] > 0.9 * result.report["samples"]
    assert result.report["percent_complete_perf"] > 90


def test_a_damaged_file_gets_a_clear_error(programs):
    record(programs / "scenarios", "tail", 40, options=("-g", *CLOCK, "-o", "-"))
    piped = Path("perf.data").read_bytes()
    record(programs / "scenarios", "tail", 40, options=(*CLOCK, UNCACHED))
    without_stacks = Path("perf.data").read_bytes()
    record(programs / "scenarios", "tail", 40)
    whole = Path("perf.data").read_bytes()
    start, size = struct.unpack_from("QQ", whole, 40)

    def changed(offset, new):
        return whole[:offset] + new + whole[offset + len(new) :]

    for data, words in (
        (b"", "is empty"),
        (b"some text, long enough for a header", "is not a file from perf record"),
        (whole[:50], "is cut short"),
        (whole[: start + size // 2], "is cut short"),
        (whole[: start + size + 4], "is cut short"),
        (piped[:-3], "is cut short"),
        (changed(48, bytes(8)), "was never finished"),
        (changed(start, bytes(8)), "is damaged in the record before byte"),
        (changed(0, b"2ELIFREP"), "was recorded on a big-endian"),
        (
            whole.replace(os.uname().machine.encode().ljust(16, b"\0"), b"s390x".ljust(16, b"\0")),
            "was recorded on s390x",
        ),
        (without_stacks, "holds no stacks: record it with perf record -g"),
    ):
        Path("perf.data").write_bytes(data)
        assert f"perf.data: {words}" in audit(status=2).messages("errors")


def test_the_recording_is_never_written_over():
    write("perf.data", "precious")
    assert "over the recording" in run("fpcc", "sample", "--input", "perf.data", "-o", "./perf.data", status=2).stderr
    assert Path("perf.data").read_text() == "precious"
    assert "absent: cannot read" in sample("--input", "absent", status=2).stderr
