"""fpcc doctor on environments whose contents are known by construction."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import BUILD, FPCC, INPUTS, conda_python, need, run, write
from test_system_exec import add_entry

FRAME_FLAGS = ("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer")


class Report:
    def __init__(self, *arguments, through=(), **options):
        self.json = json.loads(run(*through, FPCC, "doctor", "--json", *arguments, **options).stdout)
        self.commands = [step["command"] for step in self.json["next"] if step["runnable"]]

    def about(self, topic):
        return [check for check in self.json["checks"] if check["topic"] == topic]

    def __getitem__(self, subject):
        (found,) = (check for check in self.json["checks"] if check["subject"] == subject)
        return found

    def step(self, word):
        (found,) = (step for step in self.json["next"] if word in step["command"])
        return found


class Environment:
    """A venv of Python 3.15 with a stand-in for pip, so that it is quick to make."""

    def __init__(self, name="venv", python=None):
        run(python or conda_python("3.15"), "-m", "venv", "--without-pip", name)
        self.python = Path(name, "bin/python").absolute()
        self.site = next(Path(name).absolute().glob("lib/*/site-packages"))
        write(self.site / "pip/__main__.py", "raise SystemExit(1)")

    def install(self, name, version, files):
        """`files` maps each path to the compiler arguments that make it."""
        for path, arguments in files.items():
            (self.site / path).parent.mkdir(parents=True, exist_ok=True)
            run("gcc", "-O2", "-fPIC", "-shared", *arguments, "-o", self.site / path)
        info = self.site / f"{name}-{version}.dist-info"
        write(info / "METADATA", f"Name: {name}\nVersion: {version}\n")
        write(info / "INSTALLER", "pip\n")
        write(info / "RECORD", "".join(f"{path},,\n" for path in files))
        return info

    def doctor(self, status, **options):
        return Report("--python", self.python, status=status, **options)


PLAIN = (INPUTS / "call.c",)
FRAMED = (*PLAIN, *FRAME_FLAGS)


def only_on_path(*programs):
    """A PATH with just these programs; a name that does not exist here does nothing."""
    Path("path").mkdir(exist_ok=True)
    for name in programs:
        Path("path", name).symlink_to(shutil.which(name) or shutil.which("true"))
    return {"PATH": Path("path").absolute()}


def test_a_ready_environment_passes_whatever_libc_has():
    venv = Environment()
    venv.install("sound", "1.0", {"sound/m.so": FRAMED})
    report = venv.doctor(0)
    assert report.json["ok"] and report.json["schema"] == 1 and report.json["python"] == str(venv.python)
    for subject in ("C compiler", "C++ compiler", "Fortran compiler"):
        assert report[subject]["summary"].endswith(" gets " + run("fpcc", "flags").stdout.strip())
    assert report.about("interpreter")[0]["summary"] == "sysconfig claims frame pointers, and its binary has them"
    assert report["perf trampoline"]["status"] == report["CC=fpcc"]["status"] == report["caches"]["status"] == "ok"
    assert report["distributions"]["summary"].startswith("1 of 1 ")
    assert "sound" not in json.dumps(report.json)
    assert report.commands == []
    assert all(report.about(topic) for topic in ("libc", "system-libraries", "perf", "ptrace", "depth"))
    assert all(check["remedy"] for check in report.json["checks"] if check["status"] in ("fail", "warn"))


def test_the_suggested_sample_passes_once_its_script_exists():
    venv = Environment()
    write("YOUR_SCRIPT.py", "sum(i * i for i in range(8_000_000))")
    run("sh", "-c", venv.doctor(0).step("fpcc sample")["command"])
    assert Path("flame.svg").stat().st_size


def test_the_suggested_sample_excuses_the_system_libraries_that_distributions_link():
    venv = Environment()
    assert "libinih" not in venv.doctor(0).step("fpcc sample")["command"]
    venv.install("linker", "1", {"linker/m.so": (*FRAMED, "-Wl,--no-as-needed", "-linih")})
    assert " --allow 'libinih.so*:*' " in venv.doctor(0).step("fpcc sample")["command"]


@pytest.mark.parametrize(
    ("refused", "status", "perf", "ptrace"),
    [("perf", 0, "warn", "ok"), ("ptrace", 0, "ok", "note"), ("both", 1, "fail", "warn")],
)
def test_refused_sampling(refused, status, perf, ptrace):
    run("gcc", INPUTS / "sample/refuse.c", "-o", "refuse")
    env = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"}  # LeakSanitizer itself needs ptrace
    report = Environment().doctor(status, through=("./refuse", refused), env=env)
    assert (report["perf"]["status"], report["ptrace"]["status"]) == (perf, ptrace)


def test_text_is_worst_first_and_ends_with_what_json_prescribes():
    venv = Environment("odd 'name' $here")
    venv.install("cutter", "2.1", {"cutter/m.so": PLAIN})
    text = run("fpcc", "doctor", "--python", venv.python, status=1).stdout
    statuses = re.findall(r"^(error|fail|warn|note|ok) ", text, re.MULTILINE)
    assert statuses[0] == "fail" and statuses == sorted(statuses, key=["fail", "warn", "note", "ok"].index)
    commands = [line.strip() for line in text.split("Run next:\n")[1].splitlines() if not line.startswith("  #")]
    assert commands == venv.doctor(1).commands
    rebuild, again = map(shlex.split, commands)
    assert rebuild == ["fpcc", "rebuild", "--yes", "--python", str(venv.python), "cutter"]
    assert again == ["fpcc", "doctor", "--python", str(venv.python)]


def test_several_distributions_get_one_command_and_a_quicker_way():
    venv = Environment()
    shutil.rmtree(venv.site / "pip")
    for name in ("one", "two"):
        venv.install(name, "1", {f"{name}/m.so": PLAIN})
    quicker, every = venv.doctor(1).json["next"][:2]
    assert (quicker["command"], quicker["runnable"]) == (f"fpcc rebuild -- {venv.python} YOUR_SCRIPT.py", False)
    assert (every["command"], every["runnable"]) == (f"fpcc rebuild --yes --python {venv.python} one two", True)


def test_what_conda_installed_or_came_from_a_wheel_file_gets_no_command():
    venv = Environment()
    write(venv.install("forge", "1", {"forge/m.so": PLAIN}) / "INSTALLER", "conda")
    write(venv.install("own", "1", {"own/m.so": PLAIN}) / "direct_url.json", '{"url": "file:///own-1-any.whl"}')
    write(venv.install("torn", "1", {"torn/m.so": PLAIN}) / "direct_url.json", '{"url": "file:///ow')
    report = venv.doctor(1)
    assert report.commands == []
    assert "conda recipe" in report["forge 1"]["remedy"]
    assert "wheel file" in report["own 1"]["remedy"]
    assert "direct_url.json is damaged" in report["torn 1"]["remedy"]


def test_ready_is_said_only_where_the_proof_excuses_all_that_can_cut_stacks():
    venv = Environment()
    assert "libz.so.1" in venv.doctor(0).json["unexcused"]
    assert "Ready to profile" not in run("fpcc", "doctor", "--python", venv.python).stdout

    write("fpcc.ini", "[check]\nallow = lib*.so*:*\nallow = *.cpython-*:*\n")
    assert venv.doctor(0).json["unexcused"] == []
    assert "\nReady to profile." in run("fpcc", "doctor", "--python", venv.python).stdout

    venv.install("handwritten", "1", {"handwritten/m.so": (*FRAMED, INPUTS / "asm_spin.S")})
    text = run("fpcc", "doctor", "--python", venv.python).stdout
    assert "stacks can break in handwritten." in text and "Ready to profile" not in text


def test_the_overlay_is_advised_for_the_systems_libraries_and_not_for_condas():
    report = Environment().doctor(0)
    assert "fpcc rebuild --system" in report["libc"]["remedy"] and "fpcc exec" in report["libc"]["remedy"]
    assert "--system" not in report["conda's libraries"]["remedy"]
    assert not report.step("fpcc rebuild --system -- ")["runnable"]
    without_dpkg = Environment("other").doctor(0, env={"DPKG_ADMINDIR": Path.cwd()})
    assert "--system" not in json.dumps(without_dpkg.json)


def test_what_no_rebuild_cures_only_warns():
    venv = Environment()
    venv.install("handwritten", "1", {"handwritten/m.so": (*FRAMED, INPUTS / "asm_spin.S")})
    venv.install("carrier", "1", {"carrier/m.so": FRAMED, "carrier.libs/libz-0123abcd.so.1": PLAIN})
    report = venv.doctor(0)
    assert report["handwritten 1"]["status"] == report["carrier 1"]["status"] == "warn"
    assert "assembly" in report["handwritten 1"]["remedy"]
    assert "bundles" in report["carrier 1"]["remedy"] and report["carrier 1"]["remedy"].endswith(" libz")
    assert report.commands == []


def test_a_half_wrapped_build_fails():
    venv = Environment()
    run("gcc", "-O2", "-fPIC", "-c", *PLAIN, "-Dcaller=other", "-o", "plain.o")
    venv.install("half", "1", {"half/m.so": (*FRAMED, "plain.o")})
    assert venv.doctor(1)["half 1"]["status"] == "fail"


def test_allowed_offenders_pass():
    venv = Environment()
    venv.install("cutter", "2.1", {"cutter/m.so": PLAIN})
    write("fpcc.ini", "[check]\nallow = m.so:caller\n")
    assert "fpcc.ini" in venv.doctor(0)["settings"]["summary"]


def test_the_development_files_of_a_bundled_library_are_prescribed():
    venv = Environment()
    write("fpcc.ini", "[recipe libmix]\npackages = libmix-dev dnf:mix-devel\n")
    run("gcc", "-shared", "-xc", "/dev/null", "-Wl,-soname,libmix-0cf96a72.so.3", "-o", "libmix.so")
    bundled = {"arrays/m.so": (*PLAIN, "-Wl,--no-as-needed", "./libmix.so"), "arrays.libs/libmix-0cf96a72.so.3": PLAIN}
    venv.install("arrays", "3", bundled)
    report = venv.doctor(1, env=only_on_path("fpcc", "cc", "as", "dnf"))
    assert report.step(" arrays")["warnings"] == []
    assert report.commands[0].removeprefix("sudo ") == "dnf install -y mix-devel"


def test_a_library_that_is_nowhere_is_a_note():
    venv = Environment()
    run("gcc", "-shared", "-xc", "/dev/null", "-o", "libgone.so")
    venv.install("needy", "1", {"needy/m.so": (*PLAIN, "-Wl,--no-as-needed", "-L.", "-lgone")})
    assert venv.doctor(1)["not examined"]["status"] == "note"


def test_only_the_missing_tools_that_a_rebuild_needs_are_prescribed():
    venv = Environment()
    write("rust.c", 'const char *panic_at = "/rustc/0123/library/core/src/fmt.rs";')
    venv.install("oxide", "1", {"oxide/m.so": (*PLAIN, "rust.c")})
    report = venv.doctor(1, env=only_on_path("fpcc", "apk"))
    assert report.commands[0].removeprefix("sudo ") == "apk add build-base cargo"


def with_a_cutter(python):
    venv = Environment(python=python)
    venv.install("cutter", "2.1", {"cutter/m.so": PLAIN})
    return venv


def test_the_systems_python_is_rebuilt_into_the_overlay_and_its_venv_stays():
    venv = with_a_cutter("/usr/bin/python3")
    report = venv.doctor(1)
    assert report.about("interpreter")[0]["status"] == "fail"
    assert report.commands == [
        f"fpcc rebuild --yes --system --python {venv.python} python",
        f"fpcc rebuild --yes --python {venv.python} cutter",
        f"fpcc doctor --python {venv.python}",
    ]
    assert report.step("fpcc sample")["command"].endswith(f" -- fpcc exec {venv.python} YOUR_SCRIPT.py")


def test_a_file_with_a_copy_in_the_overlay_is_judged_by_the_copy():
    venv = Environment(python="/usr/bin/python3")
    binary = venv.python.resolve()
    copy = Path(f"{add_entry('python', {binary: 'program'})}/files{binary}")
    run("gcc", "-O2", "-fPIC", "-shared", *FRAMED, "-o", copy)
    report = venv.doctor(0)
    assert binary.name in report["overlay"]["summary"] and report.commands == []
    assert f" -- fpcc exec {venv.python} " in report.step("fpcc sample")["command"]
    copy.unlink()
    assert not venv.doctor(1).about("overlay")


@pytest.mark.parametrize("version", ["3.13", "3.14t"])
def test_condas_python_is_rebuilt_in_its_own_environment(version):
    report = with_a_cutter(conda_python(version)).doctor(1, env=only_on_path("fpcc", "pyenv", "apk"))
    assert report.about("interpreter")[0]["status"] == report["cutter 2.1"]["status"] == "fail"
    step = report.step(f"--python {conda_python(version).parents[1]} python")
    assert "python=3.15" in step["warnings"][0] and "fpcc exec" not in json.dumps(step)
    assert "pyenv" not in json.dumps(report.json)


def test_any_other_python_is_left_for_an_optimised_build():
    venv = with_a_cutter("/usr/bin/python3")
    version = run(venv.python, "-V").stdout.split()[1]
    env = {**only_on_path("fpcc", "pyenv"), "DPKG_ADMINDIR": Path.cwd()}
    (step,) = venv.doctor(1, env=env).json["next"]
    options = "PYTHON_CONFIGURE_OPTS=--enable-optimizations --with-lto"
    assert shlex.split(step["command"]) == ["env", options, "fpcc", "run", "pyenv", "install", version]
    assert step["runnable"]
    Path("path/pyenv").unlink()
    assert not venv.doctor(1, env=env).step("pyenv install")["runnable"]


@pytest.mark.parametrize(
    ("version", "cflags", "status", "words"),
    [("3.13", FRAME_FLAGS[0], "fail", "claims frame pointers, but"), ("3.15", "-O2", "note", "claims no frame")],
)
def test_sysconfig_and_the_binary_can_disagree(version, cflags, status, words):
    python = conda_python(version)
    write("path/_sysconfigdata_other.py", f"build_time_vars = {{'CFLAGS': '{cflags}', 'ABIFLAGS': ''}}")
    env = {"PYTHONPATH": Path("path").absolute(), "_PYTHON_SYSCONFIGDATA_NAME": "_sysconfigdata_other"}
    (interpreter,) = Report("--python", python, env=env, status=int(status == "fail")).about("interpreter")
    assert interpreter["status"] == status and words in interpreter["summary"]


@pytest.mark.parametrize(
    ("env", "status"),
    [
        ({"CXX": "/usr/bin/g++"}, "warn"),
        ({"PIP_NO_BUILD_ISOLATION": "0"}, "warn"),
        ({"CXX": "g++"}, "ok"),
        ({"CXX": BUILD / "bin/fpc++"}, "ok"),
    ],
)
def test_whether_cc_reaches_cxx(env, status):
    assert Environment().doctor(0, env=env)["CC=fpcc"]["status"] == status


def test_rusts_flag_follows_the_settings():
    venv = Environment(python=conda_python("3.13"))
    env = only_on_path("fpcc", "rustc")
    assert " gets -Cforce-frame-pointers=yes " in venv.doctor(1, env=env)["Rust compiler"]["summary"]
    assert " gets no flags " in venv.doctor(1, env={**env, "FPCC_WHEN": "python"})["Rust compiler"]["summary"]


def test_settings_that_stop_a_rebuild():
    venv = Environment()
    assert "no-such-cc" in venv.doctor(1, env={"FPCC_CC": "no-such-cc"})["C compiler"]["summary"]
    assert venv.doctor(1, env={"FPCC_DISABLE": "1"}).commands[0] == "unset FPCC_DISABLE"
    assert venv.doctor(0, env={"FPCC_WHEN": "python"}).commands == []
    older = Environment("older", conda_python("3.13"))
    assert older.doctor(1, env={"FPCC_WHEN": "python"}).commands[0] == "export FPCC_WHEN=always"


def test_wheels_that_pip_and_uv_built_earlier_are_found():
    need("uv")
    python = conda_python("3.15")
    run(python, "-m", "venv", "venv")
    for installer in (("venv/bin/pip",), ("uv", "pip")):
        run(*installer, "install", "--no-binary", ":all:" if "uv" in installer else "markupsafe", "markupsafe",
            "--target", installer[0].replace("/", "-"), env={"VIRTUAL_ENV": Path("venv").absolute()})  # fmt: skip
    write("build/lib.linux-x86_64/m.so", "")
    report = Report("--python", "venv")
    assert "holds 1 native wheel " in report["pip's cache"]["summary"]
    assert "holds 1 native wheel " in report["uv's cache"]["summary"]
    assert "setuptools" in report["build directory"]["summary"]


def test_without_python_or_fpcc_on_path_the_machine_is_still_examined():
    report = Report(env={**only_on_path(), "VIRTUAL_ENV": None})
    assert report.json["python"] is None
    assert report["Python"]["status"] == report["C compiler"]["status"] == "warn"
    assert "libc" in report["libc"]["summary"]
    run("/bin/sh", "-ec", "\n".join(report.commands), env={**only_on_path(), "VIRTUAL_ENV": None})


def test_the_default_is_the_python_on_path():
    venv = Environment()
    assert Report(env={"PATH": f"{venv.python.parent}:{os.environ['PATH']}"}).json["python"] == f"{venv.python}3"


NOTHING_ACTIVE = {"VIRTUAL_ENV": None, "CONDA_PREFIX": None}


def test_the_projects_venv_comes_before_a_python_that_is_merely_on_path():
    venv = Environment(".venv")
    assert Report(env={**NOTHING_ACTIVE, "PATH": f"{BUILD}/bin:/usr/bin"}).json["python"] == f"{venv.python}3"


def test_nothing_of_another_users_is_run_unasked():
    if os.geteuid():
        pytest.skip("only root can give files away")
    for program in ("theirs", ".venv/bin/python3"):
        write(program, f"#!/bin/sh\n: > {Path.cwd()}/ran\nexit 1\n").chmod(0o755)
    write("fpcc.ini", "[build]\ncc = ./theirs\n")
    run("chown", "-R", "nobody", "theirs", "fpcc.ini", ".venv")
    env = {**NOTHING_ACTIVE, **only_on_path("fpcc")}
    assert [check["subject"] for check in Report(env=env).about("foreign")] == ["./fpcc.ini", "./.venv"]
    assert not Path("ran").exists()
    assert "theirs" in Report(env={**env, "FPCC_CONFIG": "fpcc.ini"})["C compiler"]["summary"]
    assert Path("ran").exists()


def test_a_corrupt_extension_is_named_and_gives_2():
    venv = Environment()
    venv.install("torn", "1", {"torn/m.so": FRAMED})
    os.truncate(venv.site / "torn/m.so", 200)
    report = venv.doctor(2)
    assert "torn/m.so" in report["unreadable"]["summary"] and not report.json["ok"]


def test_hostile_metadata_reaches_neither_a_command_nor_the_terminal():
    venv = Environment()
    info = venv.install("evil", "1", {"evil/m.so": PLAIN})
    write(info / "METADATA", "Name: --index-url=x\x1b[2J\nVersion: 1; touch owned\n")
    assert "\x1b" not in run("fpcc", "doctor", "--python", venv.python, status=1).stdout
    assert venv.doctor(1).commands == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--python", "/no/such/python"], "/no/such/python"),
        (["--python", "/bin/true"], "did not answer"),
        (["--python"], "needs a value"),
        (["python3"], "--python"),
        (["--python", "/usr/bin/python3", "-o", "/no/such/report"], "cannot write"),
    ],
)
def test_wrong_usage(arguments, words):
    assert words in run("fpcc", "doctor", *arguments, status=2).stderr
