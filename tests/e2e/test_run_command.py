"""`fpcc run` and `fpcc env` as commands: status, signals, the summary, and the directory of compiler names."""

import json
import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, FPCC, INPUTS, TOOLS, need, run, verdicts, write
from running import CALLER_C, CALLER_CXX, CALLER_FORTRAN, make_project, script, summary

IDLE = "nothing was compiled"


def names_directory(**options):
    return Path(run(FPCC, "env", "--path", **options).stdout.removesuffix("\n"))


def test_the_command_keeps_its_streams_options_and_status():
    done = run("fpcc", "run", "sh", "-c", 'cat; echo "$1"; exit 7', "sh", "--json", input="in\n", status=7)
    assert done.stdout == "in\n--json\n"
    assert "failed with status 7" in done.stderr


def test_dies_by_the_commands_signal_after_reporting():
    report = summary("sh", "-c", "kill -SEGV $$", status=-signal.SIGSEGV)
    assert (report["ok"], report["status"], report["signal"]) == (False, None, signal.SIGSEGV)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_goes_on_to_the_command(number):
    command = ["fpcc", "run", "sh", "-c", 'echo "$FPCC_RUN_LOG"; exec sleep 60']
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        log = Path(process.stdout.readline().strip())
        assert log.exists()
        process.send_signal(number)
        assert process.wait(30) == -number
    assert not log.parent.exists()


def test_ctrl_c_leaves_the_command_to_decide():
    child, terminal = pty.fork()
    if child == 0:
        os.execv(FPCC, ["fpcc", "run", "sh", "-c", "trap 'exit 5' INT; echo ready; while :; do sleep 0.05; done"])
    assert os.read(terminal, 5) == b"ready"
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
    os.close(terminal)


def test_works_where_sigchld_is_ignored():
    run("fpcc", "run", "sh", "-c", "exit 3", status=3, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))


def test_commands_that_cannot_start_and_wrong_usage():
    assert "cannot run no-such-build" in run("fpcc", "run", "no-such-build", status=127).stderr
    run("fpcc", "run", write("plain", "").absolute(), status=126)
    assert "no command" in run("fpcc", "run", status=2).stderr
    assert "--wrong" in run("fpcc", "run", "--wrong", "true", status=2).stderr
    assert "unexpected argument" in run("fpcc", "env", "make", status=2).stderr


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [("[build]\nwehn = python\n", [], "fpcc.ini:2"), ("", ["-o", "missing/report"], "missing/report")],
)
def test_a_mistake_shows_before_the_build_starts(settings, options, message):
    write("fpcc.ini", settings)
    assert message in run("fpcc", "run", *options, "touch", "started", status=2).stderr
    assert not Path("started").exists()


def test_summary_counts_languages_overrides_fallbacks_and_skips():
    need("g++", "gfortran")
    write("a.c", CALLER_C)
    write("b.cpp", CALLER_CXX)
    write("c.f90", CALLER_FORTRAN)
    write("vendor/d.c", CALLER_C)
    write("fpcc.ini", "[build]\nskip = */vendor/*\n")
    build = f"""gcc -O2 -fomit-frame-pointer -c a.c && c++ -O2 -c b.cpp && gfortran -O2 -c c.f90 &&
                gcc -O2 -c {INPUTS}/asm_rbp.c && cd vendor && cc -O2 -c d.c && cc --version && cc -E d.c"""
    report = summary("sh", "-c", build)
    assert report["languages"] == {"c": 3, "c++": 1, "fortran": 1}
    assert (report["compiles"], report["with_frame_pointers"], report["overridden"]) == (5, 3, 1)
    assert [entry["path"] for entry in report["fallbacks"]] == [str(INPUTS / "asm_rbp.c")]
    assert list(report["unchanged"].values()) == [1]
    assert report["config"] == [str(Path("fpcc.ini").absolute())]
    assert verdicts("a.o", "b.o", "c.o") == dict.fromkeys(["caller", "cxx_caller", "fortran_caller_"], "framed")
    assert verdicts("vendor/d.o", status=1) == {"caller": "frameless"}

    text = run("fpcc", "run", "sh", "-c", build).stderr
    assert "5 compiles (3 C, 1 C++, 1 Fortran), 3 with frame pointers" in text
    for part in ("overridden in 1 compile", "asm_rbp.c: ", "1 left alone", "fpcc.ini"):
        assert part in text
    assert "Python" not in text


def test_json_goes_to_standard_output_without_a_file():
    make_project()
    assert json.loads(run("fpcc", "run", "--json", "make", "-s").stdout)["ok"]


def test_names_in_the_summary_are_escaped():
    name = "a\x1b[31m\udcff.c"
    shutil.copy(INPUTS / "asm_rbp.c", name)
    assert "a\\x1b[31m" in run("fpcc", "run", "gcc", "-O2", "-c", name).stderr
    assert len(summary("gcc", "-O2", "-c", name)["fallbacks"]) == 1


