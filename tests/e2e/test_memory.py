"""Memory follows what is kept for the report, not the amount of work."""

import json
import os
import signal
from pathlib import Path

from harness import INPUTS, run
from packages import bad, peak_megabytes, save, tar_of, zip_of
from sampling import (  # noqa: F401
    PATIENCE,
    programs,
    started,
    wait_for_sleeps,
    wait_for_work,
    wait_until,
    wait_until_sampling,
)


def heap_log():
    return [int(line) for line in Path("heap.log").read_text().split("\n")[:-1]]


def heap_at_rest():
    """The least of a while: samples wait in a queue for as long as the machine is busy, so peaks say little."""
    start = len(heap_log())
    wait_until(lambda: len(heap_log()) > start + 40)
    return min(heap_log()[start:])


def test_a_sample_leaves_no_memory_behind(programs):  # noqa: F811
    run("gcc", "-shared", "-fPIC", INPUTS / "log_heap.c", "-o", "log_heap.so")
    options = f"{os.environ['ASAN_OPTIONS']}:verify_asan_link_order=0"
    env = {**os.environ, "LD_PRELOAD": "./log_heap.so", "ASAN_OPTIONS": options}
    arguments = ("--min", "0", "--rate", "10000", "--folded", "stacks.txt", "--json", "-o", "report.json")
    with (
        started(programs / "scenarios", "prologue", 200_000) as target,
        started("fpcc", "sample", *arguments, "--pid", target.pid, env=env) as fpcc,
    ):
        wait_until_sampling(fpcc)
        wait_for_work(target.pid, 1)
        wait_for_sleeps(fpcc.pid, 5)
        early = heap_at_rest()
        wait_for_work(target.pid, 2)
        late = heap_at_rest()
        fpcc.send_signal(signal.SIGINT)
        assert fpcc.wait(PATIENCE) == 0
    samples = json.loads(Path("report.json").read_text())["samples"]
    assert samples > 3000
    # Over half of them fell between the two, and the smallest block of malloc has 32 bytes.
    assert late - early < 8 * samples


def test_a_checked_file_leaves_only_its_result_behind(monkeypatch):
    # AddressSanitizer would hold freed memory back, which looks like a leak.
    settings = "quarantine_size_mb=0:thread_local_quarantine_size_kb=0:malloc_context_size=0"
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ['ASAN_OPTIONS']}:{settings}")
    application = b"prefix" + zip_of({"m.so": bad(), "words": b"words"})

    def peak_bytes(count):
        save("a.tgz", tar_of({f"{i}": application for i in range(count)}, "gz", compresslevel=1))
        stderr, megabytes = peak_megabytes("fpcc", "check", "--jobs", "1", "a.tgz", "-o", "report", status=1)
        assert f"Failed: {count} files" in Path("report").read_text(), stderr
        return megabytes * (1 << 20)

    # A result with its one finding takes about 750.
    assert (peak_bytes(4200) - peak_bytes(200)) / 4000 < 1100
