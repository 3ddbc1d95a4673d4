import os
import subprocess
import sys
import uuid

from tools.generate import ROOT


def test_the_example_spends_until_it_is_denied(server):
    org = uuid.uuid4().hex
    key = server.create_key("admin", org)
    server.caller(key).set_policy(name="cap", max_cost_usd_per_period=1)
    command = [sys.executable, ROOT / "examples/stock_client.py", server.url, "0.60"]
    env = os.environ | {"SPENDBOOK_KEY": key}

    first, second = (
        subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
        for _ in range(2)
    )

    assert (first.returncode, first.stdout) == (0, "Spent $0.60 and 1200 tokens\n"), first.stderr
    assert (second.returncode, second.stderr) == (1, "Denied: limit_exceeded\n")