def test_nothing_compiled_is_loud_and_can_be_required():
    make_project()
    run("make")
    text = run("fpcc", "run", "make").stderr
    assert IDLE in text
    assert "make clean" in text
    assert IDLE in run("fpcc", "run", "--require-compiles", "-o", "report", "make", status=1).stderr
    assert not summary("make")["ok"]
    assert summary("make", "-B", options=["--require-compiles"])["ok"]
    run("fpcc", "run", "--require-compiles", "sh", "-c", "exit 4", status=4)
    assert "FPCC_DISABLE" in run("fpcc", "run", "make", "-B", env={"FPCC_DISABLE": 1}).stderr


def test_a_failed_compile_is_not_counted():
    write("bad.c", "int main(void) { return }")
    report = summary("cc", "-c", "bad.c", status=1)
    assert (report["compiles"], report["failed"], report["status"]) == (0, 1, 1)


class TestVerify:
    LINK = ("cc", "-O2", "-fPIC", "-shared", INPUTS / "call.c", INPUTS / "asm_spin.S", "-o", "spin.so")

    def test_warns_by_default(self):
        [output] = summary(*self.LINK)["outputs"]
        assert (Path(output["path"]).name, output["ok"], output["offenders"]) == ("spin.so", False, 1)
        assert "1 of 1 linked output failed the check" in run("fpcc", "run", *self.LINK).stderr

    def test_error_fails_the_run_at_its_end(self):
        build = ["sh", "-c", '"$@" && touch finished', "sh", *self.LINK]
        assert "verify = error" in run("fpcc", "run", *build, env={"FPCC_VERIFY": "error"}, status=1).stderr
        assert Path("finished").exists()

    def test_error_spares_programs_allowed_code_and_mended_outputs(self):
        write("fpcc.ini", "[build]\nverify = error\n")
        write("main.c", "int main(void) { return 0; }")
        assert not summary("cc", "main.c", INPUTS / "asm_spin.S", "-o", "program")["outputs"][0]["ok"]
        relink = f'"$@" && cc -O2 -fPIC -shared {INPUTS}/call.c -o spin.so'
        assert [output["ok"] for output in summary("sh", "-c", relink, "sh", *self.LINK)["outputs"]] == [True]
        write("fpcc.ini", "[build]\nverify = error\n[check]\nallow = spin.so:asm_spin\n")
        assert summary(*self.LINK)["outputs"][0]["ok"]

    def test_off(self):
        assert summary(*self.LINK, env={"FPCC_VERIFY": "off"})["outputs"] == []


def test_path_alone_carries_the_run_and_its_settings():
    make_project()
    write("fpcc.ini", "[build]\nverify = off\n")
    build = ["sh", "-c", 'env -i PATH="$PATH" make -B CFLAGS=-fomit-frame-pointer']
    report = summary(*build, env={"FPCC_LOG": "own.log"})
    assert (report["with_frame_pointers"], report["outputs"]) == (1, [])
    assert verdicts("liba.so")["caller"] == "framed"
    assert json.loads(Path("own.log").read_text().splitlines()[0])["outcome"] == "added"
    assert summary(*build, env={"FPCC_EXPLICIT_OMIT": "respect"})["with_frame_pointers"] == 0


@pytest.mark.parametrize(("mode", "trusted"), [(0o700, True), (0o777, False), (0o770, False)])
def test_a_run_on_path_is_trusted_only_if_nobody_else_can_write_it(mode, trusted):
    write("a.c", CALLER_C)
    write("fpcc-run-made/environment", f"FPCC_RUN_LOG={Path('log').absolute()}\0").parent.chmod(mode)
    run("fpcc", "-c", "a.c", env={"PATH": f"{os.environ['PATH']}:{Path('fpcc-run-made').absolute()}"})
    assert Path("log").exists() == trusted


def test_nested_runs_both_count():
    make_project()
    outer = summary("fpcc", "run", "--json", "-o", "inner.json", "sh", "-c", 'env -i PATH="$PATH" make')
    assert outer["compiles"] == json.loads(Path("inner.json").read_text())["compiles"] == 1


def test_the_directory_holds_exactly_the_compilers_on_path():
    compilers = {"cc", "gcc-12", "aarch64-linux-gnu-g++-12", "clang++-19", "gfortran", "rustc"}
    for name in compilers | {"gcc-ar-12", "clang-format", "c++filt", "make"}:
        script(f"bin/{name}", "")
    write("bin/clang", "not executable")
    Path("bin/g++").symlink_to("gone")
    path = {"PATH": Path("bin").absolute()}
    directory = names_directory(env=path)
    assert {link.name: link.resolve() for link in directory.iterdir()} == dict.fromkeys(compilers, FPCC)
    assert names_directory(env={"PATH": f"{directory}:{path['PATH']}"}) == directory
    (directory / "cc").unlink()
    assert names_directory(env=path) == directory
    assert (directory / "cc").exists()


