"""What the exactness benchmark builds, and how. Whatever has been built is kept, so a run can be resumed."""

import json
import os
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TRIPLETS: dict[str, str] = json.loads((ROOT / "tests/triplets.json").read_text())
LEVELS = ["O1", "O2", "O3", "Os"]
LUA_PREAMBLE = "#define LUA_CORE\n#define LUA_LIB\n#define LUA_USE_POSIX\n"
STB_PREAMBLE = "".join(f"#define STB_{part}_IMPLEMENTATION\n" for part in ("IMAGE", "IMAGE_WRITE", "TRUETYPE"))
LUA_TRAINING = """
#include "lua5.4/src/lauxlib.h"
#include "lua5.4/src/lualib.h"
int main(void) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    return luaL_dostring(state, "local t = {} for i = 1, 50000 do t[i] = ('%x'):format(i * 7919 % 1009):gsub('a', 'b') "
                                "pcall(error, i) end table.sort(t) coroutine.wrap(table.concat)(t)");
}
"""
X86 = ("x86_64", "i386")
HARDENING = {
    "x86_64": ["-fcf-protection=full"],
    "i386": ["-fcf-protection=full"],
    "aarch64": ["-mbranch-protection=standard"],
}
BOLT_RUNTIME = "llvm-19/lib/libbolt_rt_instr.a"  # Debian's, from /usr/lib
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]


@dataclass(frozen=True)
class Project:
    source: Path
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Build:
    project: Project
    arch: str
    compiler: str
    level: str
    flavour: str
    with_fpcc: bool

    @property
    def source(self) -> Path:
        return self.project.source

    @property
    def stem(self) -> Path:
        kind = "fpcc" if self.with_fpcc else "plain"
        return self.source.parent / "-".join(
            [self.source.stem, self.arch, self.compiler, self.level, self.flavour, kind]
        )

    @property
    def driver(self) -> list[str]:
        cxx = self.source.suffix == ".cpp"
        if self.compiler == "gcc":
            return [f"{TRIPLETS[self.arch]}-{'g++' if cxx else 'gcc'}"]
        if self.compiler == "rustc":
            return ["clang-19"]
        return [self.compiler.replace("clang", "clang++") if cxx else self.compiler, f"--target={TRIPLETS[self.arch]}"]


def hardened(build: Build) -> list[str]:
    common = ["-fstack-clash-protection", "-fstack-protector-strong", "-D_FORTIFY_SOURCE=2", "-fno-plt"]
    return common + HARDENING.get(build.arch, [])


def retpolines(build: Build, kind: str) -> list[str] | None:
    if build.arch not in X86:
        return None
    if build.compiler != "gcc":
        return ["-mretpoline"] if kind == "thunk" else None
    return [f"-mindirect-branch={kind}", f"-mfunction-return={kind}", "-fcf-protection=none"]


def can_be_trained(build: Build) -> bool:
    return build.source.stem == "lua" and build.arch == os.uname().machine


# The options of each flavour, or None where it does not apply.
FLAVOURS: dict[str, Callable[[Build], list[str] | None]] = {
    "plain": lambda build: [],
    "hardened": hardened,
    "no-cfi": lambda build: ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"],
    "retpoline": lambda build: retpolines(build, "thunk"),
    "inline-retpoline": lambda build: retpolines(build, "thunk-inline"),
    "sve": lambda build: ["-march=armv8.2-a+sve", *hardened(build)] if build.arch == "aarch64" else None,
    "save-restore": lambda build: ["-msave-restore"] if build.arch == "riscv64" else None,
    "pgo": lambda build: [] if can_be_trained(build) and build.compiler == "gcc" else None,
    "bolt": lambda build: ["-fno-reorder-blocks-and-partition"] * (build.compiler == "gcc")
    if can_be_trained(build)
    else None,
}


def applies(build: Build) -> bool:
    if build.source.suffix == ".rs" or build.compiler == "rustc":
        return (build.source.suffix, build.compiler, build.arch, build.flavour) == (".rs", "rustc", "x86_64", "plain")
    return FLAVOURS[build.flavour](build) is not None


