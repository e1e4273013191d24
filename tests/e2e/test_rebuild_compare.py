"""A rebuild never makes an environment worse: what is held back, and what a failure says."""

import zipfile
from pathlib import Path

import pytest
from harness import run, write
from rebuilding import (
    MODULE,
    answer,
    builds,
    is_framed,
    library,
    native,
    only_step,
    own_index,  # noqa: F401
    publish,
    rebuild,
    site,
    snapshot,
    statuses,
    text,
    uv_venv,
)

VECTORS = """void add(int *restrict a, int *restrict b)
{ for (int i = 0; i < 4096; i++) a[i] = a[i] * b[i] + (a[i] ^ b[i]) - (b[i] >> 3); }"""
LOSSES = {
    "module": ({"small/more/_native{suffix}": native()}, {}, "lacks the module small.more._native"),
    "name": ({MODULE: native("-DFEATURE")}, {}, "small._native lacks feature"),
    "needed": ({}, {MODULE: native("-Wl,--no-as-needed -lz -lm")}, "small._native now needs libz.so.1"),
    "library": (
        {MODULE: native("-DANSWER=(long)zlibVersion -include zlib.h -lz")},
        {},
        "small._native no longer uses libz.so.1",
    ),
    "symbol": ({"small/libc2.so": library()}, {"small/libc2.so": library("other")}, "small/libc2.so lacks helper"),
    "optimisation": ({}, {MODULE: native("-O0")}, "small._native is not optimised, as the original is"),
    "vectors": (
        {MODULE: native("vectors.c -O3 -mavx2")},
        {MODULE: native("vectors.c -O3")},
        "small._native lacks the original's code for AVX, AVX2",
    ),
    "processor": (
        {MODULE: native("vectors.c -O3")},
        {MODULE: native("vectors.c -O3 -mavx2")},
        "small._native may now need a processor with AVX, AVX2",
    ),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_rebuild_that_lacks_something_is_held_until_it_is_accepted(loss):
    stock, source, difference = LOSSES[loss]
    publish("small", stock=stock, source=source, extra={"vectors.c": VECTORS})
    before = snapshot(venv := uv_venv("small"))
    report = rebuild("--wheelhouse", "wheels", status=1)
    [step] = report["steps"]
    assert (step["status"], step["differences"], step["compiled"]) == ("held", [difference], True)
    assert step["cause"] == report["left"][0]["cause"] == "differs"
    assert difference in report["text"] and "--accept small" in report["left"][0]["remedy"]
    assert (snapshot(venv), list(Path("wheels").iterdir()), builds()) == (before, [], ["small"])

    [step] = rebuild("--accept", "Small", "--wheelhouse", "wheels")["steps"]
    assert (step["status"], step["differences"], step["compiled"], builds()) == ("installed", [difference], False, [])
    assert is_framed(site(venv), "small") and Path(step["wheel"]).parent == Path("wheels").absolute()
    rebuild("--undo")
    assert snapshot(venv) == before


def test_another_suffix_and_more_names_are_no_loss():
    stock = {MODULE: None, "small/_native.abi3.so": native(), "small/table.dat": text("added after the build")}
    publish("small", stock=stock, source={MODULE: native("-DFEATURE"), "small/new,é.py": text("")})
    venv = uv_venv("small")
    assert rebuild()["steps"][0]["differences"] == []
    assert is_framed(site(venv), "small") and (site(venv) / "small/table.dat").exists()
    run(venv / "bin/python", "-c", "from small import feature")
    run("uv", "pip", "uninstall", "small")
    assert not list(site(venv).glob("small*"))


def test_only_machine_code_is_swapped():
    changed = {"small/built.py": text("by = 'source'"), "shared.txt": text("theirs")}
    publish("small", stock={"small/built.py": text("by = 'maker'"), "small/extra.py": text("")}, source=changed)
    folder = site(uv_venv("small"))
    write(folder / "shared.txt", "ours")
    write(folder / "small/__init__.py", "from ._native import *  # patched\n")
    before = snapshot(folder)
    assert only_step()["differences"] == []
    after = snapshot(folder)
    assert [Path(name).name[:6] for name in sorted(before) if before[name] != after[name]] == ["RECORD", "_nativ"]
    assert not [name for name in after if name not in before and ".fpcc-rebuild" not in name]


@pytest.mark.parametrize("algorithm", ["sha256", "sha512"])
def test_a_module_that_the_user_has_replaced_is_kept_and_a_stripped_one_is_rebuilt(algorithm):
    publish("small", stock={MODULE: native("-g")}, env={"BUILD_HASH": algorithm})
    patched = publish("small", index="patched", folder="other", stock={MODULE: native("-DANSWER=2 -s")})
    [module] = site(uv_venv("small")).glob("small/_native*")
    stock = module.read_bytes()
    module.write_bytes(zipfile.ZipFile(patched).read(f"small/{module.name}"))
    [difference] = only_step(status=1)["differences"]
    assert "would overwrite" in difference and module.name in difference and (answer(), builds()) == (2, [])
    module.write_bytes(stock)
    run("strip", module)
    assert only_step()["status"] == "installed"


def test_of_two_that_list_a_file_the_one_whose_copy_it_is_gets_rebuilt():
    publish("small")
    theirs = {"twin/__init__.py": None, "twin/_native{suffix}": None, MODULE: native("-DANSWER=2")}
    publish("twin", stock=theirs, source=theirs)
    venv = uv_venv("small")
    run("uv", "pip", "install", "--link-mode=copy", "twin")
    assert statuses(rebuild("small", status=1)) == {"small": "held"}
    assert statuses(rebuild()) == {"twin": "installed"} and answer() == 2 and is_framed(site(venv), "small")


def test_programs_data_namespace_packages_and_a_neighbours_library():
    publish("base", stock={"base/libbase.so": library(), "host/__init__.py": text("")})
    venv = uv_venv("base")
    link = f"-DANSWER=helper(7) -L{site(venv)}/base -lbase"
    main = write("main.c", 'int puts(const char *);\nint main(void) { return puts("hello") < 0; }\n').absolute()
    both = {
        "small-1.0.data/scripts/hello": {"command": f"cc {main}"},
        "small-1.0.data/data/lib/libhello.so": {"command": f"cc -shared {main}"},
        "small-1.0.data/platlib/space/inner/_native{suffix}": native(),
        "host/_native{suffix}": native(),
    }
    publish(
        "small",
        stock={**both, MODULE: native(f"{link} -Wl,-rpath,$ORIGIN/../base")},
        source={**both, MODULE: native(link)},
    )
    run("uv", "pip", "install", "--link-mode=copy", "small")
    before = snapshot(venv)
    assert only_step("small")["differences"] == [] and answer() == 7
    run("fpcc", "check", venv / "bin/hello", venv / "lib/libhello.so", site(venv) / "space", site(venv) / "host")
    assert run(venv / "bin/hello").stdout == "hello\n"
    rebuild("--undo")
    assert snapshot(venv) == before


def test_a_wheel_whose_only_code_is_a_program():
    main = write("main.c", 'int puts(const char *);\nint main(void) { return puts("hello") < 0; }\n').absolute()
    files = {MODULE: None, "small/__init__.py": None, "small-1.0.data/scripts/hello": {"command": f"cc {main}"}}
    publish("small", stock=files, source=files)
    venv = uv_venv("small")
    assert statuses(rebuild()) == {"small": "installed"}
    run("fpcc", "check", venv / "bin/hello")


@pytest.mark.parametrize(
    ("preparer", "difference"), [("sys.is_prepared = 1", "_native lacks feature"), ("", "cannot be compared")]
)
def test_a_module_that_does_not_import_alone_is_not_thereby_the_same(preparer, difference):
    files = {"small/__init__.py": text(""), "maps.py": text(f"import sys\n{preparer}")}
    publish(
        "small", stock={**files, MODULE: native("-DPREPARED -DFEATURE")}, source={**files, MODULE: native("-DPREPARED")}
    )
    before = snapshot(venv := uv_venv("small"))
    assert difference in only_step(status=1)["differences"][0] and snapshot(venv) == before


def test_a_module_that_a_start_up_hook_imports_is_still_compared():
    hook = {"small.pth": text("import small\n")}
    publish("small", stock={**hook, MODULE: native("-DFEATURE")}, source=hook)
    uv_venv("small")
    assert only_step(status=1)["differences"] == ["small._native lacks feature"]


def test_the_shells_flags_only_add_search_paths():
    write("include/seven.h", "#ifdef __OPTIMIZE__\n#define ANSWER 7\n#endif\n")
    publish("small", source={MODULE: native("-include seven.h")})
    uv_venv("small")
    rebuild(env={"CFLAGS": "-Iinclude -O0 -march=native"})
    assert answer() == 7


def test_a_module_that_does_not_import_is_never_installed():
    publish("small", source={MODULE: native("-DCRASH")})
    before = snapshot(venv := uv_venv("small"))
    [step] = rebuild("--accept", "small", status=1)["steps"]
    assert step["status"] == "failed" and "small._native does not import: Python died" in step["reason"]
    assert snapshot(venv) == before


def test_a_failed_build_says_why_and_the_others_go_on():
    write("needs.h", "#include <libxslt/absent.h>\n")
    publish("broken", source={"broken/_native{suffix}": native(f"-include {Path.cwd()}/needs.h")})
    publish("closed", with_source=False)
    publish("fine")
    venv = uv_venv("broken", "closed", "fine")
    report = rebuild("broken", "closed", "fine", status=1, env={"COLUMNS": 60})
    assert statuses(report) == {"broken": "failed", "closed": "failed", "fine": "installed"}
    closed, broken, _ = report["steps"]
    assert (closed["cause"], closed["compiled"], broken["cause"]) == ("no-source", False, "build-failed")
    assert "the header libxslt/absent.h" in broken["reason"] and "libxslt1-dev" in broken["fix"]
    assert "fatal error: libxslt/absent.h" in broken["excerpt"][0] and len(broken["excerpt"]) <= 8
    assert "fatal error" in Path(broken["log"]).read_text()
    for shown in (broken["log"], broken["fix"], broken["excerpt"][0]):
        assert shown in report["text"]
    assert closed["reason"].startswith("no source") and "--source" in report["left"][1]["remedy"]
    run(venv / "bin/python", "-c", "import broken, closed, fine")


def test_a_swap_after_which_the_test_fails_is_undone():
    publish("bad", source={"bad/_native{suffix}": native("-DANSWER=2")})
    publish("good")
    venv = uv_venv("bad", "good")
    before = snapshot(site(venv) / "bad")
    test = "python -c 'import bad; assert bad.answer() == 1'"
    report = rebuild("bad", "good", "--test", test, "--wheelhouse", "wheels", status=1)
    assert statuses(report) == {"bad": "failed", "good": "installed"}
    assert "--test" in report["steps"][0]["reason"] and "AssertionError" in report["steps"][0]["excerpt"][0]
    assert snapshot(site(venv) / "bad") == before
    assert {wheel.name[:4] for wheel in Path("wheels").iterdir()} == {"good"}


def test_a_test_that_never_passed_stops_it_before_any_build():
    publish("small")
    before = snapshot(venv := uv_venv("small"))
    [error] = rebuild("--test", "python -m no_such_tests", status=2)["errors"]
    assert "before any rebuild" in error and "no_such_tests" in error and (builds(), snapshot(venv)) == ([], before)


def test_names_from_metadata_stay_data():
    publish("small")
    [metadata] = site(uv_venv("small")).glob("small-*/METADATA")
    write(metadata, "Name: --index-url=x\x1b[2J\nVersion: 1.0\n")
    report = rebuild(status=1)
    assert (report["steps"][0]["status"], builds()) == ("held", []) and "\x1b" not in report["text"]


def test_a_module_whose_original_does_not_import_stays_while_the_others_are_swapped():
    more = {"small/extra/_native{suffix}": native("-DPREPARED")}
    publish("small", stock=more, source=more)
    venv = uv_venv("small")
    before = snapshot(site(venv) / "small/extra")
    [step] = rebuild()["steps"]
    assert step["notes"] == ["what does not import stays as installed: small.extra._native"]
    assert is_framed(site(venv), "small") and snapshot(site(venv) / "small/extra") == before
