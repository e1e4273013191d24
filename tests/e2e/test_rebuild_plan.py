"""`fpcc rebuild` with a workload: what it plans, asks and reports."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from harness import need, run, write
from rebuilding import (
    SYSTEM_EXCUSED,
    builds,
    busy,
    is_framed,
    library,
    native,
    own_index,  # noqa: F401
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    uv_venv,
)


def installed(*names):
    for name in names:
        publish(name)
    return uv_venv(*names)


def test_only_what_gains_is_rebuilt_best_first_until_the_target():
    venv = installed("hot", "warm", "cool", "idle")
    before, workload = snapshot(venv), busy(warm=0.3, cool=0.1, hot=0.6)
    plan = rebuild("--plan", "--min", 99, *SYSTEM_EXCUSED, *workload)
    assert list(statuses(plan).items()) == [("hot", "planned"), ("warm", "planned"), ("cool", "planned")]
    assert [step["gain"] for step in plan["steps"]] == pytest.approx([59, 30, 10], abs=8)
    assert (plan["after"], snapshot(venv), builds()) == (None, before, [])

    report = rebuild("--min", 80, *SYSTEM_EXCUSED, *workload)
    assert statuses(report) == {"hot": "installed", "warm": "installed"} and builds() == ["hot", "warm"]
    assert report["before"] < 15 and report["after"] == pytest.approx(report["forecast"], abs=6)
    assert (report["schema"], report["python"], report["errors"]) == (1, str(venv / "bin/python"), [])
    left = report["left"][0]
    assert (
        left["package"] == "cool" and left["percent"] == pytest.approx(10, abs=5) and "cool/_native" in left["module"]
    )
    assert "Complete stacks went from" in report["text"] and "(forecast " in report["text"]
    assert [is_framed(site(venv), name) for name in ("hot", "warm", "cool")] == [True, True, False]
    assert report["slowdown"] == pytest.approx(1, abs=0.3) and left["cause"] == "not-chosen"

    again = rebuild("--min", 80, *SYSTEM_EXCUSED, *workload)
    assert (again["steps"], builds()) == ([], [])
    assert statuses(rebuild("--undo")) == {"hot": "undone", "warm": "undone"}
    assert snapshot(venv) == before


def test_two_libraries_in_one_stack_are_both_planned():
    installed("outer", "inner")
    write("app.py", "import outer, inner\nouter.through(lambda: inner.spin(3000000))\n")
    report = rebuild("--min", 90, *SYSTEM_EXCUSED, "--", ".venv/bin/python", "app.py")
    assert statuses(report) == {"outer": "installed", "inner": "installed"}
    assert report["steps"][0]["gain"] < 5 < 50 < report["steps"][1]["gain"]


def test_a_failed_step_gives_way_to_the_next_best():
    publish("hot", source={"hot/_native{suffix}": native("-include absent.h")})
    publish("warm")
    uv_venv("hot", "warm")
    report = rebuild("--min", 30, *SYSTEM_EXCUSED, *busy(hot=0.35, warm=0.25))
    assert list(statuses(report).items()) == [("hot", "failed"), ("warm", "installed")]
    assert "absent.h" in report["left"][0]["remedy"]


def test_no_gain_is_planned_from_a_library_without_a_source_or_from_assembly():
    write("loop.S", ".globl loop\n.type loop,@function\nloop: push %rbp\nmov %rdi,%rbp\n"
          "1: dec %rbp\njnz 1b\npop %rbp\nret\n.size loop,.-loop\n")  # fmt: skip
    write("spin.c", "long (*volatile f)(long);static long g(long x){return x;}\n"
          "void loop(long n){f=g;while(n--)f(n);}\n")  # fmt: skip
    here = Path.cwd()
    publish("bundles", stock={"bundles.libs/libspin-0a1b2c3d.so": {"command": f"cc -shared {here}/spin.c"}})
    publish("static", stock={"static/_native{suffix}": native("library.c -Dhelper=xmlParseChunk")})
    flags = "-fno-omit-frame-pointer -mno-omit-leaf-frame-pointer"
    publish("byhand", stock={"byhand/_native{suffix}": native(f"{flags} -g {here}/loop.S")})
    venv = uv_venv("bundles", "static", "byhand")
    write(
        "app.py",
        f"""import ctypes, byhand, static