def test_many_runs_can_start_together():
    make_project()
    env = {**os.environ, "CC": shutil.which("gcc")}
    command = ["fpcc", "run", "--require-compiles", "sh", "-c", "$CC -c a.c -o $$.o"]
    runs = [subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) for _ in range(6)]
    assert [process.wait() for process in runs] == [0] * 6


@pytest.mark.parametrize("home", [None, "/proc/nonexistent", "with space:and colon"])
def test_needs_no_usable_home(home, tmp_path):
    make_project()
    env = {"HOME": home and tmp_path / home, "XDG_DATA_HOME": None, "XDG_CACHE_HOME": None, "TMPDIR": tmp_path}
    assert summary("make", env=env)["with_frame_pointers"] == 1
    assert names_directory(env=env).is_relative_to(tmp_path / f"fpcc-{os.geteuid()}")


def test_a_place_that_others_can_write_is_not_used(tmp_path):
    planted = tmp_path / f"fpcc-{os.geteuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    log = run("fpcc", "run", "sh", "-c", 'echo "$FPCC_RUN_LOG"', env={"TMPDIR": tmp_path}).stdout
    assert not Path(log).is_relative_to(planted)


class TestUsersCompiler:
    @pytest.mark.parametrize("name", ["gcc", "unheard-of"])
    @pytest.mark.parametrize("form", ["{}", "{} -pthread -B dir", "ccache {}"])
    def test_given_by_path(self, name, form):
        need("ccache")
        make_project()
        compiler = script(f"own/{name}", f'echo "$@" >> "{Path.cwd()}/calls"; exec {shutil.which("gcc")} "$@"')
        assert summary("make", env={"CC": form.format(compiler)})["with_frame_pointers"] == 1
        assert verdicts("liba.so")["caller"] == "framed"
        [link] = [call for call in Path("calls").read_text().splitlines() if "-shared" in call]
        assert ("-pthread -B dir" in link) == ("-B" in form)

    def test_of_an_unknown_name_on_path(self):
        make_project()
        compiler = script("own/cache", f'exec {shutil.which("gcc")} "$@"')
        env = {"CC": "ccache cache", "PATH": f"{compiler.parent}:{os.environ['PATH']}"}
        assert summary("make", env=env)["with_frame_pointers"] == 1
        assert verdicts("liba.so")["caller"] == "framed"

    @pytest.mark.parametrize("value", ["gcc -pthread -B dir", "clang", "fpcc", "fpcc gcc", "env gcc", str(FPCC)])
    def test_that_needs_no_help_is_kept(self, value):
        make_project()
        assert run("fpcc", "run", "sh", "-c", 'echo "$CC"', env={"CC": value}).stdout == f"{value}\n"
        assert summary("make", env={"CC": value})["compiles"] == 1
        assert verdicts("liba.so")["caller"] == "framed"

    def test_with_a_space_in_its_path_becomes_one_word_with_its_tools_beside_it(self):
        compiler = script("my tools/arm-none-eabi-gcc", "echo real")
        archiver = script("my tools/arm-none-eabi-ar", "")
        [stand_in] = run("fpcc", "run", "sh", "-c", 'echo "$CC"', env={"CC": compiler}).stdout.split()
        assert run(stand_in, "--version").stdout == "real\n"
        assert Path(stand_in).with_name(archiver.name).resolve() == archiver

    @pytest.mark.parametrize("value", ["zig cc", "ccache zig cc -g", "python3 -m ziglang cc", "sh bin/zig cc"])
    def test_of_several_words(self, value):
        need("ccache")
        make_project()
        gcc = shutil.which("gcc")
        zig = script("bin/zig", f'[ "$1" = cc ] || exit 64; shift; exec {gcc} "$@"')
        write("ziglang.py", f"import os, sys\nos.execv('{zig}', sys.argv)")
        env = {"CC": value, "PATH": f"{zig.parent}:{TOOLS}/venv/bin:{os.environ['PATH']}"}
        assert summary("make", env=env)["with_frame_pointers"] == 1
        assert verdicts("liba.so")["caller"] == "framed"

    def test_of_several_words_keeps_its_other_verbs(self):
        env = {"CC": f"{script('zig', 'echo $*')} cc"}
        assert run("fpcc", "run", "sh", "-c", "set -- $CC; $1 ar x; $1", env=env).stdout == "ar x\n\n"

    @pytest.mark.parametrize("form", ["env A=b {}", "./launcher {}"])
    def test_by_path_behind_another_program(self, form):
        make_project()
        script("launcher", 'exec "$@"')
        assert summary("make", env={"CC": form.format(shutil.which("gcc"))})["with_frame_pointers"] == 1

    @pytest.mark.parametrize("folder", ["my-fpcc/compilers/gcc/bin", "fpcc/compilers/0123456789abcdef"])
    def test_whose_path_resembles_the_store(self, folder):
        make_project()
        compiler = script(f"{folder}/gcc", f'exec {shutil.which("gcc")} "$@"')
        assert summary("make", env={"CC": compiler})["with_frame_pointers"] == 1

    @pytest.mark.parametrize("value", ["/usr/bin/gcc", "/bin/sh cc"])
    def test_is_wrapped_only_once(self, value):
        show = ["fpcc", "run", "sh", "-c", 'echo "$CC"']
        once = run(*show, env={"CC": value}).stdout
        assert run("fpcc", "run", *show, env={"CC": value}).stdout == once != f"{value}\n"

    def test_on_the_command_line_gets_a_note(self):
        make_project()
        [note] = summary("make", f"CC={shutil.which('gcc')}")["notes"]
        assert "leads past fpcc" in note