def output(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def training_main(build: Build) -> Path:
    main = Path(f"{build.stem}-main.c")
    main.write_text(LUA_TRAINING)
    return main


TRAINING = threading.Lock()


def profile(build: Build, flags: list[str]) -> Path:
    """One for the builds with and without fpcc."""
    stem = build.source.parent / f"lua-{build.level}-training"
    with TRAINING:
        if not Path(f"{stem}.gcda").exists():
            output(*build.driver, *flags, "-fprofile-generate", "-c", build.source, "-o", f"{stem}.o")
            output(*build.driver, *flags, training_main(build), f"{stem}.o", "-lm", "-lgcov", "-o", stem)
            output(stem)
    return Path(f"{stem}.gcda")


def write_assembly(build: Build) -> None:
    target = f"{build.stem}.s"
    if build.compiler == "rustc":
        options = [f"-Copt-level={build.level[1]}", "--crate-type=lib", "--cap-lints=allow", f"--emit=asm={target}"]
        # Builds side by side would otherwise share their temporary files.
        options.append(f"--out-dir={build.stem}.tmp")
        rustc = ["rustc", "-Ccodegen-units=1", *options, *build.project.options, str(build.source)]
        output(*(["fpcc"] if build.with_fpcc else []), *rustc)
        return
    # Both builds ask for no frame pointers, since some targets keep them unasked.
    flags = [f"-{build.level}", "-w", "-Wno-psabi", "-fPIC", "-fomit-frame-pointer", *build.project.options]
    flags += FLAVOURS[build.flavour](build) or []
    if build.flavour == "pgo":
        flags.append(f"-fprofile-use={profile(build, flags)}")
    output(*(["fpcc"] if build.with_fpcc else []), *build.driver, *flags, "-S", build.source, "-o", target)


def link_with_bolt(build: Build) -> None:
    """A program, since it has to run, under the name that the others' libraries have."""
    stem = build.stem
    sources: list[str | Path] = [training_main(build), *build.project.options, f"{stem}.o"]
    output("fpcc", *build.driver, "-no-pie", "-Wl,--emit-relocs", *sources, "-lm", "-o", f"{stem}.exe")
    output(
        "llvm-bolt-19",
        f"{stem}.exe",
        "-instrument",
        f"-runtime-instrumentation-lib={BOLT_RUNTIME}",
        f"-instrumentation-file={stem}.fdata",
        "-o",
        f"{stem}.counting",
    )
    output(f"{stem}.counting")
    output("llvm-bolt-19", f"{stem}.exe", f"-data={stem}.fdata", *BOLT_OPTIONS, "-use-gnu-stack", "-o", f"{stem}.so")


def compile_once(build: Build) -> None:
    """The library is made from the very assembly that the truth is read from."""
    stem = build.stem
    if Path(f"{stem}.stripped").exists():
        return
    write_assembly(build)
    machine = [option for option in FLAVOURS[build.flavour](build) or [] if option.startswith("-march")]
    output(*build.driver, "-w", "-fPIC", *machine, "-c", f"{stem}.s", "-o", f"{stem}.o")
    if build.flavour == "bolt":
        link_with_bolt(build)
    else:
        output(*build.driver, "-shared", f"{stem}.o", "-o", f"{stem}.so")
    output(f"{TRIPLETS[build.arch]}-strip", "-o", f"{stem}.part", f"{stem}.so")
    Path(f"{stem}.part").rename(f"{stem}.stripped")


def debian_source(work: Path, package: str) -> Path:
    tree = work / package
    if not tree.exists():
        output(ROOT / "examples" / "debian" / "source.sh", package, tree)
    return tree


def amalgamate(work: Path, package: str, patterns: str, name: str, preamble: str = "") -> Path:
    """One file that includes all the sources of a Debian package's library."""
    tree = debian_source(work, package)
    found = (source for pattern in patterns.split() for source in tree.glob(pattern))
    sources = sorted(source for source in found if source.name not in ("lua.c", "luac.c"))
    (work / name).write_text(preamble + "".join(f'#include "{source}"\n' for source in sources))
    return work / name


def lua(work: Path) -> Project:
    (work / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "any"\n')  # Debian's rules make this
    return Project(amalgamate(work, "lua5.4", "src/*.c", "lua.c", LUA_PREAMBLE), (f"-I{work}",))


def regex_syntax(work: Path) -> Project:
    source = work / "crates" / "regex-syntax" / "src" / "lib.rs"
    if not source.exists():
        manifest = 'package.name = "bench"\nlib.path = "none.rs"\ndependencies.regex-syntax = "=0.6.27"\n'
        (work / "Cargo.toml").write_text(manifest)
        output(
            "cargo",
            "vendor",
            "--quiet",
            "--respect-source-config",
            f"--manifest-path={work}/Cargo.toml",
            work / "crates",
        )
    return Project(source, ("--edition=2018", "--crate-name=regex_syntax"))


PROJECTS: dict[str, Callable[[Path], Project]] = {
    "lua": lua,
    "jsoncpp": lambda work: Project(
        amalgamate(work, "libjsoncpp", "src/lib_json/*.cpp", "jsoncpp.cpp"), (f"-I{work}/libjsoncpp/include",)
    ),
    "stb": lambda work: Project(
        amalgamate(work, "libstb", "stb_image.h stb_image_write.h stb_truetype.h", "stb.c", STB_PREAMBLE)
    ),
    "pugixml": lambda work: Project(amalgamate(work, "pugixml", "src/*.cpp", "pugixml.cpp")),
    "regex-syntax": regex_syntax,
}
