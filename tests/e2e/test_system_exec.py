"""`fpcc exec` and the loader's hook, on overlays written here in their stored format."""

# ruff: noqa: F811
import json
import os
import re
import resource
import shutil
import signal
from pathlib import Path

import pytest
from harness import need, run, write
from system_packages import (  # noqa: F401
    SOURCES,
    bare_python,
    is_rebuilt,
    keys,
    mapped,
    only_step,
    start_waiting,
    system,
)


def overlay():
    return Path(os.environ["XDG_DATA_HOME"]) / "fpcc/overlay"


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


def add_entry(name, roles, stamp=1, schema=1):
    """Each copy has the bytes of its original. Returns the entry's directory."""
    entry, files = overlay() / f"entries/{name}-{stamp}", []
    overlay().mkdir(mode=0o700, parents=True, exist_ok=True)
    for path, role in roles.items():
        original = Path(path).resolve()
        copy = Path(f"{entry}/files{original}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(original, copy)
        files.append({"original": str(original), "build_id": build_id(original), "role": role})
    facts = {"name": name, "version": "1", "built_version": "1", "kind": "system", "stamp": stamp}
    write(entry / "entry.json", json.dumps({"schema": schema, **facts, "files": files}))
    return entry


def library(path, *options, version="1"):
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    source = [f'-DVERSION="{version}"', SOURCES / "tiny.c"]
    run("gcc", "-shared", "-fPIC", f"-Wl,-soname,{path.name}", *source, *options, "-o", f"{path}.new")
    return Path(f"{path}.new").replace(path)


def host(*options, name="host"):
    run("gcc", SOURCES / "host.c", "-Wl,--no-as-needed", *options, "-o", name)
    return Path(name).resolve()


def under_exec(*argv, **options):
    return run("fpcc", "exec", *argv, **options)


def printed():
    return dict(line.split("=", 1) for line in under_exec("--print").stdout.splitlines())


def seen(output):
    """All that host.c can tell without reading its maps."""
    return [line for line in output.splitlines() if not re.match(r"[0-9a-f]+-[0-9a-f]+ |variable (LD_AUDIT|_)=", line)]


def unnoticed(*argv, **options):
    """The output under `fpcc exec`, which must show nothing but maps that the output without does not."""
    plain, done = run(*argv, **options), under_exec(*argv, **options)
    assert (seen(done.stdout), done.stderr) == (seen(plain.stdout), plain.stderr)
    return done.stdout


def test_it_becomes_the_command():
    done = run("sh", "-c", "echo $$; exec fpcc exec sh -c 'echo $$; exit 7'", status=7)
    first, second = done.stdout.split()
    assert first == second and "overlay is empty" in done.stderr
    assert not under_exec("--quiet", "true").stderr
    assert under_exec("--print").stdout == ""
    assert "no-such-program" in under_exec("no-such-program", status=127).stderr
    under_exec(write("text", "").resolve(), status=126)
    for wrong in ([], ["--print", "true"], ["--nonsense", "true"]):
        under_exec(*wrong, status=2)


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_only_the_file_that_it_was_made_for_is_replaced_whatever_the_search_path(tags):
    systems = library("system/libtiny.so.1")
    add_entry("tiny", {systems: "library"})
    Path("bundled").mkdir()
    bundled = Path(shutil.copy(systems, "bundled")).resolve()
    for original, replaced in ((systems, True), (bundled, False)):
        program = host(original, f"-Wl,{tags},-rpath,{original.parent}")
        assert is_rebuilt(under_exec(program).stdout, "libtiny") == replaced


def test_a_copy_is_loaded_once_and_can_be_unloaded():
    systems = library("system/libtiny.so.1")
    Path("system/libtiny.so").symlink_to(systems)
    add_entry("tiny", {systems: "library"})
    broken = library(
        "broken.so",
        "-Dtiny_extra=absent",
        "-DWITHOUT_EXTRA",
        "-Wl,--no-as-needed",
        systems,
        "-xc",
        write("undefined.c", "void absent(void); void call(void) { absent(); }"),
    )
    names = [broken, "libtiny.so.1", "-close", "libtiny.so", systems]
    output = unnoticed(host(), *names, env={"LD_LIBRARY_PATH": systems.parent})
    assert "undefined symbol: absent" in output
    assert is_rebuilt(output, "libtiny")


WAYS_TO_OPEN = {
    "search": "libtiny.so.1",
    "path": "{}/system/libtiny.so.1",
    "relative": "./system/libtiny.so.1",
    "link": "{}/link/libtiny.so.1",
    "longer than the copy's": "system" + "/../system" * 60 + "/libtiny.so.1",
    "namespace": "+libtiny.so.1",
}


@pytest.mark.parametrize("name", WAYS_TO_OPEN.values(), ids=WAYS_TO_OPEN)
def test_a_copy_goes_by_the_name_that_the_systems_file_would(name):
    systems = library("system/libtiny.so.1")
    Path("link").symlink_to("system")
    add_entry("tiny", {systems: "library"})
    name = name.format(Path.cwd())
    output = unnoticed(host(), name, "-close", name, env={"LD_LIBRARY_PATH": systems.parent})
    assert output.count("\ndladdr ") == 2 and is_rebuilt(output, "libtiny")


def test_so_does_one_that_is_preloaded_or_needed_by_its_path_or_found_in_the_working_directory():
    systems = library("libtiny.so.1", "-Wl,-soname," + str(Path("libtiny.so.1").resolve()))
    add_entry("tiny", {systems: "library"})
    assert is_rebuilt(unnoticed(host(), env={"LD_PRELOAD": systems}), "libtiny")
    assert is_rebuilt(unnoticed(host(), "libtiny.so.1", env={"LD_LIBRARY_PATH": ":"}), "libtiny")
    assert is_rebuilt(unnoticed(host(systems)), "libtiny")
    assert str(overlay()) not in under_exec("ldd", "./host").stdout


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
@pytest.mark.parametrize("name", ["module.so", "system/module.so"])
def test_a_copys_origin_is_the_systems_directory(tags, name):
    """libm is looked for there first, and the loader forgets a directory that it finds to be missing."""
    neighbour, rebuilt = library("private/libneighbour.so"), library("private/librebuilt.so", version="2")
    module = library(
        "system/module.so", f"-Wl,--no-as-needed,{tags},-rpath,$ORIGIN/../private", "-lm", neighbour, rebuilt
    )
    add_entry("module", {module: "library", rebuilt: "library"})
    output = unnoticed(host(), name, env={"LD_LIBRARY_PATH": module.parent})
    assert is_rebuilt(output, "module.so") and is_rebuilt(output, "librebuilt")
    assert mapped(output, "libneighbour") == {neighbour}


def test_a_file_is_never_loaded_beside_its_copy():
    systems = library("system/libtiny.so.1")
    Path("system/alias.so").symlink_to(systems)
    entry = add_entry("tiny", {systems: "library"})
    program, unexpanded = host(), "$ORIGIN/system/alias.so"
    assert is_rebuilt(unnoticed(program, systems, unexpanded), "libtiny")
    assert len(mapped(unnoticed(program, unexpanded, systems), "libtiny")) == 1
    with start_waiting("fpcc", "exec", program, systems, "-", "system/alias.so") as process:
        shutil.rmtree(entry)
        assert is_rebuilt(process.communicate("\n")[0], "libtiny")


def test_a_rebuilt_program_finds_what_lies_around_the_systems():
    neighbour, rebuilt = library("system/lib/libneighbour.so"), library("system/lib/librebuilt.so", version="2")
    write("system/share/data", "")
    write("system/bin/helper", "")
    program = host("-lm", neighbour, rebuilt, "-Wl,-rpath,$ORIGIN/../lib", name="system/bin/host")
    add_entry("host", {program: "program", rebuilt: "library"})
    output = unnoticed(program, "@helper", "@../share/data", "@later", "$ORIGIN/../lib/libneighbour.so")
    assert is_rebuilt(output, "host") and is_rebuilt(output, "librebuilt") and output.count("\nfound ") == 2
    write("system/bin/later", "")
    assert "found later" in unnoticed(program, "@later")


@pytest.mark.usefixtures("bare_python")
def test_removing_a_programs_entry_leaves_what_it_links_to():
    data = write("system/share/data", "kept")
    write("system/bin/helper", "")
    add_entry("host", {host(name="system/bin/host"): "program"})
    assert is_rebuilt(under_exec("system/bin/host").stdout, "host")
    assert not any(overlay().is_relative_to(path.resolve()) for path in overlay().rglob("*"))
    run("fpcc", "rebuild", "--undo", "--yes")
    assert not any(overlay().glob("entries/*")) and data.read_text() == "kept" and Path("system/bin/helper").exists()


def tls_library(name, size=8, alignment=8, linkage="static", model="initial-exec"):
    code = f"{linkage} __thread char {name}[{size}] __attribute__((aligned({alignment})));\n"
    source = write(f"{name}.c", code + f"char *get_{name}(void) {{ return {name}; }}")
    return library(f"lib{name}.so", f"-ftls-model={model}", source)


def user_of(name):
    return write("user.c", f"extern __thread char {name}[]; char *use(void) {{ return {name}; }}")


def needing(*inputs):
    """A program that also starts with a library of which the overlay has a copy."""
    systems = library("libtiny.so.1")
    add_entry("tiny", {systems: "library"})
    return host(systems, *inputs, f"-Wl,-rpath,{Path.cwd()}")


STATIC_TLS = {
    "its own": lambda: [tls_library("small", 3000), tls_library("large", 200000, 32)],
    "the program's": lambda: [user_of("big"), tls_library("big", 65536, linkage="", model="global-dynamic")],
    "another library's": lambda: [
        tls_library("big", 65536, linkage="", model="global-dynamic"),
        library("libuser.so", "-ftls-model=initial-exec", user_of("big")),
    ],
    "dynamic, however aligned": lambda: [tls_library("big", 65536, 4096, model="global-dynamic")],
}


@pytest.mark.parametrize("inputs", STATIC_TLS.values(), ids=STATIC_TLS)
def test_a_program_with_much_tls_starts_on_the_copies(inputs):
    late = tls_library("late", 1400)
    output = unnoticed(needing(*inputs()), late)
    assert is_rebuilt(output, "libtiny") and f"opened {late}" in output


@pytest.mark.parametrize(("alignment", "replaced"), [(16, True), (256, False)])
def test_a_restart_repeats_the_command_however_it_was_given(alignment, replaced, glibc):
    program = needing(tls_library("big", 9000, alignment))
    write("script", f"#!{program} -iconv\n").chmod(0o755)
    write("nested", f"#!{Path('script').resolve()}\n").chmod(0o755)
    Path("link").symlink_to(program)
    loader = next(path for path, role in glibc.items() if role == "loader")
    tunables = {"GLIBC_TUNABLES": "glibc.malloc.perturb=0:glibc.rtld.optional_static_tls=0x1000"}
    for command in (
        ["./link", "@two words"],
        ["./script", "./script"],
        ["./nested"],
        [loader, "--argv0", "other", program],
    ):
        assert is_rebuilt(unnoticed(*command, env=tunables), "libtiny") == replaced
    add_entry("host", {program: "program"}, stamp=2)
    for command in (["./link", "@two words"], ["./script", "./script"]):
        assert is_rebuilt(unnoticed(*command), "host") == replaced


def test_a_program_that_must_go_without_keeps_the_users_audit_module():
    program = needing(tls_library("aligned", alignment=256))
    hook = printed()["LD_AUDIT"]
    run("gcc", "-shared", "-fPIC", write("a.c", "unsigned la_version(unsigned v) { return v; }"), "-o", "own.so")
    # Under the user's module alone it does not start either, so this ends as it would without fpcc.
    done, plain = (run(program, env={"LD_AUDIT": modules}, status=None) for modules in (f"{hook}:./own.so", "./own.so"))
    assert (done.returncode, done.stderr) == (plain.returncode, plain.stderr)


def test_with_no_namespace_to_spare_the_overlay_is_left_out():
    done = under_exec(needing(), env={"GLIBC_TUNABLES": "glibc.rtld.nns=16"})
    assert not is_rebuilt(done.stdout, "libtiny") and "GLIBC_TUNABLES" in done.stderr


def test_a_debugger_gets_the_files_whose_symbols_it_reads():
    need("gdb")
    output = under_exec("gdb", "-batch", "-nx", "-ex", "run", needing()).stdout
    assert not is_rebuilt(output, "libtiny")


@pytest.fixture
def glibc():
    """The machine's libc, loader and two gconv modules, as an entry wants them."""
    output = run(host(), "-iconv").stdout
    parts = {path: "libc" for name in ("libc.so", "EUC-JP", "libJIS") for path in mapped(output, name)}
    assert len(parts) == 3
    return {**parts, **dict.fromkeys(mapped(output, "ld-linux"), "loader")}


def test_libc_comes_with_its_modules_and_a_rebuilt_program_with_its_loader(glibc):
    add_entry("glibc", glibc)
    output = under_exec("./host", "-iconv").stdout
    assert "iconv 1" in output and all(is_rebuilt(output, name) for name in ("libc.so", "EUC-JP", "libJIS"))
    assert not is_rebuilt(output, "ld-linux")
    output = under_exec("--loader", "./host").stdout
    assert output.startswith("argv0 ./host\n") and is_rebuilt(output, "ld-linux") and is_rebuilt(output, "libc.so")

    add_entry("host", {"host": "program"}, stamp=2)
    output = under_exec("sh", "-c", "./host; true").stdout
    assert output.startswith("argv0 ./host\n") and all(
        is_rebuilt(output, name) for name in ("host", "ld-linux", "libc.so")
    )

    variables = printed()
    shutil.rmtree(overlay() / "entries/glibc-1")
    output = run("./host", env=variables).stdout
    assert is_rebuilt(output, "host") and not is_rebuilt(output, "ld-linux") and not is_rebuilt(output, "libc.so")


def test_libc_never_meets_another_loader(glibc):
    add_entry("glibc", glibc)
    loader = next(path for path, role in glibc.items() if role == "loader")
    own_id = bytes.fromhex(build_id(loader))
    Path("ld.so").write_bytes(loader.read_bytes().replace(own_id, bytes(reversed(own_id))))
    Path("ld.so").chmod(0o755)
    output = under_exec(host(f"-Wl,--dynamic-linker={Path('ld.so').resolve()}"), "-iconv").stdout
    assert not is_rebuilt(output, "libc.so") and not is_rebuilt(output, "EUC-JP")


def test_a_process_keeps_to_its_libcs_modules_through_an_upgrade(glibc):
    module = library("system/libnss_tiny.so.2")
    add_entry("glibc", {**glibc, module: "libc"})
    with start_waiting("fpcc", "exec", "./host", "-", module) as process:
        library(module, version="2")
        assert is_rebuilt(process.communicate("\n")[0], "libnss_tiny")


def test_the_users_own_audit_module_stays_and_the_hook_is_loaded_once():
    add_entry("tiny", {library("libtiny.so.1"): "library"})
    run("gcc", "-shared", "-fPIC", write("a.c", "unsigned la_version(unsigned v) { return v; }"), "-o", "own.so")
    done = under_exec("fpcc", "exec", "printenv", "LD_AUDIT", env={"LD_AUDIT": "./own.so"})
    assert done.stdout == f"{overlay()}/fpcc-overlay.so:./own.so\n" and not done.stderr


def test_a_setuid_program_is_said_to_go_without():
    add_entry("tiny", {library("libtiny.so.1"): "library"})
    program = shutil.which("passwd")
    if os.getuid() == 0:
        program = shutil.copy("/bin/true", "./setuid")
        os.chown(program, 1, 1)
        os.chmod(program, 0o4755)
    assert "setuid" in under_exec(program, "--help").stderr


def test_damage_is_named_and_leaves_the_systems_files():
    systems = library("libtiny.so.1")
    entry = add_entry("tiny", {systems: "library"})
    later = add_entry("later", {systems: "library"}, stamp=2, schema=2)
    program = host(systems, f"-Wl,-rpath,{systems.parent}")
    done = under_exec(program)
    assert str(later) in done.stderr and mapped(done.stdout, "libtiny") == {Path(f"{entry}/files{systems}")}

    variables, table = printed(), (overlay() / "table").read_bytes()
    for damaged in (b"", table[:20] + b"\0", table[:4] + b"\xff" * 90 + b"\0", b"\x7f" + table[1:]):
        (overlay() / "table").write_bytes(damaged)
        assert not is_rebuilt(run(program, env=variables).stdout, "libtiny")
    assert is_rebuilt(under_exec(program).stdout, "libtiny")

    Path(f"{entry}/files{systems}").unlink()
    assert not is_rebuilt(run(program, env=variables).stdout, "libtiny")
    assert "gone from the overlay" in under_exec(program).stderr


def flip_code(copy):
    """In place, and with the size and the times as they were."""
    before = copy.stat()
    offset = int(re.search(r"\.text +PROGBITS +\w+ (\w+)", run("readelf", "-SW", copy).stdout)[1], 16)
    with copy.open("r+b") as file:
        byte = os.pread(file.fileno(), 1, offset)[0]
        os.pwrite(file.fileno(), bytes([byte ^ 0x80]), offset)
    os.utime(copy, ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "emptied": lambda copy: os.truncate(copy, 0),
    "cut": lambda copy: os.truncate(copy, 4096),
    "cut by a byte": lambda copy: os.truncate(copy, copy.stat().st_size - 1),
    "flipped": flip_code,
    "another library": lambda copy: library("other/libtiny.so.1", "-DWITHOUT_EXTRA").replace(copy),
    "a directory": lambda copy: (copy.unlink(), copy.mkdir()),
    "a pipe": lambda copy: (copy.unlink(), os.mkfifo(copy)),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_copy_gives_way_to_the_systems_file(damage):
    program, variables = needing(), printed()
    damage(next(overlay().rglob("libtiny.so.1")))
    assert not is_rebuilt(run(program, env=variables).stdout, "libtiny")
    done = under_exec(program)
    assert not is_rebuilt(done.stdout, "libtiny")
    assert "it is damaged. To rebuild it: fpcc rebuild --system tiny" in done.stderr


@pytest.mark.usefixtures("bare_python")
def test_the_rebuild_that_is_advised_mends_a_damaged_copy(system):
    system.install(system.tiny())
    system.publish("stable", system.tiny())
    only_step("tiny")
    app = system.app()
    (copy,) = mapped(under_exec(app).stdout, "libtiny")
    built = copy.read_bytes()
    flip_code(copy)
    assert only_step("tiny")["status"] == "installed"
    done = under_exec(app)
    assert [path.read_bytes() for path in mapped(done.stdout, "libtiny")] == [built] and not done.stderr


def test_a_copy_that_was_cut_before_it_was_sealed_gives_way_to_an_older_one():
    program = needing()
    newer = add_entry("tiny", {"libtiny.so.1": "library"}, stamp=2)
    os.truncate(next(newer.rglob("libtiny.so.1")), 4096)
    assert mapped(under_exec(program).stdout, "libtiny") == set(overlay().glob("entries/tiny-1/**/libtiny.so.1"))


def test_copies_still_count_once_an_image_has_given_them_other_inodes_and_times():
    program = needing()
    add_entry("host", {program: "program"}, stamp=2)
    variables = printed()
    overlay().rename("layer")
    shutil.copytree("layer", overlay(), symlinks=True, copy_function=shutil.copy)
    output = run(program, env=variables).stdout
    assert is_rebuilt(output, "libtiny") and is_rebuilt(output, "host")


def test_a_damaged_program_or_loader_gives_way_too(glibc):
    libc, entry = add_entry("glibc", glibc), add_entry("host", {"host": "program"}, stamp=2)
    variables = printed()

    def rebuilt(output):
        return {name for name in ("host", "ld-linux", "libc.so") if is_rebuilt(output, name)}

    (started,) = mapped(run("./host", env=variables).stdout, "host")
    os.truncate(started, 4096)
    assert rebuilt(run("./host", env=variables).stdout) == {"host", "libc.so"}
    assert rebuilt(unnoticed("./host")) == {"host", "ld-linux", "libc.so"}

    flip_code(next(libc.rglob("ld-linux*")))
    assert rebuilt(run("./host", env=variables).stdout) == rebuilt(under_exec("./host").stdout) == {"host", "libc.so"}
    flip_code(next(entry.glob("files/**/host")))
    assert rebuilt(run("./host", env=variables).stdout) == {"libc.so"}
    assert rebuilt(under_exec("--loader", "./host").stdout) == {"libc.so"}


def no_room():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))


