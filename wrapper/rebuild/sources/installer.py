"""Asks the user's installer for a source, and runs nothing of what it gets. installer.c starts it in the environment.

installer.py locate FOLDER     reads FOLDER/request.json, downloads into FOLDER and writes FOLDER/answer.json
installer.py pip ARGUMENTS     runs pip with the settings that `pip install` has, even in an environment without it
"""

from __future__ import annotations

import base64
import contextlib
import csv
import errno
import glob
import hashlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterator  # noqa: UP035
from urllib.parse import urlsplit

# Those of pip's [install] section that decide where things come from and how they are built.
SHARED_SETTINGS = re.compile(
    r"install\.(.*index.*|find-links|trusted-host|.*cert|proxy|keyring-provider|config-settings|.*constraint|pre"
    r"|no-build-isolation)"
)
BUILD_SETTINGS = re.compile(r"config.settings|extra.build|build.isolation|build.constraint", re.I)
DOWNLOAD_LIMIT = 8 << 30


class Obstacle(Exception):
    """Its arguments are a word of package/source.c and a phrase."""


@dataclass
class Place:
    url: str
    is_index: bool
    may_be_flat: bool = False
    lock: Path | None = None
    hashes: set[str] = field(default_factory=set)  # of all files that the lock has for this version


def find_pip() -> None:
    """The environment's, else its base's, else the wheel that ensurepip would install."""
    from importlib.machinery import PathFinder
    from importlib.util import find_spec, module_from_spec

    stdlib = glob.escape(sysconfig.get_path("stdlib"))
    patterns = (
        f"{stdlib}/site-packages",
        f"{stdlib}/ensurepip/_bundled/pip-*.whl",
        "/usr/share/python-wheels/pip-*.whl",
    )
    spec = find_spec("pip") or PathFinder.find_spec("pip", [path for each in patterns for path in glob.glob(each)])
    if not spec or not spec.loader:
        raise Obstacle("prerequisites", f"{sys.executable} has neither pip nor ensurepip, one of which fetches sources")
    sys.modules["pip"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["pip"])


def pip_settings() -> dict[str, str]:
    from pip._internal.configuration import Configuration

    configuration = Configuration(isolated=False)
    configuration.load()
    settings: dict[str, str] = {}
    for key, value in configuration.items():  # by file, since pip 25.2
        settings.update(value if isinstance(value, dict) else {key: value})
    return settings


def run_pip(arguments: list[str]) -> int:
    find_pip()
    for key, value in pip_settings().items():
        if shared := SHARED_SETTINGS.fullmatch(key):
            os.environ.setdefault("PIP_" + shared[1].upper().replace("-", "_"), value)
    from pip._internal.cli.main import main

    # pip lays out each line of a build's output, which takes minutes where a compiler warns at length.
    output = logging.getLogger("pip.subprocessor")
    output.propagate = False
    output.addHandler(logging.StreamHandler())
    return int(main(arguments))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        import tomllib
    except ImportError:
        from pip._vendor import tomli as tomllib  # type: ignore[no-redef]
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    except ValueError as error:
        raise Obstacle("error", f"{path}: {error}") from error


