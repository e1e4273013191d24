"""A build backend that needs nothing installed. project.json says what to compile; BUILD_* variables vary a build."""

import base64
import hashlib
import json
import os
import platform
import shlex
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path


def write_wheel(path: Path, info: str, files: dict[str, bytes]) -> None:
    algorithm = os.environ.get("BUILD_HASH", "sha256")

    def row(name: str, data: bytes) -> str:
        digest = base64.urlsafe_b64encode(hashlib.new(algorithm, data).digest()).rstrip(b"=").decode()
        return f'"{name}",{algorithm}={digest},{len(data)}\n'

    record = "".join(row(name, data) for name, data in files.items()) + f"{info}/RECORD,,\n"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in {**files, f"{info}/RECORD": record.encode()}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if data.startswith(b"\x7fELF") else 0o100644) << 16
            wheel.writestr(member, data, zipfile.ZIP_DEFLATED)


def compiled(arguments: str, settings: list[str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        include = f"-I{sysconfig.get_paths()['include']}"
        compiler, *rest = shlex.split(arguments)
        # As with setuptools, the variable takes the place of the usual flags.
        flags = [*shlex.split(os.environ.get("CFLAGS", "-O2")), *settings]
        words = [compiler, *rest, *flags] if compiler == "env" else [compiler, *flags, *rest]
        subprocess.run([*words, "-fPIC", include, "-o", output], check=True)
        return output.read_bytes()


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: object = None
) -> str:
    project = json.loads(Path("project.json").read_text())
    is_stock = "BUILD_STOCK" in os.environ
    if "BUILD_COUNTER" in os.environ:
        with open(os.environ["BUILD_COUNTER"], "a") as counter:
            print(project["name"], file=counter)
    settings = [f"-D{key}={value}" for key, value in (config_settings or {}).items()]
    files = {}
    for name, how in {**project["files"], **project["stock" if is_stock else "source"]}.items():
        if how is not None:
            name = name.replace("{suffix}", sysconfig.get_config_var("EXT_SUFFIX"))
            files[name] = how["text"].encode() if "text" in how else compiled(how["command"], settings)
    python = f"cp3{sys.version_info[1]}"
    tag = f"{python}-{python}-{'manylinux_2_17' if is_stock else 'linux'}_{platform.machine()}"
    stem = f"{project['name'].replace('-', '_')}-{project['version']}"
    info = f"{stem}.dist-info"
    files[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n{project['headers']}".encode()
    )
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: tests\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{project['name']}-tool = os:getcwd\n".encode()
    write_wheel(Path(wheel_directory, f"{stem}-{tag}.whl"), info, files)
    return f"{stem}-{tag}.whl"


if "BUILD_WITNESS" in os.environ:
    Path(os.environ["BUILD_WITNESS"]).touch()
if __name__ == "__main__":
    build_wheel(sys.argv[1])
