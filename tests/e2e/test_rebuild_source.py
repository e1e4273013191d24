"""Nothing of a source runs until it is shown to be the installed project's, as pip, uv or Poetry got it."""

import base64
import contextlib
import functools
import hashlib
import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from harness import conda_python, need, run, write
from rebuilding import (
    MODULE,
    PYPROJECT,
    answer,
    builds,
    is_framed,
    native,
    only_step,
    own_index,  # noqa: F401
    pip_venv,
    publish,
    rebuild,
    site,
    snapshot,
    uv_venv,
)

OURS = "Summary: Our own geometry\n"
SECOND = {MODULE: native("-DANSWER=2")}
WITNESS = Path("ran")


def stranger(version="1.0", **options):
    """An unrelated project of the same name, on the default index."""
    publish("small", version, folder=f"strange/small-{version}", stock=SECOND, source=SECOND, **options)


def watched(*arguments, **options):
    return only_step(*arguments, env={"BUILD_WITNESS": WITNESS.absolute(), **options.pop("env", {})}, **options)


def assert_ours_is_rebuilt(venv=".venv"):
    assert answer(venv=venv) == 1 and is_framed(site(Path(venv)), "small") and builds() == ["small"]


@contextlib.contextmanager
def served(folder, login=None):
    """A flat index, and under its project's name a simple one."""
    files = sorted(Path(folder).glob("small-*"))
    links = (f'<a href="../{f.name}#sha256={hashlib.sha256(f.read_bytes()).hexdigest()}">{f.name}</a>' for f in files)
    write(Path(folder, "small/index.html"), "\n".join(links))

    class Handler(http.server.SimpleHTTPRequestHandler):
        def send_head(self):
            if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
                return self.send_error(401)
            return super().send_head()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=Path(folder).absolute())
    ) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("installed_from", ["wheel", "source"])
@pytest.mark.parametrize("has_wheel", [True, False])
def test_a_namesake_is_never_run_and_source_gives_the_way_on(installed_from, has_wheel):
    publish("small", index="private", headers=OURS, with_wheel=installed_from == "wheel")
    before = snapshot(venv := uv_venv("--find-links", "private", "small"))
    stranger(with_wheel=has_wheel)
    step = watched("--accept", "small", status=1)
    assert (step["status"], step["cause"], WITNESS.exists(), snapshot(venv)) == (
        "held",
        "unproven-source",
        False,
        before,
    )
    rebuild("--source", "Small=private/small-1.0.tar.gz")
    assert_ours_is_rebuilt()


def test_what_pip_built_from_an_indexs_source_needs_no_option():
    publish("small", headers=OURS, with_wheel=False)
    pip_venv("small")
    stranger("1.0+other", with_wheel=False)
    rebuild()
    assert_ours_is_rebuilt()


def test_a_source_whose_files_are_not_the_installed_ones_is_not_run():
    publish("small", extra={"src/small/__init__.py": "from ._native import *\r\n", "tests/small/__init__.py": "other"})
    uv_venv("small")
    assert only_step("--plan")["status"] == "planned"
    publish("small", with_wheel=False, extra={"src/small/__init__.py": "print('changed')\n"})
    step = watched(status=1)
    assert (step["cause"], WITNESS.exists()) == ("other-source", False) and "small/__init__.py" in step["differences"][
        0
    ]


def test_a_given_source_is_still_compared():
    publish("small")
    publish("small", "0.9", with_wheel=False, index="older")
    publish("other", with_wheel=False)
    uv_venv("small")
    assert "version 0.9" in watched("--source", "small=older/small-0.9.tar.gz", status=1)["differences"][0]
    assert "source of other" in watched("--accept", "small", "--source", "small=sources/other-1.0", status=1)["reason"]
    assert not WITNESS.exists()
    with served("index") as url:
        rebuild("--source", f"small={url}/small-1.0.tar.gz")
    assert_ours_is_rebuilt()


def test_a_damaged_source_is_named_before_any_build():
    publish("small")
    uv_venv("small")
    archive = Path("index/small-1.0.tar.gz")
    archive.write_bytes(archive.read_bytes()[:-300])
    step = watched(status=1)
    assert "small-1.0.tar.gz: damaged" in step["reason"] and not WITNESS.exists()


def test_an_archive_that_has_changed_since_pip_installed_it_is_not_run():
    publish("small", with_wheel=False)
    pip_venv("index/small-1.0.tar.gz")
    stranger(with_wheel=False)
    step = watched("--accept", "small", status=1)
    assert "hash" in step["reason"] and not WITNESS.exists()


def test_pips_install_section_gives_the_place_and_the_settings(monkeypatch):
    publish("small", index="private", with_wheel=False)
    stranger()
    monkeypatch.delenv("PIP_FIND_LINKS")
    settings = f"[global]\nfind-links = {Path.cwd()}/index\n"
    settings += f"[install]\nfind-links = {Path.cwd()}/private\nconfig-settings = ANSWER=3\n"
    monkeypatch.setenv("PIP_CONFIG_FILE", str(write("pip.conf", settings).absolute()))
    pip_venv("small")
    assert answer() == 3
    assert only_step()["status"] == "installed" and answer() == 3