def plain(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", url)


def name_key(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Locator:
    def __init__(self, request: dict[str, Any], folder: Path) -> None:
        self.request, self.folder = request, folder
        self.name = request.get("name", "")
        self.project = self.find_project()
        self.troubles: list[str] = []

    def find_project(self) -> Path | None:
        """The directory whose lock file made this environment."""
        prefix = Path(sys.prefix)
        here = [Path.cwd(), *Path.cwd().parents]
        if self.request.get("uv"):
            moved = os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv")
            named = [Path(os.environ[name]).absolute() for name in ("UV_PROJECT",) if name in os.environ]
            candidates = [*named, *here, prefix.parent, prefix.resolve().parent]
            tied = [
                each
                for each in candidates
                if prefix.resolve() in ((each / moved).resolve(), (each / ".venv").resolve())
            ]
            return next((each for each in tied if (each / "pyproject.toml").is_file()), None)
        if self.request.get("installer", "").lower().startswith("poetry"):
            return next((each for each in [prefix.parent, *here] if (each / "poetry.lock").is_file()), None)
        return None

    def uv_settings(self) -> list[dict[str, Any]]:
        start = self.project or Path.cwd()
        user = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "uv/uv.toml")
        files = [Path(os.environ.get("UV_CONFIG_FILE") or start / "uv.toml"), user, Path("/etc/uv/uv.toml")]
        return [read_toml(start / "pyproject.toml").get("tool", {}).get("uv", {}), *map(read_toml, files)]

    def build_settings(self) -> str:
        """Part of the key of a kept build."""
        tables: list[dict[str, Any]] = self.uv_settings() if self.request.get("uv") else [pip_settings()]
        tables += [table.get("pip", {}) for table in tables] + [dict(os.environ)]
        return repr(sorted(f"{k}={v}" for table in tables for k, v in table.items() if BUILD_SETTINGS.search(k)))

    def is_our_version(self, version: object) -> bool:
        from pip._vendor.packaging.version import parse

        try:
            return bool(parse(str(version)) == parse(self.request["version"]))
        except ValueError:
            return str(version) == str(self.request["version"])

    def locked_place(self, lock: Path) -> Place | None:
        document = read_toml(lock)
        for entry in document.get("package", []) + document.get("packages", []):
            if name_key(entry.get("name", "")) != name_key(self.name) or not self.is_our_version(entry.get("version")):
                continue
            files = [entry.get("sdist", {}), *entry.get("wheels", []), *entry.get("files", [])]
            hashes = {file["hash"] for file in files if "hash" in file}
            hashes |= {f"{kind}:{digest}" for file in files for kind, digest in file.get("hashes", {}).items()}
            source = entry.get("source", {})
            url = source.get("registry") or source.get("url") or entry.get("index", "")
            if lock.name == "poetry.lock" and url:
                self.use_credentials(url, "POETRY_HTTP_BASIC", source.get("reference", ""))
            return Place(url if "://" in url or not url else str(lock.parent / url), True, True, lock, hashes)
        return None

    def uv_places(self) -> list[Place]:
        command = ["uv", "pip", "compile", "-", "--no-header", "--emit-index-url", "--emit-find-links"]
        command += ["--python", sys.executable, *(["--project", str(self.project)] if self.project else [])]
        done = subprocess.run(command, input="", capture_output=True, text=True, check=False)
        if done.returncode:
            raise Obstacle("error", f"uv does not say which indexes it uses: {' '.join(done.stderr.split())}")
        options = [line.split(" ", 1) for line in done.stdout.splitlines() if line.startswith("--") and " " in line]
        named = [index for table in self.uv_settings() for index in table.get("index", [])]
        for given in f"{os.environ.get('UV_INDEX', '')} {os.environ.get('UV_DEFAULT_INDEX', '')}".split():
            if found := re.fullmatch(r"([\w.-]+)=(.*)", given):
                named.append({"name": found[1], "url": found[2]})
        for index in named:
            self.use_credentials(index.get("url", ""), "UV_INDEX", index.get("name", ""))
        # uv tries the default index last.
        options.sort(key=lambda option: option[0] == "--index-url")
        return [Place(url, option != "--find-links", True) for option, url in options]

    def use_credentials(self, url: str, family: str = "", name: str = "") -> None:
        parts = urlsplit(url)
        stem = f"{family}_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
        home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        stored = (
            read_toml(Path(os.environ.get("POETRY_CONFIG_DIR") or Path(home, "pypoetry"), "auth.toml"))
            if "POETRY" in family
            else {}
        )
        known = stored.get("http-basic", {}).get(name, {})
        user = os.environ.get(f"{stem}_USERNAME") or known.get("username")
        password = os.environ.get(f"{stem}_PASSWORD") or known.get("password")
        if user or password:
            self.session.auth.passwords[parts.netloc.rpartition("@")[2]] = (user or "", password or "")
        if parts.username:
            self.session.auth.index_urls.append(url)

    def places(self) -> list[Place]:
        """A project's lock file is the last word. Another one nearby only adds a place to look."""
        if self.request["uv"]:
            usual = self.uv_places()
        else:
            indexes = [] if self.options.no_index else [self.options.index_url, *self.options.extra_index_urls]
            usual = [Place(url, False) for url in self.options.find_links] + [Place(url, True) for url in indexes]
        for place in usual:
            self.use_credentials(place.url)
        own = self.project and self.locked_place(self.project / ("uv.lock" if self.request["uv"] else "poetry.lock"))
        if own and own.url:
            return [own]
        if own:
            return [Place(each.url, each.is_index, each.may_be_flat, own.lock, own.hashes) for each in usual]
        nearby = [Path.cwd() / name for name in ("pylock.toml", "uv.lock", "poetry.lock")]
        return [place for place in map(self.locked_place, nearby) if place and place.url] + usual

    def open_session(self) -> None:
        from pip._internal.commands import create_command

        command: Any = create_command("install")
        self.command = command
        self.options = self.command.parse_args(["--no-input"])[0]
        self.session = self.command._build_session(self.options)
        self.session.auth.index_urls = list(self.session.auth.index_urls or [])
        locator = self

        class Listener(logging.Handler):
            def emit(self, record: logging.LogRecord) -> None:
                text = record.getMessage()
                if text.startswith("Could not fetch URL") and not re.search(r"\b404\b|FileNotFound", text):
                    locator.troubles.append(plain(text).replace(" - skipping", ""))

        collector = logging.getLogger("pip._internal.index.collector")
        collector.setLevel(logging.DEBUG)
        collector.addHandler(Listener())

    def links_at(self, place: Place) -> list[Any]:
        """The files of this version that this Python can use."""
        from pip._internal.models.format_control import FormatControl

        options = self.options
        options.format_control, options.extra_index_urls = FormatControl(), []
        options.no_index, options.index_url = not place.is_index, place.url
        options.find_links = [] if place.is_index else [place.url]
        finder = self.command._build_package_finder(options, self.session, ignore_requires_python=True)
        found = finder.find_all_candidates(self.name)
        if not found and place.is_index and place.may_be_flat and not re.search(r"/\+?simple/?$", place.url):
            return self.links_at(Place(place.url, False))
        return [candidate.link for candidate in found if self.is_our_version(candidate.version)]

    def download(self, url: str, hashes: set[str], whose: str) -> Path:
        """The file must have one of the hashes, if there are any."""
        from pip._internal.exceptions import PipError
        from pip._internal.models.link import Link

        link = Link(url)
        path = self.folder / str(len(os.listdir(self.folder))) / os.path.basename(link.filename)
        path.parent.mkdir()
        if link.is_file:
            shutil.copyfile(link.file_path, path)
        else:
            try:
                response = self.session.get(
                    link.url_without_fragment, headers={"Accept-Encoding": "identity"}, stream=True
                )
            except (OSError, PipError) as error:
                raise Obstacle("unreachable", f"{plain(link.url_without_fragment)} cannot be reached") from error
            if not response.ok:
                raise self.failure(f"{plain(link.url_without_fragment)} answers {response.status_code}")
            with path.open("wb") as file:
                for block in response.raw.stream(1 << 16, decode_content=False):
                    if file.write(block) and file.tell() > DOWNLOAD_LIMIT:
                        raise Obstacle("error", f"{link.filename} is larger than {DOWNLOAD_LIMIT >> 30} GiB")
        data = path.read_bytes()
        own = {f"{link.hash_name}:{link.hash}"} if link.hash else set()
        for wanted, keeper in ((own, "its address"), (hashes, whose)):
            actual = {f"{kind}:{hashlib.new(kind, data).hexdigest()}" for kind in {h.split(":")[0] for h in wanted}}
            if wanted and not actual & {each.lower() for each in wanted}:
                raise Obstacle("other-source", f"{link.filename} does not have the hash that {keeper} records")
        return path

    @staticmethod
    def failure(text: str) -> Obstacle:
        if re.search(r"\b40[137]\b(?![./])", text):
            return Obstacle("refused", f"access was refused, so it needs credentials: {text}")
        return Obstacle("no-source" if re.search(r" 404$", text) else "unreachable", text)

    def is_installed(self, wheel: Path) -> bool:
        """Whether it has exactly the files that the installed RECORD has."""
        recorded = {path: digest.rstrip("=") for path, digest in self.request["record"]}
        with zipfile.ZipFile(wheel) as archive:
            [record] = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", name)]
            names = [row[0] for row in csv.reader(archive.read(record).decode().splitlines()) if row]
            for name in names:
                path = re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name)
                path = "METADATA" if re.fullmatch(r"[^/]+\.dist-info/METADATA", path) else path
                if re.match(r"[^/]+\.(data|dist-info)/", path) or path.endswith((".pyc", "/")):
                    continue
                kind, _, digest = recorded.pop(path, "?=?").partition("=")
                if digest and (kind == "?" or digest != encoded(kind, archive.read(name))):
                    return False
        # An installer adds scripts, and Poetry or a later tool may add more; machine code comes from the wheel.
        return not any(
            ".so" in path or path.endswith(".py") for path in recorded if not path.startswith(("../", "bin/"))
        )

    def installed_wheel_among(self, links: list[Any]) -> tuple[Path | None, bool]:
        """It, and whether there is any wheel with its tags."""
        from pip._vendor.packaging.tags import parse_tag

        text = Path(self.request["info"], "WHEEL").read_text()
        tags = {tag for line in re.findall(r"^Tag: *(\S+)", text, re.M) for tag in parse_tag(line)}
        wheels = [link for link in links if link.is_wheel]
        alike = [link for link in wheels if parse_tag("-".join(link.filename[:-4].split("-")[-3:])) & tags]
        # A wheel's name and its WHEEL file do not always agree.
        for link in alike or ([] if self.request["built_locally"] else wheels):
            try:
                if self.is_installed(wheel := self.download(link.url, set(), "")):
                    return wheel, True
            except (zipfile.BadZipFile, KeyError, ValueError):
                continue
        return None, bool(alike)

    def sources_from_indexes(self) -> Iterator[dict[str, Any]]:
        """The one beside the installed wheel; else all from which an installer may have built that wheel."""
        others, has_any = [], False
        for place in self.places():
            links = self.links_at(place)
            sources = sorted((link for link in links if not link.is_wheel), key=lambda link: link.ext != ".tar.gz")
            if not sources:
                continue
            has_any = True
            wheel, has_alike = self.installed_wheel_among(links)
            if wheel:
                yield {**self.fetch(sources[0], place), "wheel": str(wheel)}
                return
            if self.request["built_locally"] and not has_alike:
                others.append((sources[0], place))
        yield from ({**self.fetch(*other), "needs_evidence": True} for other in others)
        if others:
            return
        label = f"{self.name} {self.request['version']}"
        if self.troubles:
            raise self.failure(self.troubles[0])
        if has_any:
            doubt = f"the index that has a source of {label} does not serve the installed wheel"
            raise Obstacle("unproven-source", f"{doubt}, so it may be another project")
        raise Obstacle("no-source", f"no source: your indexes offer none for {label}")

    def sdist_by_hash(self, filename: str, hashes: set[str]) -> Path:
        parts = re.fullmatch(r"(.+)-(\d.*?)\.(tar\.\w+|zip)", filename)
        if parts:
            self.name, self.request["version"], self.request["uv"] = parts[1], parts[2], False
            for link in (link for place in self.places() for link in self.links_at(place) if not link.is_wheel):
                with contextlib.suppress(Obstacle):
                    return self.download(link.url, hashes, "")
        raise Obstacle("no-source", f"your indexes have no {filename} with that hash")

    def fetch(self, link: Any, place: Place) -> dict[str, Any]:
        is_poetrys = place.lock and place.lock.name == "poetry.lock" and place.is_index
        path = self.download(link.url, place.hashes, str(place.lock))
        return {"path": str(path), "index": plain(place.url) if is_poetrys else None}

    def source_from_address(self, url: str, hashes: set[str], whose: str) -> dict[str, Any]:
        from pip._internal.models.link import Link
        from pip._internal.operations.prepare import unpack_vcs_link

        link = Link(url)
        if not link.is_vcs:
            return {**described(self.download(url, hashes, whose)), "subdirectory": link.subdirectory_fragment}
        unpack_vcs_link(link, str(self.folder / "checkout"), verbosity=0)
        return {"path": str(self.folder / "checkout"), "subdirectory": link.subdirectory_fragment}

    def sources(self) -> list[dict[str, Any]]:
        url = self.request.get("url")
        if url == "":
            return []
        self.open_session()
        hashes, whose = set(self.request.get("hashes", [])), self.request.get("whose", "its recipe")
        if "sdist" in self.request:
            return [described(self.sdist_by_hash(self.request["sdist"], hashes))]
        if not url:
            return list(self.sources_from_indexes())
        if self.request.get("is_origin"):
            archive = json.loads(Path(self.request["info"], "direct_url.json").read_bytes()).get("archive_info", {})
            hashes = {f"{kind}:{digest}" for kind, digest in archive.get("hashes", {}).items()}
            hashes, whose = (
                hashes | ({archive["hash"].replace("=", ":")} if "hash" in archive else set()),
                "the installer",
            )
        return [self.source_from_address(url if "://" in url else Path(url).as_uri(), hashes, whose)]


def described(path: Path) -> dict[str, str]:
    data = path.read_bytes()
    digests = {kind: hashlib.new(kind, data, usedforsecurity=False).hexdigest() for kind in ("sha256", "sha1", "md5")}
    return {"path": str(path), "url": path.as_uri(), **digests}


def encoded(kind: str, data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.new(kind, data).digest()).decode().rstrip("=")


def locate(folder: Path) -> dict[str, Any]:
    request = json.loads((folder / "request.json").read_bytes())
    try:
        if request.get("url") != "" or not request["uv"] or sys.version_info < (3, 11):  # noqa: UP036
            find_pip()
        locator = Locator(request, folder)
        project = str(locator.project) if locator.project else None
        return {"sources": locator.sources(), "project": project, "settings": locator.build_settings()}
    except Obstacle as obstacle:
        return dict(zip(("cause", "reason"), obstacle.args))  # noqa: B905
    except OSError as error:
        return {"cause": "no-space" if error.errno == errno.ENOSPC else "unreachable", "reason": plain(str(error))}


if sys.argv[1] == "pip":
    sys.exit(run_pip(sys.argv[2:]))
Path(sys.argv[2], "answer.json").write_text(json.dumps(locate(Path(sys.argv[2]))))
