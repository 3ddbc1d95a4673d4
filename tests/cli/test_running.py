import re
import socket
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from tests.support.servers import ADMIN_KEY, environment, spendbook

_LIST_IMPORTS = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from spendbook.cli import main
main()
"""


@pytest.mark.parametrize(
    ("command", "also_absent"),
    [("--help", {"pydantic", "httpx"}), ("report", set()), ("emit", set())],
)
def test_commands_import_only_what_they_need(server, command, also_absent):
    done = subprocess.run(
        [sys.executable, "-c", _LIST_IMPORTS, command],
        env=environment(url=server.url, admin_key=ADMIN_KEY),
        input="",
        capture_output=True,
        text=True,
        check=True,
    )
    imported = set(done.stderr.split())
    assert "spendbook.cli" in imported
    assert not imported & {"spendbook.server", "sqlalchemy", "a2a", "starlette", *also_absent}


def test_the_commands_that_serve_suggests_work_as_printed(tmp_path):
    script = Path(sys.executable).with_name("spendbook")
    place = {"cwd": tmp_path, "env": environment() | {"PATH": ""}, "text": True}
    command = [script, "serve", "--port", "0", "--data", "my data"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **place) as serving:
        try:
            outputs = []
            for line in serving.stdout:
                if line.startswith(f"  {script}"):
                    quietly = line.replace(" --open", "")
                    outputs.append(subprocess.check_output(quietly, shell=True, **place))
                if len(outputs) == 4:
                    break
        finally:
            serving.terminate()
    assert "spent $1.25, held $0.00, left $3.75" in outputs[2]
    assert "/console/sign-in#" in outputs[3]


def test_a_busy_port_or_a_bad_setting_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("serve", port=port)
    assert done.exit_code == 1
    assert done.stderr == f"error: port {port} is in use; choose one with --port\n"
    done = run("serve", "--task-retention-days", "0", port=0)
    assert done.stderr.startswith("error: --task-retention-days or SPENDBOOK_TASK_RETENTION_DAYS: ")


def test_the_demos_fleet_stops_at_its_cap_and_touches_no_real_ledger(tmp_path):
    done = spendbook("demo", cwd=tmp_path, data=tmp_path / "real", database="not a URL")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("DENIED") == 3
    spent = sum(map(Decimal, re.findall(r", spent \$(\S+)", done.stdout)))
    assert 4 < spent <= 5
    assert re.search(rf"Total +\${spent}", done.stdout)
    assert "The reservation is held. The writer finishes for $1.20." in done.stdout
    assert "Verified" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_letters_that_the_locale_lacks_are_shown_as_escapes(server, org, monkeypatch):
    server.admin.set_policy(name="café", org_id=org, max_cost_usd_per_period=1)
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = server.cli("budget", "--org", org)
    assert (done.returncode, done.stderr) == (0, "")
    assert r"caf\xe9" in done.stdout