def test_a_hook_that_is_cut_is_written_again_or_else_left_out():
    program = needing()
    under_exec(program)
    os.truncate(overlay() / "fpcc-overlay.so", 4096)
    done = under_exec(program, preexec_fn=no_room)
    assert not is_rebuilt(done.stdout, "libtiny") and "leaving out the whole overlay" in done.stderr
    assert not under_exec("--print", preexec_fn=no_room, status=2).stdout
    assert is_rebuilt(unnoticed(program), "libtiny")


def test_a_table_that_cannot_be_written_leaves_the_old_one():
    first, second = library("libfirst.so"), library("libsecond.so", version="2")
    add_entry("first", {first: "library"})
    program = host()
    under_exec(program)
    add_entry("second", {second: "library"}, stamp=2)
    done = under_exec(program, first, second, preexec_fn=no_room)
    assert is_rebuilt(done.stdout, "libfirst") and "may lack its latest entries" in done.stderr
    assert is_rebuilt(under_exec(program, second).stdout, "libsecond")


def test_an_overlay_that_others_can_write_to_is_refused():
    add_entry("tiny", {library("libtiny.so.1"): "library"})
    overlay().chmod(0o777)
    assert "this user alone" in under_exec("true", status=2).stderr


def test_a_home_with_a_space_is_printed_in_quotes(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(Path("my data").resolve()))
    systems = library("libtiny.so.1")
    add_entry("tiny", {systems: "library"})
    assert under_exec("--print").stdout == f'LD_AUDIT="{overlay()}/fpcc-overlay.so"\n'
    assert is_rebuilt(under_exec(host(), systems).stdout, "libtiny")


