"""examples/demo.sh and examples/ci, run as a user or a CI job would."""

import os
import re
import shutil
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import BUILD, ROOT, conda_python, need, run

CI = ROOT / "examples" / "ci"
WORKFLOW = CI / "github-workflow.yml"


def test_demo_on_a_python_without_frame_pointers(tmp_path):
    done = run(ROOT / "examples/demo.sh", "demo", env={"PYTHON": "/usr/bin/python3"})
    before, after = done.stdout.split("== After")
    assert "place_queens" in before
    assert "$ CC=fpcc after/bin/pip install" in after
    assert done.stdout.count("2680 ways to place 11 queens") == 2
    assert "random_median" in (tmp_path / "demo/after.svg").read_text()


def test_the_demo_stops_at_a_result_that_it_did_not_claim():
    script = f"source {ROOT}/examples/common.sh; expect_status 1 false; expect_status 0 false; echo went on"
    done = run("bash", "-ec", script, status=1)
    assert "expected status 0, got 1" in done.stderr
    assert "went on" not in done.stdout


def test_the_workflow_is_clean():
    need("actionlint")
    run("actionlint", WORKFLOW)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project laid out as the workflow expects, with this build where it installs fpcc."""
    need("g++", "ninja", "patchelf")
    shutil.copytree(ROOT / "examples/demo", tmp_path, dirs_exist_ok=True)
    Path("tools").mkdir()
    Path("tools/fpcc").symlink_to(ROOT)
    Path(".fpcc").symlink_to(BUILD)
    monkeypatch.setenv("PYTHON", str(conda_python("3.15")))
    return tmp_path


def test_the_workflows_steps(project):
    steps = re.findall(r"run: (\S+/wheel\.sh .*)", WORKFLOW.read_text())
    assert [step.split()[1] for step in steps] == ["build", "check", "sample"]
    for step in steps:
        run("bash", "-c", step)
    for name in ("check.xml", "sample.xml"):
        report = ElementTree.parse(project / "fpcc-reports" / name)
        assert report.findall(".//testcase") and not report.findall(".//failure")
    assert "place_queens" in (project / "fpcc-reports/flamegraph.svg").read_text()


def test_the_gates_fail_when_fpcc_added_nothing(project):
    run(CI / "wheel.sh", "build", env={"FPCC_SKIP": "*/queens.c"}, status=None)
    assert "place_queens" in run(CI / "wheel.sh", "check", status=1).stdout
    run(CI / "wheel.sh", "sample", "-c", "import fpdemo; fpdemo.work(0.5)", status=1)
    assert (project / "fpcc-reports/flamegraph.svg").stat().st_size


def test_cibuildwheels_settings(project):
    """There is no container here: cibuildwheel reads the file, and its variables go to the same kind of build."""
    need("uv")
    settings = CI / "cibuildwheel.toml"
    listing = ("cibuildwheel", "--config-file", settings, "--print-build-identifiers")
    assert "cp315-manylinux" in run("uv", "tool", "run", "--python", os.environ["PYTHON"], *listing).stdout

    variables = tomllib.loads(settings.read_text())["tool"]["cibuildwheel"]["linux"]["environment"]
    env = {name: value.replace("/project", str(project)) for name, value in variables.items()}
    run("uv", "build", "--wheel", "--python", os.environ["PYTHON"], "--out-dir", "wheelhouse", env=env)
    run(CI / "wheel.sh", "check")
