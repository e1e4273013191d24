"""A Debian system of a test's own: a dpkg database, signed apt archives, and tiny packages to put in them."""

import hashlib
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from email.utils import formatdate
from pathlib import Path

import pytest
from harness import INPUTS, need, run, write

SOURCES = INPUTS / "system"
STOCK_FLAGS = "-O2 -fomit-frame-pointer"
BUILD_ESSENTIAL = (
    "Package: build-essential\nStatus: install ok installed\nVersion: 12\nArchitecture: {}\n"
    "Maintainer: Tests <tests@example.invalid>\nDescription: stands for the machine's\n"
)
RULES = """#!/usr/bin/make -f
clean build build-arch build-indep binary-indep:
binary binary-arch:
\tsh -e debian/compile debian/tmp
\tmkdir debian/tmp/DEBIAN
\tdpkg-gencontrol
\tdpkg-deb -Znone --root-owner-group --build debian/tmp ..
"""


def architecture():
    return run("dpkg", "--print-architecture").stdout.strip()


@pytest.fixture(scope="session")
def keys():
    """A GnuPG home with two keys, "archive" and "stranger". Its path is short, for the agent's socket."""
    need("gpg", "apt-get", "dpkg-buildpackage")
    with tempfile.TemporaryDirectory() as home:
        gpg = ["gpg", "--homedir", home, "--batch", "--passphrase", ""]
        for name in ("archive", "stranger"):
            run(*gpg, "--quick-generate-key", name, "ed25519", "sign", "never")
        yield gpg
        run("gpgconf", "--homedir", home, "--kill", "gpg-agent")


@dataclass
class Package:
    """`compile` is shell, run in the source with $1 for the root of the files and $flags for the compiler."""

    source: str
    binary: str
    version: str
    compile: str
    depends: str = ""
    rules: str = RULES
    files: dict = field(default_factory=dict)

    def write_tree(self, tree):
        shutil.copytree(SOURCES, tree)
        for name, text in self.files.items():
            write(tree / name, text)
        write(tree / "debian/compile", f'flags="{STOCK_FLAGS}"\nversion={self.version}\n{self.compile}\n')
        write(tree / "debian/rules", self.rules).chmod(0o755)
        write(tree / "debian/source/format", "1.0\n")
        write(
            tree / "debian/changelog",
            f"{self.source} ({self.version}) stable; urgency=low\n\n  * Made for a test.\n\n"
            " -- Tests <tests@example.invalid>  Mon, 01 Jan 2024 00:00:00 +0000\n",
        )
        write(
            tree / "debian/control",
            f"Source: {self.source}\nMaintainer: Tests <tests@example.invalid>\nSection: libs\nPriority: optional\n"
            f"Rules-Requires-Root: no\n{f'Build-Depends: {self.depends}' if self.depends else '#'}\n\n"
            f"Package: {self.binary}\nArchitecture: any\nDescription: made for a test\n",
        )


def checksums(root, paths):
    return "".join(
        f" {hashlib.sha256(path.read_bytes()).hexdigest()} {path.stat().st_size} {path.relative_to(root)}\n"
        for path in paths
    )


