#!/usr/bin/env python3
"""How exact `fpcc check` is: Lua and JsonCpp, with and without fpcc, against the compilers' own assembly output."""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from assembly_truth import Truth, read_truth

ROOT = Path(__file__).resolve().parents[2]
TRIPLETS = {
    "x86_64": "x86_64-linux-gnu",
    "i386": "i686-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "riscv64": "riscv64-linux-gnu",
    "s390x": "s390x-linux-gnu",
    "ppc64le": "powerpc64le-linux-gnu",
    "arm": "arm-linux-gnueabihf",
}
LEVELS = ["O1", "O2", "O3", "Os"]
LUA_PREAMBLE = "#define LUA_CORE\n#define LUA_LIB\n#define LUA_USE_POSIX\n"
STB_PREAMBLE = "".join(f"#define STB_{part}_IMPLEMENTATION\n" for part in ("IMAGE", "IMAGE_WRITE", "TRUETYPE"))
PASSING = {"framed", "leaf", "toolchain"}

# Clang writes this one itself, and gives it none of the flags.
GENERATED = {"__clang_call_terminate"}


@dataclass(frozen=True)
class Build:
    source: Path
    arch: str
    compiler: str
    level: str
    with_fpcc: bool
    options: tuple[str, ...] = ()

    @property
    def stem(self) -> Path:
        kind = "fpcc" if self.with_fpcc else "plain"
        return self.source.parent / "-".join([self.source.stem, self.arch, self.compiler, self.level, kind])

    @property
    def driver(self) -> list[str]:
        cxx = self.source.suffix == ".cpp"
        if self.compiler == "gcc":
            return [f"{TRIPLETS[self.arch]}-{'g++' if cxx else 'gcc'}"]
        return [self.compiler.replace("clang", "clang++") if cxx else self.compiler, f"--target={TRIPLETS[self.arch]}"]


