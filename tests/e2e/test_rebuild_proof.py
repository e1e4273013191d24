"""A swap is provisional until the workload has passed on it."""

import os
from pathlib import Path

import pytest
from harness import write
from rebuilding import (
    MODULE,
    SYSTEM_EXCUSED,
    answer,
    is_framed,
    native,
    own_index,  # noqa: F401
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    uv_venv,
)

FAULTS = {
    "crash": ("-DBEFORE_SPINNING=abort()", "failed", "broke", "the workload failed"),
    "exit": ("-DBEFORE_SPINNING=exit(0)", "failed", "broke", "ended early"),
    "output": ("-DANSWER=2", "held", "other-output", "output changed"),
    "slow": ("-DEFFORT=6", "held", "slower", "times the CPU time"),
}


def workload(code="small.spin(1500000); print(small.answer())"):
    write("app.py", f"import os, small, sys, time\n{code}\n")
    return ("--min", 50, *SYSTEM_EXCUSED, "--", ".venv/bin/python", "app.py")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_rebuild_that_changes_the_workload_is_taken_back(fault):
    flags, status, cause, reason = FAULTS[fault]
    publish("small", source={MODULE: native(flags)})
    before = snapshot(venv := uv_venv("small"))
    report = rebuild("--wheelhouse", "wheels", *workload(), status=1)
    [step] = report["steps"]
    assert (step["status"], step["cause"]) == (status, cause) and reason in step["reason"]
    assert (snapshot(venv), os.listdir("wheels"), report["after"]) == (before, [], report["before"])
    if fault in ("output", "crash"):
        rebuild("--accept", "small", *workload(), status=0 if fault == "output" else 1)


def test_a_hang_is_taken_back_whether_or_not_the_original_ends_by_itself():
    publish("small", source={MODULE: native("-DBEFORE_SPINNING=pause()")})
    before = snapshot(venv := uv_venv("small"))
    for code in ("small.spin(1000000)", "while True: small.spin(1000)"):
        [step] = rebuild("--duration", 3, *workload(code), status=1)["steps"]
        assert "hung" in step["reason"] and snapshot(venv) == before


def test_output_that_the_original_does_not_repeat_is_not_blamed():
    publish("small")
    venv = uv_venv("small")
    report = rebuild(*workload("small.spin(1500000); print(time.time())"))
    assert statuses(report) == {"small": "installed"} and is_framed(site(venv), "small")


def test_a_workload_that_runs_only_once_proves_nothing():
    publish("small")
    before = snapshot(venv := uv_venv("small"))
    report = rebuild(*workload("os.mkdir('once'); small.spin(1500000)"), status=2)
    assert "does not repeat itself" in report["errors"][0] and snapshot(venv) == before


def test_only_the_rebuild_to_blame_is_taken_back():
    for name in ("first", "last"):
        publish(name)
    publish("small", source={MODULE: native("-DANSWER=2")})
    uv_venv("first", "small", "last")
    code = "import first, last\nfor each in first, small, last: each.spin(600000); print(each.answer())"
    report = rebuild("first", "small", "last", *workload(code))
    assert statuses(report) == {"first": "installed", "small": "held", "last": "installed"} and answer() == 1


@pytest.mark.parametrize("kind", ["file", "pipe"])
def test_every_run_gets_the_same_input(kind):
    publish("small")
    uv_venv("small")
    data = write("data", "line\n" * 50000)
    arguments = workload("print(len(sys.stdin.readlines()), file=open('seen', 'a')); small.spin(1500000)")
    with data.open() as file:
        rebuild(*arguments, **({"stdin": file} if kind == "file" else {"input": data.read_text()}))
    seen = Path("seen").read_text().split()
    assert len(seen) > 1 and set(seen) == {"50000"}