class System:
    """Packages install under `root`, and dpkg and apt see nothing of the machine's own."""

    def __init__(self, directory, gpg, monkeypatch):
        self.home, self.gpg = directory, gpg
        self.root, self.database, self.sources = directory / "root", directory / "dpkg", directory / "sources.d"
        self.library = self.root / "lib/libtiny.so.1.0"
        for name in ("info", "updates"):
            (self.database / name).mkdir(parents=True)
        write(self.database / "status", BUILD_ESSENTIAL.format(architecture()))
        write(self.database / "info/build-essential.list", "")
        self.sources.mkdir()
        self.keyring = directory / "archive.gpg"
        run(*gpg, "--output", self.keyring, "--export", "archive")
        self.hook_ran = directory / "hook-ran"
        settings = (
            f'Dir::Etc::SourceList "/dev/null";\nDir::Etc::SourceParts "{self.sources}";\nAPT::Sandbox::User "root";\n'
            f'APT::Update::Post-Invoke {{"touch {self.hook_ran}";}};\n'
        )
        monkeypatch.setenv("APT_CONFIG", str(write(directory / "apt.conf", settings)))
        monkeypatch.setenv("DPKG_ADMINDIR", str(self.database))

    def tiny(self, version="1.0-1", options="", before="", **more):
        directory = f'"$1{self.library.parent}"'
        compile_ = (
            f"{before}\nmkdir -p {directory}\n"
            f'gcc $flags -DVERSION=\\"$version\\" -shared -fPIC -Wl,-soname,libtiny.so.1 tiny.c {options} '
            f"-o {directory}/libtiny.so.1.0\nln -s libtiny.so.1.0 {directory}/libtiny.so.1"
        )
        return Package(more.pop("source", "tiny"), "libtiny1", version, compile_, **more)

    def install(self, package, binary_version=None):
        """As the distribution built it."""
        with tempfile.TemporaryDirectory(dir=self.home) as work:
            tree = Path(work) / "tree"
            package.write_tree(tree)
            run("sh", "-e", "debian/compile", "debian/tmp", cwd=tree)
            write(
                tree / "debian/tmp/DEBIAN/control",
                f"Package: {package.binary}\nSource: {package.source} ({package.version})\n"
                f"Version: {binary_version or package.version}\n"
                f"Architecture: {architecture()}\nMaintainer: Tests <tests@example.invalid>\nDescription: made\n",
            )
            run("dpkg-deb", "-Znone", "--root-owner-group", "--build", tree / "debian/tmp", f"{work}/stock.deb")
            self.dpkg("--install", f"{work}/stock.deb")

    def dpkg(self, *arguments):
        quiet = ["--force-not-root", "--force-bad-path", "--force-unsafe-io", "--log=/dev/null"]
        run("dpkg", f"--admindir={self.database}", *quiet, *arguments)

    def publish(self, suite, *packages, served=True, signer="archive", one_line=False):
        """Adds an archive to apt's sources, for binary packages alone. They are tried in the order of their names."""
        archive = self.home / "archives" / suite
        records = [self.add_source(archive / "pool", package, served) for package in packages]
        dists = archive / "dists" / suite
        index = write(dists / "main/source/Sources", "\n".join(records))
        release = write(
            dists / "Release.txt",
            f"Suite: {suite}\nCodename: {suite}\nDate: {formatdate(usegmt=True)}\nComponents: main\n"
            f"Architectures: {architecture()}\nSHA256:\n{checksums(dists, [index])}",
        )
        run(*self.gpg, "--yes", "--local-user", signer, "--output", dists / "InRelease", "--clearsign", release)
        if one_line:
            entry = f"# a comment\r\n\r\ndeb [ signed-by={self.keyring} ] file:{archive} {suite} main # ours\r\n"
        else:
            entry = (
                f"Types: deb\nuris: file:{archive}\nSuites:\n {suite}\nComponents: main\nSigned-By: {self.keyring}\n"
            )
        write(self.sources / f"{suite}.{'list' if one_line else 'sources'}", entry)

    def add_source(self, pool, package, served):
        name = f"{package.source}_{package.version}"
        pool.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as work, tarfile.open(pool / f"{name}.tar.gz", "w:gz") as archive:
            package.write_tree(Path(work) / "tree")
            archive.add(Path(work) / "tree", name)
        tarball = pool / f"{name}.tar.gz"
        fields = f"Format: 1.0\nBinary: {package.binary}\nArchitecture: any\nVersion: {package.version}\n"
        md5 = f"Files:\n {hashlib.md5(tarball.read_bytes()).hexdigest()} {tarball.stat().st_size} {tarball.name}\n"
        text = f"Source: {package.source}\n{fields}Checksums-Sha256:\n{checksums(pool, [tarball])}{md5}"
        files = [write(pool / f"{name}.dsc", text), tarball]
        record = f"Package: {package.source}\n{fields}Directory: pool\nChecksums-Sha256:\n{checksums(pool, files)}"
        for file in [] if served else files:
            file.unlink()
        return record

    def app(self, *linking, name="app"):
        """A program on libtiny, with frame pointers of its own."""
        linking = linking or [f"-Wl,-rpath,{self.library.parent}"]
        run("gcc", "-O2", "-fno-omit-frame-pointer", SOURCES / "app.c", self.library, *linking, "-o", name)
        return Path(name).resolve()


@pytest.fixture
def bare_python(tmp_path_factory, monkeypatch):
    """A rebuild locks and scans the active environment, so each test has an empty one."""
    environment = tmp_path_factory.mktemp("venv")
    write(environment / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    (environment / "bin").mkdir()
    (environment / "bin/python").symlink_to("/usr/bin/python3")
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))


@pytest.fixture
def system(keys, tmp_path_factory, monkeypatch):
    return System(tmp_path_factory.mktemp("system"), keys, monkeypatch)


def rebuild(*arguments, status=0, **options):
    """The JSON report of `fpcc rebuild --system`."""
    return json.loads(
        run("fpcc", "rebuild", "--system", "--yes", "--json", *arguments, status=status, **options).stdout
    )


def only_step(*arguments, **options):
    (step,) = rebuild(*arguments, **options)["steps"]
    return step


def mapped(output, name):
    """The files with `name` in their last part, among the maps that a program printed."""
    paths = re.findall(r"^[0-9a-f]+-[0-9a-f]+ \S+ \S+ \S+ \d+ +(/.*)$", output, re.M)
    return {Path(path) for path in paths if name in Path(path).name}


def is_rebuilt(output, name):
    (path,) = mapped(output, name)
    return "/fpcc/overlay/entries/" in str(path)


def start_waiting(*argv):
    """Starts host.c, and returns once it has come to its "-"."""
    process = subprocess.Popen([str(word) for word in argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert "waiting\n" in iter(process.stdout.readline, "")
    return process
