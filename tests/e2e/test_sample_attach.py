"""fpcc sample --pid."""

# ruff: noqa: F401, F811  (the fixtures `programs` and `ordinary_user`)

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import need, run
from sampling import (
    OUTPUTS,
    PATIENCE,
    attached,
    both_backends,
    durations,
    ordinary_user,
    programs,
    read_result,
    sample,
    sample_for_a_duration,
    started,
    wait_for_samples,
    wait_for_work,
    wait_until,
    wait_until_sampling,
)

SERVING = r"\[gapped\] libbare\.so;[^;]+;main;server;call_frameless;framed_spin"
WORKING = r"[^;]+;worker;leaf_spin"
CULPRIT = ("libbare.so", "call_frameless", "frameless")


@contextmanager
def server(program, through=(), scenario="server"):
    with started(*through, program, scenario, 120000) as target:
        assert target.stdout.readline() == "ready\n"
        yield target
        target.stdin.close()
        assert target.wait(PATIENCE) == 0


@both_backends
def test_old_and_new_threads_until_ctrl_c(programs, backend):
    with server(programs / "scenarios") as target, attached(target.pid, backend):
        wait_for_work(target.pid, 0.1)
        target.stdin.write("x")
        target.stdin.flush()
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 3)
    read_result().assert_stacks(SERVING, WORKING)


@both_backends
def test_duration(programs, backend):
    with server(programs / "scenarios") as target:
        result = sample_for_a_duration("--backend", backend, "--pid", target.pid, status=1)
        assert result.culprit() == CULPRIT
        assert result.report["command_status"] is None


@both_backends
def test_several_processes_and_the_workers_that_they_have(programs, backend):
    with server(programs / "scenarios") as broken, server(programs / "scenarios", scenario="prefork") as master:
        pids = ("--pid", broken.pid, "--pid", master.pid, "--pid", master.pid)
        result = sample_for_a_duration("--backend", backend, "--min", "99", *pids, status=1)
    result.assert_stacks(SERVING, r"[^;]+;main;prefork;worker;leaf_spin")


def test_fpcc_does_not_sample_itself_among_the_children():
    options = " ".join(OUTPUTS)
    run("sh", "-c", f"fpcc sample --backend ptrace --duration 0.3 {options} --pid $$; exit $?", status=2)
    assert "too few samples" in read_result().messages("errors")
    assert not read_result().count(".*ptrace_source_run.*")


@both_backends
def test_few_descriptors_give_a_pass_or_name_the_limit(programs, backend):
    with server(programs / "scenarios", scenario="prefork") as master:
        for limit in range(8, 4096, 2):
            limited = ("prlimit", f"--nofile={limit}", "fpcc", "sample", *OUTPUTS, "--backend", backend)
            for seconds in durations():
                done = run(*limited, "--duration", seconds, "--pid", master.pid, status=None)
                if "too few samples" not in done.stderr or "open files" in done.stderr:
                    break
            if done.returncode != 2 or f"the limit of {limit} open files" not in done.stderr:
                break
    assert (limit > 8, done.returncode) == (True, 0), done.stderr


@both_backends
def test_the_report_comes_when_the_target_ends(programs, backend):
    with server(programs / "scenarios") as target:
        with started("fpcc", "sample", *OUTPUTS, "--backend", backend, "--pid", target.pid) as fpcc:
            wait_until_sampling(fpcc)
            wait_for_samples(target.pid, backend)
            target.stdin.close()
            assert fpcc.wait(PATIENCE) == 1
        assert read_result().culprit() == CULPRIT


@both_backends
def test_the_target_survives_a_killed_fpcc(programs, backend):
    with server(programs / "scenarios") as target:
        for _ in range(5):
            with started("fpcc", "sample", "--backend", backend, "--rate", "50000", "--pid", target.pid) as fpcc:
                wait_until_sampling(fpcc)
                wait_for_work(target.pid, 0.02)
            wait_for_work(target.pid, 0.02)
            assert "TracerPid:\t0\n" in Path(f"/proc/{target.pid}/status").read_text()


def test_ptrace_is_used_only_when_asked_for(programs):
    with server(programs / "scenarios") as target:
        result = sample("--duration", "1", "--pid", target.pid, through=(programs / "refuse", "perf"), status=2)
    assert result.report["samples"] == 0
    assert "--backend ptrace" in result.stderr


@both_backends
def test_deleted_files_as_an_ordinary_user(ordinary_user, backend):
    with server("./scenarios", through=ordinary_user) as target:
        os.remove("scenarios")
        os.replace("good_plugin.so", "libbare.so")  # an upgrade: the same name, other code
        with attached(target.pid, backend, through=ordinary_user):
            pass
    result = read_result()
    result.assert_stacks(SERVING)
    assert result.culprit() == CULPRIT


@both_backends
def test_a_process_in_a_container(programs, backend):
    need("unshare", "mount")
    Path("inside").mkdir()
    script = f'mount -t tmpfs none inside && cp {programs}/* inside && exec "$@"'
    user = () if os.geteuid() == 0 else ("--map-root-user",)
    container = ("unshare", *user, "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", script, "sh")
    with server("inside/scenarios", through=container) as target:
        assert not list(Path("inside").iterdir())
        with attached(int(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text()), backend):
            pass
    read_result().assert_stacks(SERVING)


def test_a_process_that_is_gone_or_is_another_users(ordinary_user):
    assert "No such process" in run("fpcc", "sample", "--pid", 2**31 - 1, status=2).stderr
    foreign = os.getpid() if os.geteuid() == 0 else 1
    assert "run as its owner" in run(*ordinary_user, "fpcc", "sample", "--pid", foreign, status=2).stderr