def output(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def compile_once(build: Build) -> None:
    """The library is made from the very assembly that the truth is read from."""
    stem = build.stem
    if Path(f"{stem}.stripped").exists():
        return
    # Both builds ask for no frame pointers, since some targets keep them unasked.
    flags = [f"-{build.level}", "-w", "-Wno-psabi", "-fPIC", "-fomit-frame-pointer", *build.options]
    output(*(["fpcc"] if build.with_fpcc else []), *build.driver, *flags, "-S", build.source, "-o", f"{stem}.s")
    output(*build.driver, "-w", "-fPIC", "-c", f"{stem}.s", "-o", f"{stem}.o")
    output(*build.driver, "-shared", f"{stem}.o", "-o", f"{stem}.so")
    output(f"{TRIPLETS[build.arch]}-strip", "-o", f"{stem}.stripped", f"{stem}.so")


@dataclass(frozen=True)
class Offender:
    name: str | None
    start: int
    end: int

    def concerns(self, start: int, end: int) -> bool:
        return start <= self.start < end or self.start <= start < self.end


def offenders(path: str, *options: str) -> list[Offender]:
    report = json.loads(subprocess.run(["fpcc", "check", "--json", *options, path], stdout=subprocess.PIPE).stdout)
    if report["errors"]:
        sys.exit(f"{path}: {report['errors']}")
    return [
        Offender(function["name"], int(function["address"], 16), int(function["address"], 16) + function["size"])
        for function in report["files"][0]["functions"]
        if function["verdict"] not in PASSING
    ]


def extents(path: str, arch: str) -> dict[str, tuple[int, int]]:
    rows = re.findall(r": ([0-9a-f]+) +(\w+) FUNC .* \d+ (\S+)$", output("readelf", "-sW", path), re.M)
    mask = ~1 if arch == "arm" else ~0
    return {name: (int(start, 16) & mask, (int(start, 16) & mask) + int(size, 0)) for start, size, name in rows}


def count_grep(build: Build, truth: dict[str, Truth], counts: Counter[str]) -> None:
    """The recipe takes a function that pushes the register for sound, and any other for unsound."""
    listing = output("objdump", "-d", "--no-show-raw-insn", f"{build.stem}.so")
    for name, body in re.findall(r"^[0-9a-f]+ <(\S+)>:\n(.*?)\n\n", listing + "\n", re.M | re.S):
        if name in truth:
            pushes = bool(re.search(r"push +%[er]bp", body))
            counts["grep judged"] += 1
            counts["grep false alarms"] += build.with_fpcc and not pushes
            counts["grep misses"] += truth[name].cuts_stacks and pushes


def compare(build: Build) -> tuple[Counter[str], list[str]]:
    """The counts for one build, and a line for each error."""
    compile_once(build)
    stem = build.stem
    truth = read_truth(Path(f"{stem}.s").read_text(), build.arch)
    truth = {name: facts for name, facts in truth.items() if name not in GENERATED and "get_pc_thunk" not in name}
    symbols = extents(f"{stem}.so", build.arch)
    places = {name: extent for name, extent in symbols.items() if name in truth}
    cutting = {name for name in places if truth[name].cuts_stacks}
    counts: Counter[str] = Counter({"built with fpcc" if build.with_fpcc else "built without": len(places)})
    counts["cut stacks"] = len(cutting)
    errors = [("unframed", f"{stem}.s", name) for name in cutting if build.with_fpcc]

    for suffix, *options in [(".so",), (".so", "--deep"), (".o",), (".stripped",)]:
        found = offenders(f"{stem}{suffix}", *options)
        if suffix == ".o":
            failed = {offender.name or "" for offender in found}
            # Several names can stand for one function, and the checker shows one.
            shown = {symbols[name] for name in failed if name in symbols}
            failed |= {name for name, extent in places.items() if extent in shown}
            outside = []
        else:
            failed = {name for name, extent in places.items() if any(o.concerns(*extent) for o in found)}
            outside = [o for o in found if not any(start <= o.start < end for start, end in places.values())]
        where = " ".join([f"{stem}{suffix}", *options])
        column = "stripped " if suffix == ".stripped" else ""
        if not build.with_fpcc:
            errors += [(f"{column}misses", where, name) for name in cutting - failed]
            continue
        errors += [(f"{column}false alarms", where, name) for name in failed]
        if column:
            counts["runtime"] += len(outside)
        else:
            errors += [("false alarms", where, o.name or hex(o.start)) for o in outside]

    counts.update(kind for kind, _, _ in errors)
    if build.arch in ("x86_64", "i386"):
        count_grep(build, truth, counts)
    return counts, [f"{kind}: {where}: {name}" for kind, where, name in errors]


def amalgamate(work: Path, package: str, patterns: str, name: str, preamble: str) -> Path:
    """One file that includes all the sources of a Debian package's library."""
    tree = work / package
    if not tree.exists():
        output(ROOT / "examples" / "debian" / "source.sh", package, tree)
    found = (source for pattern in patterns.split() for source in tree.glob(pattern))
    sources = sorted(source for source in found if source.name not in ("lua.c", "luac.c"))
    (work / name).write_text(preamble + "".join(f'#include "{source}"\n' for source in sources))
    return work / name


def tuning_projects(work: Path) -> dict[Path, tuple[str, ...]]:
    (work / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "any"\n')  # Debian's rules make this
    return {
        amalgamate(work, "lua5.4", "src/*.c", "lua.c", LUA_PREAMBLE): (f"-I{work}",),
        amalgamate(work, "libjsoncpp", "src/lib_json/*.cpp", "jsoncpp.cpp", ""): (f"-I{work}/libjsoncpp/include",),
    }


def other_projects(work: Path) -> dict[Path, tuple[str, ...]]:
    return {
        amalgamate(work, "libstb", "stb_image.h stb_image_write.h stb_truetype.h", "stb.c", STB_PREAMBLE): (),
        amalgamate(work, "pugixml", "src/*.cpp", "pugixml.cpp", ""): (),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", nargs="+", default=list(TRIPLETS), choices=TRIPLETS)
    parser.add_argument("--compiler", nargs="+", default=["gcc", "clang"], help="gcc, clang, clang-19, ...")
    parser.add_argument("--level", nargs="+", default=LEVELS)
    parser.add_argument("--other-code", action="store_true", help="build stb and pugixml instead")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "bench" / "exactness", help="keeps the builds")
    arguments = parser.parse_args()
    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    projects = other_projects(work) if arguments.other_code else tuning_projects(work)

    columns = ["built with fpcc", "false alarms", "stripped false alarms", "runtime"]
    columns += ["built without", "cut stacks", "misses", "stripped misses"]
    print("| target | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    total: Counter[str] = Counter()
    wrong: list[str] = []
    for arch in arguments.arch:
        if not shutil.which(f"{TRIPLETS[arch]}-g++"):
            sys.exit(f"install Debian's g++-{TRIPLETS[arch]}, or leave {arch} out of --arch")
        kinds = itertools.product(projects, arguments.compiler, arguments.level, (True, False))
        builds = [Build(source, arch, cc, level, shim, projects[source]) for source, cc, level, shim in kinds]
        with ThreadPoolExecutor(arguments.jobs) as pool:
            results = list(pool.map(compare, builds))
        counts = sum((result[0] for result in results), Counter[str]())
        print(f"| {arch} | " + " | ".join(f"{counts[column]:,}" for column in columns) + " |", flush=True)
        total += counts
        wrong += [line for result in results for line in result[1]]

    if total["grep judged"]:
        alarms, misses = total["grep false alarms"], total["grep misses"]
        print(
            f"\ngrep for `push %rbp` on x86: {alarms:,} false alarms and {misses:,} misses"
            f" in {total['grep judged']:,} functions, {(alarms + misses) / total['grep judged']:.1%} wrong"
        )
    print(*wrong, sep="\n", file=sys.stderr)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