def test_iconv_nss_and_openssl_load_their_plugins_from_copies(glibc):
    script = (
        "import ctypes, pwd, ssl\n"
        "libc, crypto = ctypes.CDLL(None), ctypes.CDLL('libcrypto.so.3')\n"
        "libc.__nss_configure_lookup(b'passwd', b'compat')\n"
        "print(pwd.getpwuid(0), libc.iconv_open(b'UTF-8', b'EUC-JP') != -1)\n"
        "print(crypto.OSSL_PROVIDER_load(None, b'legacy') != 0, open('/proc/self/maps').read(), sep='\\n')"
    )
    command = ["/usr/bin/python3", "-c", script]
    output = run(*command).stdout
    names = ["libcrypto", "legacy.so", "_ssl.", "libnss_compat"]
    add_entry("glibc", glibc)
    add_entry("plugins", {path: "library" for name in names for path in mapped(output, name)})
    add_entry("python", {command[0]: "program"})
    output = unnoticed(*command)
    assert " True\nTrue\n" in output
    assert all(is_rebuilt(output, name) for name in [*names, "EUC-JP", "libc.so", "python3", "ld-linux"])


def test_the_hook_works_on_aarch64():
    """Built and run as another machine would. The table is the same on both."""
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    gcc, wrapper = "aarch64-linux-gnu-gcc", SOURCES.parents[2] / "wrapper"
    Path("system").mkdir()
    run(gcc, "-shared", "-fPIC", SOURCES / "tiny.c", "-o", "system/module.so")
    run(gcc, SOURCES / "host.c", "-o", "host")
    add_entry("module", {"system/module.so": "library"})
    hook, sources = printed()["LD_AUDIT"], wrapper.glob("rebuild/placements/overlay/hook/*.c")
    flags = ["-O2", "-D_GNU_SOURCE", "-ffreestanding", "-fno-stack-protector", "-nostdlib", "-Wl,-z,defs"]
    run(gcc, "-shared", "-fPIC", *flags, f"-I{wrapper}", *sources, "-o", hook)
    command = ["-L", "/usr/aarch64-linux-gnu", "./host", "system/module.so"]
    plain, done = run("qemu-aarch64", *command), run("qemu-aarch64", "-E", f"LD_AUDIT={hook}", *command)
    assert seen(done.stdout) == seen(plain.stdout) and is_rebuilt(done.stdout, "module.so")
