import os

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from rulegen.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command in an empty folder: cli("learn", "a.csv", status=0).stdout."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            main, [str(a) for a in arguments], input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every engine, so there a skip is a failure."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("RULEGEN_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but every engine must be installed: {report.longrepr}"
    return report
