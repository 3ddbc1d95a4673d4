"""The servers that are measured, each a fresh process on a fresh database."""

import socket
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager

from benchmarks.load import Target
from tests.support.postgres import free_port
from tests.support.servers import Server, eventually

_ROOMY = "100000000"


@contextmanager
def spendbook(database=""):
    """With an agent's key, under policies for the org, each agent and each task."""
    with tempfile.TemporaryDirectory() as data, closing(Server(data, database=database)) as server:
        admin = server.start().admin
        admin.set_policy(org_id="acme", name="org", max_cost_usd_per_period=_ROOMY)
        admin.set_policy(org_id="acme", name="agent", agent_id="*", max_cost_usd_per_period=_ROOMY)
        admin.set_policy(org_id="acme", name="task", max_cost_usd_per_task=_ROOMY)
        yield Target(int(server.settings["port"]), server.process.pid, server.create_key("agent"))
        server.stop()
        verdict = server.cli("verify", timeout=None)
        if verdict.returncode:
            raise RuntimeError(f"the ledger does not verify: {verdict.stdout}{verdict.stderr}")


@contextmanager
def baseline():
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "benchmarks.baseline", folder, str(port)]
        with subprocess.Popen(command) as process:
            try:
                eventually(lambda: _listens(port))
                yield Target(port, process.pid)
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
