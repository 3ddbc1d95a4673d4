import json
import uuid

import httpx
import pytest

from tests.escalation.test_bundled_cases import question
from tests.support.servers import ADMIN_KEY, eventually, outcome


def waiting(cli, *flags):
    return json.loads(cli("approvals", "list", "--json", *flags).stdout)["escalations"]


@pytest.fixture
def reserve(server, cli, org):
    """Makes a reservation with another key than `cli` has, and waits until it is put to people."""
    server.admin.set_policy(org_id=org, name="ask", escalate_when={"cost_exceeds_usd": 1})

    def reserve():
        asked = server.admin.reserve(org_id=org, agent_id="researcher", cost_usd=5)
        eventually(lambda: waiting(cli))
        return asked

    return reserve


def test_each_answer_reaches_the_reservation(server, cli, reserve):
    asked = reserve()
    short_id = cli("approvals", "list").stdout.splitlines()[1].split()[0]
    assert "the cost exceeds $1.00" in cli("approvals", "show", short_id).stdout
    assert "was approved by key" in cli("approvals", "approve", short_id).stdout
    assert outcome(server, asked)["state"] == "held"
    assert "too late" in cli("approvals", "reject", short_id).stderr

    asked = reserve()
    cli("approvals", "modify", asked["reservation_id"], "--cost-usd", "0.75")
    assert outcome(server, asked)["reserved"] == {"cost_usd": "0.75"}

    asked = reserve()
    cli("approvals", "reject", asked["escalation_id"], "--reason", "not today")
    denied = outcome(server, asked)
    assert (denied["state"], denied["approval"]["reason"]) == ("denied", "not today")
    assert denied.summary.endswith("approval_rejected: the approver says 'not today'.")
    assert "not today" in cli("approvals", "show", asked["escalation_id"]).stdout

    assert cli("approvals", "list").stdout == "Nothing waits.\n"
    assert [one["state"] for one in waiting(cli, "--all")] == ["rejected", "modified", "approved"]
    assert "raise --limit" in cli("approvals", "list", "--all", "--limit", 2).stderr


def test_the_requesting_key_is_told_how_to_proceed(server, run, reserve, org):
    id = reserve()["escalation_id"]

    refused = run("approvals", "approve", id, url=server.url, key=ADMIN_KEY)

    assert refused.exit_code == 1
    _, *create = refused.stderr.split("`")[1].split()
    approver = run(*create, data=server.settings["data"]).stdout.strip()
    assert run("approvals", "approve", id, "--key", approver, url=server.url).exit_code == 0


def test_an_unclear_answer_changes_nothing_and_text_stays_text(server, cli, org):
    ending = uuid.uuid4().hex[:8]
    action = {"capability": "&x", "operation": "y", "input_summary": "\x1b[2J[red]hi"}
    for start in ("", "a"):
        asked = question(org, escalation_id=start + ending, proposed_action=action)
        server.caller(ADMIN_KEY, "/escalation/a2a").escalate(**asked)

    assert "could be" in cli("approvals", "approve", ending).stderr
    assert "sees no escalation" in cli("approvals", "approve", ending[1:]).stderr
    assert "give --cost-usd" in cli("approvals", "modify", f"a{ending}").stderr
    assert len(waiting(cli)) == 2
    for command in (["list"], ["show", f"a{ending}"]):
        assert r"\x1b[2J[red]hi" in cli("approvals", *command).stdout


def test_the_agent_runs_alone_and_keeps_a_webhook(new_server, run):
    alone = new_server(command="escalation-agent", allow_private="127.0.0.1").start()
    card = httpx.get(f"{alone.url}/.well-known/agent-card.json").json()
    skills = {skill["id"]: skill for skill in card["skills"]}
    assert skills.keys() == {"human-escalation", "approval-request", "escalation-status"}
    [example] = skills["human-escalation"]["examples"]
    assert alone.admin.send(json.loads(example)).task_state == "auth_required"

    def cli(*arguments):
        return run(*arguments, url=alone.url, key=ADMIN_KEY)

    assert len(waiting(cli)) == 1
    assert cli("approvals", "webhook", "set", alone.url).stdout.startswith("whsec_")
    assert "deleted" in cli("approvals", "webhook", "delete").stdout
    assert "no webhook" in cli("approvals", "webhook", "delete").stderr
