import pytest
from typer.testing import CliRunner

from spendbook.cli import app
from tests.support.servers import ADMIN_KEY

_SETTINGS = ("URL", "KEY", "DATA", "DATABASE", "ADMIN_KEY", "HOST", "PORT")


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, with only the given settings."""
    monkeypatch.chdir(tmp_path)
    for name in _SETTINGS:
        monkeypatch.delenv(f"SPENDBOOK_{name}", raising=False)

    def run(*arguments, input=None, **settings):
        env = {f"SPENDBOOK_{name.upper()}": str(value) for name, value in settings.items()}
        return CliRunner().invoke(app, [*map(str, arguments)], input, env, catch_exceptions=False)

    return run


@pytest.fixture
def cli(run, server, org):
    """Runs a command against the shared server, as the admin of an org of this test's own."""
    made = run("keys", "create", "--role", "admin", "--org", org, data=server.settings["data"])
    key = made.stdout.strip()
    assert key not in ("", ADMIN_KEY), made.stderr
    return lambda *arguments, input=None: run(*arguments, input=input, url=server.url, key=key)
