"""Building one package of the corpus, without or with fpcc, and trying what came out."""

import csv
import json
import os
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT = 1800  # seconds of CPU for any one process, so that a loaded machine fails nothing


@dataclass
class Package:
    name: str
    system: str = "Debian"
    version: str = ""
    compiler: str = "GCC"
    module: str = ""
    beside: list[str] = field(default_factory=list)
    test: str = ""
    load: str = ""
    explained: dict[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return "-".join(
            filter(None, ("debian" if self.system == "Debian" else "pypi", self.name, self.version, self.compiler))
        )


def read_manifest(path: Path) -> tuple[list[Package], list[str]]:
    """The builds, in the order in which to make them, and the Debian packages that they need."""
    manifest = tomllib.loads(path.read_text())
    pypi = []
    for entry in manifest.get("pypi", []):
        compilers = ["GCC", "Clang"] if entry.pop("clang", False) else ["GCC"]
        pypi += [Package(**entry, compiler=compiler) for compiler in compilers]
    debian = [Package(**entry) for entry in manifest.get("debian", [])]
    for package in pypi + debian:
        package.explained = manifest.get("explained", {}).get(package.name, {})
    # Both lists start with their quickest, so an unfinished run has some of each.
    ranked = [(index / len(group), package) for group in (pypi, debian) for index, package in enumerate(group)]
    return [package for _, package in sorted(ranked, key=lambda pair: pair[0])], manifest.get("needs", [])


class Build:
    """A directory with `log`, what was built and, written last, `result.json`."""

    def __init__(self, state: Path, package: Package, wrapped: bool) -> None:
        self.package, self.wrapped = package, wrapped
        self.directory = state / package.key / ("fpcc" if wrapped else "plain")
        self.summary = self.directory / "summary.json"
        self.result = self.directory / "result.json"

    def run(self, *command: str | Path, cwd: Path | None = None, **variables: str) -> bool:
        with (self.directory / "log").open("a") as log:
            print("$", *command, file=log, flush=True)
            done = subprocess.run(
                ["prlimit", f"--cpu={TIME_LIMIT}", *command],
                cwd=cwd or self.directory,
                env={**os.environ, **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                check=False,
            )
        return done.returncode == 0

    def compile(self, *command: str | Path, cwd: Path | None = None, **variables: str) -> bool:
        prefix: list[str | Path] = ["fpcc", "run", "--require-compiles", "--json", "-o", self.summary, "--"]
        return self.run(*(prefix if self.wrapped else []), *command, cwd=cwd, **variables)

    def make(self) -> str:
        """Returns "ok", or the step that failed: "fetch", "needs", "build" or "test"."""
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir(parents=True)
        version = self.package.version
        outcome = self.make_debian() if self.package.system == "Debian" else self.make_sdist()
        if debs := sorted(self.directory.glob("*.changes")):
            version = debs[0].name.split("_")[1]
        files = [str(path.relative_to(self.directory)) for path in self.products()] if outcome == "ok" else []
        draft = self.result.with_suffix(".new")
        draft.write_text(json.dumps({"schema": 1, "outcome": outcome, "version": version, "files": files}))
        draft.replace(self.result)
        return outcome

    def make_sdist(self) -> str:
        """uv installs with GCC and pip with Clang, so that both are covered."""
        package = self.package
        options = ["--target", "site", "--no-binary", package.name, f"{package.name}=={package.version}"]
        options += package.beside
        if package.compiler == "Clang":
            pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--no-compile"]
            built = self.compile(*pip, *options, CC="clang", CXX="clang++")
        else:
            built = self.compile("uv", "pip", "install", "--no-cache", "--python", sys.executable, *options)
        if not built:
            return "build"
        # -S keeps out whatever this Python has installed itself.
        imported = self.run(sys.executable, "-S", "-B", "-c", f"import {package.module}", PYTHONPATH="site")
        return "ok" if imported else "test"

    def make_debian(self) -> str:
        source, tree, root = self.directory.parent / "source", self.directory / "tree", self.directory / "root"
        if not source.exists():
            if not self.run(ROOT / "examples/debian/source.sh", self.package.name, self.directory / "fetched"):
                return "fetch"
            (self.directory / "fetched").rename(source)
        shutil.copytree(source, tree, symlinks=True)
        if not self.run("dpkg-checkbuilddeps", "-B", "-Pnocheck,nodoc", cwd=tree):
            return "needs"
        # Unstripped, so that each offender has a name and a source.
        command = ["dpkg-buildpackage", "--build=any", "--no-sign", "--build-profiles=nocheck,nodoc"]
        if not self.compile(*command, cwd=tree, DEB_BUILD_OPTIONS="nocheck nostrip noautodbgsym"):
            return "build"
        shutil.rmtree(tree)
        if not all(self.run("dpkg-deb", "--extract", deb, root) for deb in self.products()):
            return "test"
        if self.package.load:
            found = next(root.rglob(self.package.load), root / self.package.load)
            command = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", str(found)]
        else:
            command = ["bash", "-o", "pipefail", "-c", self.package.test]
        path = f"{root}/usr/bin:{root}/bin:{os.environ['PATH']}"
        libraries = ":".join({str(library.parent) for library in root.rglob("*.so.*")})
        return "ok" if self.run(*command, PATH=path, LD_LIBRARY_PATH=libraries) else "test"

    def products(self) -> list[Path]:
        """The package's own binaries, without those of its dependencies."""
        if self.package.system == "Debian":
            return sorted(self.directory.glob("*.deb"))
        site = self.directory / "site"
        wanted = self.package.name.replace("-", "_").replace(".", "_").lower()
        records = site.glob("*.dist-info/RECORD")
        [record] = [path for path in records if path.parent.name.split("-")[0].replace(".", "_").lower() == wanted]
        return [site / row[0] for row in csv.reader(record.read_text().splitlines()) if ".so" in Path(row[0]).suffixes]
