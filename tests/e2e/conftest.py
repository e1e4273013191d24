import os
import signal

import pytest
from harness import BUILD, REAL_HOME, ROOT, TOOLS

COMPILER_VARIABLES = ("CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "LDFLAGS", "RUSTFLAGS", "RUSTC_WRAPPER")
SANITIZER_STATUS = 99


@pytest.fixture(autouse=True, scope="session")
def built_fpcc_on_path(tmp_path_factory):
    """Puts this build first on PATH, and keeps the user's own settings out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name in COMPILER_VARIABLES or (name.startswith("FPCC_") and not name.startswith("FPCC_TEST_")):
                patch.delenv(name)
        patch.setenv("PATH", f"{BUILD / 'bin'}:{TOOLS / 'bin'}:{os.environ['PATH']}")
        patch.setenv("FPCC_SYSTEM_CONFIG", "/nonexistent")
        patch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
        # A URL, since both split these at spaces. pip refuses the second in a build without isolation.
        for name in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT", "UV_CONSTRAINT", "UV_BUILD_CONSTRAINT"):
            patch.setenv(name, (ROOT / "tests/constraints.txt").as_uri())
        # Otherwise each isolated build spends seconds on bytecode that it never reads.
        patch.setenv("PIP_COMPILE", "0")
        # A sanitizer's default status is 1, which a test would take for findings.
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
            patch.setenv(name, f"exitcode={SANITIZER_STATUS}")
        use_private_directories(patch, tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True, scope="session")
def children_ignore_no_signal():
    """Under nohup or `&` these are ignored, which children would inherit. A handler does the same for pytest alone."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def use_private_directories(patch, home):
    for name in ("CONFIG", "CACHE", "DATA", "STATE"):
        patch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
    patch.setenv("CCACHE_DIR", str(home / "ccache"))


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, tmp_path_factory, monkeypatch):
    """Each test starts in an empty directory, with empty caches."""
    monkeypatch.chdir(tmp_path)
    use_private_directories(monkeypatch, tmp_path_factory.mktemp("home"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skipped test is a failure in CI: {report.longrepr}"
    return report