def test_no_compiler_or_flags_are_exported():
    exported = {line.split("=")[0] for line in run("fpcc", "run", "env").stdout.splitlines()}
    assert not exported & {"CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "LDFLAGS", "RUSTFLAGS"}


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_env_wraps_a_shell_however_often_it_is_applied(shell):
    directory = Path("it's $odd")
    write(directory / "fpcc.ini", "[build]\nskip = */b.c\n")
    write("a.c", CALLER_C)
    write("b.c", CALLER_C)
    build = 'eval "$(fpcc env)"; eval $(fpcc env); cd .. && $CC -O2 -c a.c && cc -O2 -c b.c && command -v cc'
    done = run(shell, "-c", build, cwd=directory, env={"CC": shutil.which("gcc")})
    assert done.stdout == f"{names_directory()}/cc\n"
    assert (verdicts("a.o"), verdicts("b.o", status=1)) == ({"caller": "framed"}, {"caller": "frameless"})


def test_a_moved_install_gets_its_own_directory(tmp_path):
    for folder in ("bin", "libexec"):
        shutil.copytree(BUILD / folder, tmp_path / "moved" / folder, symlinks=True)
    moved = tmp_path / "moved/bin/fpcc"
    assert (Path(run(moved, "env", "--path").stdout.strip()) / "cc").resolve() == moved
    make_project()
    assert summary(moved, "run", "--require-compiles", "make")["compiles"] == 1


def test_env_leaves_out_a_name_that_no_shell_can_set():
    gcc = shutil.which("gcc")
    done = run("fpcc", "env", env={"CC_x86_64-unknown-linux-gnu": gcc, "CC_;touch made;": gcc, "CC_x86_64": gcc})
    assert "a shell cannot set CC_x86_64-unknown-linux-gnu" in done.stderr
    assert run("sh", "-ec", f'{done.stdout} echo "$CC_x86_64"').stdout.strip() not in ("", gcc)
    assert not Path("made").exists()


@pytest.mark.parametrize(("typed", "meant"), [("chek", "check"), ("rnu", "run"), ("Doctor", "doctor")])
def test_a_mistyped_command_is_named_unless_it_is_a_file(typed, meant):
    assert f"did you mean '{meant}'" in run("fpcc", typed, "/bin/true", status=2).stderr
    run("gcc", "-c", write("a.c", "int main(void) { return 0; }"), "-o", typed)
    run("fpcc", typed, "-o", "program")
    run("./program")


class TestUnreached:
    UNREACHED = "could not reach"

    @pytest.mark.parametrize("options", ["-c", "-shared -fPIC"])
    def test_a_compile_that_left_a_product(self, options):
        write("out/a.c", CALLER_C)
        build = ["env", "-i", "PATH=/usr/bin", "sh", "-c", f"cd out && gcc {options} a.c"]
        text = run("fpcc", "run", "--require-compiles", *build, status=1).stderr
        assert self.UNREACHED in text and "wrote out/a." in text and IDLE not in text
        assert summary("true")["unreached"] is None

    def test_a_sandbox_whose_products_lie_elsewhere(self):
        write("a.c", CALLER_C)
        bazel = script("bazel", "env -i PATH=/usr/bin gcc -c a.c -o /dev/null; [ $2 = //:a ] || cc -c a.c")
        text = run("fpcc", "run", bazel, "build", "//:a").stderr
        assert self.UNREACHED in text and "--copt" in text and IDLE not in text
        partly = summary("sh", "-c", "./bazel build //:both")
        assert (partly["compiles"], partly["notes"]) == (1, [partly["unreached"]])

    def test_a_name_alone_is_no_sandbox(self):
        assert IDLE in run("fpcc", "run", "echo", "install", "docker", "cibuildwheel").stderr