def test_an_index_that_refuses_is_not_one_without_a_source():
    publish("small")
    pip_venv("small")
    with served("index", login="me:secret") as url:
        variables = {"PIP_NO_INDEX": None, "PIP_FIND_LINKS": None, "PIP_INDEX_URL": url.replace("//", "//me:wrong@")}
        report = rebuild(env=variables, status=1)
        assert report["steps"][0]["cause"] == "refused" and "401" in report["steps"][0]["reason"]
        assert "wrong" not in str(report)
        rebuild(env={**variables, "PIP_INDEX_URL": url.replace("//", "//me:secret@")})
    assert_ours_is_rebuilt()


def uv_project(*lines, env=None):
    Path(os.environ["XDG_CONFIG_HOME"], "uv/uv.toml").unlink()
    public = f'[[tool.uv.index]]\nname = "public"\nurl = "{Path.cwd()}/index"\nformat = "flat"\ndefault = true\n'
    start = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.15"\ndependencies = ["small"]\n'
    write("app/pyproject.toml", "\n".join([start, *lines, public]))
    run("uv", "sync", "--python", conda_python("3.15"), cwd="app", env=env)
    builds()


def private_index(url, *more):
    return (
        '[tool.uv.sources]\nsmall = { index = "ours" }',
        f'[[tool.uv.index]]\nname = "ours"\nurl = "{url}"\nexplicit = true',
        *more,
    )


def test_a_uv_projects_flat_index_with_credentials_and_an_environment_elsewhere():
    publish("small", index="private")
    stranger()
    variables = {
        "UV_PROJECT_ENVIRONMENT": Path("elsewhere").absolute(),
        "UV_INDEX_OURS_USERNAME": "me",
        "UV_INDEX_OURS_PASSWORD": "secret",
    }
    with served("private", login="me:secret") as url:
        shutil.rmtree("private/small")
        uv_project(*private_index(url, 'format = "flat"'), env=variables)
        rebuild("--python", "../elsewhere", cwd="app", env=variables)
    assert_ours_is_rebuilt("elsewhere")


def test_a_source_without_the_hash_of_the_lock_file_is_not_run():
    publish("small", index="private")
    with served("private") as url:
        uv_project(*private_index(url))
        stranger(with_wheel=False, index="private")
        page = Path("private/small/index.html")
        page.write_text(page.read_text().replace("#sha256", "#none"))
        step = watched("--python", "app/.venv", "--accept", "small", status=1)
    assert step["cause"] == "other-source" and "uv.lock" in step["reason"] and not WITNESS.exists()


def test_a_uv_projects_settings_count_from_any_directory():
    publish("small", with_wheel=False)
    uv_project('[tool.uv]\nconfig-settings = { ANSWER = "3" }')
    assert only_step("--python", "app/.venv")["status"] == "installed" and answer(venv="app/.venv") == 3


def test_a_poetry_projects_own_source():
    need("poetry")
    publish("small", index="private")
    stranger()
    venv = uv_venv(path="app/.venv")
    variables = {
        "POETRY_KEYRING_ENABLED": "false",
        "POETRY_HTTP_BASIC_OURS_USERNAME": "me",
        "POETRY_HTTP_BASIC_OURS_PASSWORD": "secret",
    }
    with served("private", login="me:secret") as url:
        write(
            "app/pyproject.toml",
            '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "~3.15"\nsmall = "1.0"\n'
            f'[[tool.poetry.source]]\nname = "ours"\nurl = "{url}"\n',
        )
        run("poetry", "install", cwd="app", env={**variables, "VIRTUAL_ENV": venv})
        rebuild("--python", venv, env=variables)
    assert_ours_is_rebuilt(venv)


@pytest.mark.parametrize(
    ("select", "expected"), [('"*-win* cp315-manylinux*"', 6), ('["*linux*", "pp*"]', 6), ('"*musl*"', 8)]
)
def test_the_makers_overrides_count_where_they_select_this_python(select, expected):
    settings = f"""[tool.cibuildwheel]
config-settings = "ANSWER=8"
[[tool.cibuildwheel.overrides]]
select = {select}
config-settings.ANSWER = "6"
[[tool.cibuildwheel.overrides]]
select = "*-macosx*"
config-settings.ANSWER = "5"
"""
    publish("small", extra={"pyproject.toml": PYPROJECT + settings})
    uv_venv("small")
    rebuild()
    assert answer() == expected


def test_a_released_wheel_is_built_with_its_makers_settings_and_then_a_recipes():
    releases = (
        '[tool.cibuildwheel]\nconfig-settings = "ANSWER=8"\n[tool.cibuildwheel.linux.config-settings]\nANSWER = "4"\n'
    )
    publish("small", extra={"pyproject.toml": PYPROJECT + releases})
    uv_venv("small")
    rebuild()
    assert answer() == 4
    rebuild("--undo")
    write("fpcc.ini", "[Recipe Small]\r\nVariable = CFLAGS=-O2 -DFEATURE\r\n")
    rebuild()
    run(".venv/bin/python", "-c", "from small import feature")


def test_a_source_whose_package_lies_under_another_name_is_known_by_its_files():
    modules = {f"m{number}.py": f"number = {number}\n" for number in range(4)}
    installed = {f"small/{name}": {"text": contents} for name, contents in modules.items()}
    publish("small", with_wheel=False, source=installed, extra={f"lib/{name}": code for name, code in modules.items()})
    uv_venv("small")
    assert only_step()["status"] == "installed"