ctypes.CDLL("{site(venv)}/bundles.libs/libspin-0a1b2c3d.so").loop(ctypes.c_long(10**8))
ctypes.CDLL(byhand._native.__file__).loop(ctypes.c_long(5 * 10**8))
static.spin(2000000)
""",
    )
    write("fpcc.ini", "[recipe libxml2]\ndebian =\n")
    report = rebuild(*SYSTEM_EXCUSED, "--allow", "libffi*:*", "--", ".venv/bin/python", "app.py", status=1)
    assert (statuses(report), builds()) == ({"libspin": "held", "static": "held"}, [])
    causes = {left["package"]: left["cause"] for left in reversed(report["left"])}
    assert (causes["bundles"], causes["static"], causes["byhand"]) == ("no-source", "no-source", "assembly")
    assert report["after"] + sum(left["percent"] for left in report["left"]) == pytest.approx(100, abs=0.1)
    assert report["reachable"] < 20 and "--true-stacks" in report["text"]
    remedies = {left["package"]: left["remedy"] for left in reversed(report["left"])}
    assert (
        "--source libspin" in remedies["bundles"]
        and "libxml2" in remedies["static"]
        and "assembly" in remedies["byhand"]
    )


def test_a_rebuild_that_did_not_help_is_not_tried_again():
    publish("past", source={"past/_native{suffix}": native(compiler="env FPCC_DISABLE=1 cc")})
    before = snapshot(venv := uv_venv("past"))
    for compiled in (["past"], []):
        [step] = rebuild(*SYSTEM_EXCUSED, *busy(past=0.3), status=1)["steps"]
        assert (step["status"], builds()) == ("held", compiled) and "did not help" in step["reason"]
    rebuild("past", status=1)
    assert (builds(), snapshot(venv)) == ([], before)


def test_what_is_left_adds_up_and_has_what_lies_beneath_a_planned_step():
    publish("outer", with_source=False)
    publish("inner")
    uv_venv("outer", "inner")
    write("app.py", "import outer, inner\ninner.spin(2000000)\nouter.through(lambda: inner.spin(2000000))\n")
    plan = rebuild("--plan", *SYSTEM_EXCUSED, "--", ".venv/bin/python", "app.py")
    assert statuses(plan) == {"outer": "failed", "inner": "planned"} and plan["steps"][1]["estimate_seconds"] > 0
    assert (plan["left"][0]["package"], plan["left"][0]["cause"]) == ("outer", "no-source")
    assert plan["left"][0]["percent"] == pytest.approx(50, abs=20) and plan["reachable"] < 75
    assert plan["forecast"] + sum(left["percent"] for left in plan["left"]) == pytest.approx(100, abs=0.1)


def test_a_plan_has_what_a_build_lacks_in_one_command():
    publish("rusty", extra={"Cargo.toml": '[package]\nrust-version = "1.999"\n'})
    publish("needy")
    uv_venv("rusty", "needy")
    write("fpcc.ini", "[recipe needy]\npackages = fpcc-absent-dev make\n")
    plan = rebuild("--plan", "needy", "rusty")
    needy, rusty = plan["steps"]
    assert needy["fix"].endswith(" fpcc-absent-dev") and "rustup" in rusty["fix"] and "Rust 1.999" in plan["text"]
    assert plan["fix"] == f"{needy['fix']} && {rusty['fix']}" and plan["text"].count("fpcc-absent-dev &&") == 1
    assert {step["cause"] for step in rebuild("needy", "rusty", status=1)["steps"]} == {
        "prerequisites"
    } and not builds()


def test_too_little_disk_is_known_before_the_build():
    installed("hot")
    write("fpcc.ini", "[recipe hot]\nseconds = 4000000000\n")
    assert (rebuild("--plan")["steps"][0]["cause"], builds()) == ("no-space", [])


def test_a_plan_points_to_system_where_the_interpreter_is_to_blame():
    run("/usr/bin/python3", "-m", "venv", "--without-pip", ".venv")
    [left] = rebuild("--plan")["left"]
    assert left["cause"] == "needs-system" and "--system" in left["remedy"]


@pytest.mark.parametrize("way", ["--pid", "--input"])
def test_a_running_service_or_its_recording_is_enough(way):
    need("perf")
    publish("hot")
    publish("idle")
    venv = uv_venv("hot", "idle", path="elsewhere")
    write(
        "serve.py",
        "import hot, sys, time\nprint(flush=True)\n"
        "while sys.argv[1:] or time.process_time() < 1: hot.through(lambda: sum(range(10**5)))\n",
    )
    with subprocess.Popen([venv / "bin/python", "serve.py", "for ever"], stdout=subprocess.PIPE) as service:
        try:
            service.stdout.readline()
            run(
                "perf",
                "record",
                "-qNo",
                "perf.data",
                "-e",
                "cpu-clock:u",
                "-F",
                499,
                "-g",
                venv / "bin/python",
                "serve.py",
            )
            evidence = ("--pid", service.pid, "--duration", 3) if way == "--pid" else ("--input", "perf.data")
            report = rebuild(*evidence, "--min", 90, *SYSTEM_EXCUSED, "--test", "python -c 'import hot'")
        finally:
            service.kill()
    assert statuses(report) == {"hot": "installed"} and report["after"] is None and report["forecast"] > 90
    assert [process["pid"] for process in report["restart"]] == [service.pid] and "Restart" in report["text"]
    assert is_framed(site(venv), "hot")


@pytest.mark.parametrize(
    ("workload", "cause"),
    [(["false"], "failed with status 1"), (["./absent"], "No such file"), (["true"], "too few samples")],
)
def test_an_unusable_workload_changes_nothing(workload, cause):
    before = snapshot(venv := installed("hot"))
    report = rebuild("--", *workload, status=2)
    assert cause in report["errors"][0] and cause in report["text"]
    assert (report["before"], report["steps"], snapshot(venv)) == (None, [], before)


def test_a_script_names_its_python_and_duration_ends_a_server():
    publish("hot")
    venv = uv_venv("hot", path="elsewhere")
    write("serve", f"#!{venv}/bin/python\nimport hot\nwhile True: hot.spin(50000)\n").chmod(0o755)
    report = rebuild("--plan", "--duration", 3, *SYSTEM_EXCUSED, "--", "nice", "-n", 0, "./serve")
    assert (report["python"], statuses(report)) == (str(venv / "bin/python"), {"hot": "planned"})


def answering(answer):
    terminal, theirs = pty.openpty()
    os.write(terminal, answer)
    done = subprocess.run(["fpcc", "rebuild"], stdin=theirs, capture_output=True, text=True, check=False)
    os.close(terminal)
    os.close(theirs)
    assert "hot 1.0" in done.stderr and "[y/N]" in done.stderr and not done.stdout
    return done.returncode


def test_it_asks_first():
    before = snapshot(venv := installed("hot"))
    done = run("fpcc", "rebuild", "--json", status=2)
    assert statuses(json.loads(done.stdout)) == {"hot": "planned"}
    assert "hot 1.0" in done.stderr and "--yes" in done.stderr
    assert (answering(b"\n"), snapshot(venv), builds()) == (1, before, [])
    assert (answering(b"Yes\n"), builds()) == (0, ["hot"])


def test_without_a_workload_it_takes_the_names_or_all_that_fail():
    publish("sound", stock={"sound/_native{suffix}": native("-fno-omit-frame-pointer"), "sound/libx.so": library()})
    for name in ("one", "two", "three"):
        publish(name)
    uv_venv("one", "two", "three", "sound")
    report = rebuild("ONE", "sound")
    assert (statuses(report), report["before"], report["after"]) == ({"one": "installed"}, None, None)
    assert report["steps"][0]["gain"] is None and "sound 1.0 needs no rebuild" in report["text"]
    assert statuses(rebuild()) == {"two": "installed", "three": "installed"}
    assert rebuild()["steps"] == []
    run("fpcc", "check", ".venv/lib")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hott"], "nearest name is hot"),
        (["libz.so.1"], "--system"),
        (["python", "app.py"], "put -- before"),
        (["--min", "101"], "--min takes a number"),
        (["--undo", "hot"], "takes no name"),
        (["--"], "no workload"),
        (["--source", "hot"], "NAME=WHERE"),
        (["--source", "hot=absent"], "absent: No such file"),
        (["--pid", "1", "--", "true"], "only one of"),
        (["--python", "absent"], "absent"),
        (["--wheelhouse", "/dev/null/wheels"], "cannot create"),
    ],
)
def test_wrong_usage(arguments, message):
    installed("hot")
    assert message in run("fpcc", "rebuild", "--yes", *arguments, status=2).stderr
