import json
from pathlib import Path

import pytest

DECLARATION = """{
  "agent": "Gardener",
  "version": "1.0.0",
  "capabilities": {
    "&reason.plan": {"provider": "auto"},
    "&govern.escalation": {"config": {"timeout_seconds": 90}}
  },
  "governance": {
    "hard": ["Never water at noon"],
    "escalate_when": {"cost_exceeds_usd": 0.1, "hard_boundary_approached": true},
    "autonomy": {
      "level": "advise",
      "budget": {
        "max_cost_usd_per_period": 40,
        "max_token_per_task": 900,
        "require_approval_for": ["prune"]
      }
    }
  }
}"""


@pytest.fixture
def load(cli):
    def load(*flags, text=DECLARATION, encoding="utf-8"):
        Path("ampersand.json").write_text(text, encoding=encoding)
        return cli("policy", "import", "ampersand.json", *flags)

    return load


def policies(cli):
    return json.loads(cli("policy", "list", "--json").stdout)["policies"]


def test_a_declaration_becomes_a_policy_and_what_is_unused_is_named(cli, load):
    assert "would be created" in load("--dry-run").stdout
    assert policies(cli) == []

    said = load().stderr

    [policy] = policies(cli)
    expected = {
        "name": "ampersand-Gardener",
        "agent_id": "Gardener",
        "max_cost_usd_per_period": "40.00",
        "escalate_when": {"cost_exceeds_usd": "0.10"},
        "require_approval_for": ["prune"],
        "approval_timeout_seconds": 90,
        "autonomy_level": "advise",
        "declared_capabilities": ["&govern.escalation", "&reason.plan"],
    }
    assert {name: policy[name] for name in expected} == expected
    assert said.count("Not used") == 3
    assert "governance.hard: 1 rule in prose" in said
    assert "hard_boundary_approached" in said
    assert "did you mean max_tokens_per_task?" in said
    assert "names no period" in said


def test_importing_again_changes_nothing_unless_the_file_did(cli, load):
    load("--period", "day", "--time-zone", "Europe/Paris")
    resaved = json.dumps(json.loads(DECLARATION), sort_keys=True)

    assert "unchanged, at version 1" in load(text=resaved, encoding="utf-16").stdout
    assert "Changes: max_cost_usd_per_period." in load(text=DECLARATION.replace("40", "50")).stdout
    [policy] = policies(cli)
    assert (policy["version"], policy["period"], policy["time_zone"]) == (2, "day", "Europe/Paris")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("40", "-1", "governance.autonomy.budget.max_cost_usd_per_period: "),
        ("0.1", '"dear"', "governance.escalate_when.cost_exceeds_usd: "),
        ('"Gardener"', '"*"', "agent: "),
        ('{"timeout_seconds": 90}', "90", "config must be a JSON object"),
        ('"level"', '"level": "act", "level"', "'level' is given twice"),
        ('"1.0.0",', '"1.0.0"', "line 4"),
    ],
)
def test_a_bad_declaration_is_refused_by_its_place_in_the_file(cli, load, old, new, cause):
    refused = load(text=DECLARATION.replace(old, new))

    assert (refused.exit_code, policies(cli)) == (1, [])
    assert cause in refused.stderr


def test_oversight_is_set_by_flags_and_listed(cli):
    flags = """--cost-exceeds-usd 5 --confidence-below 0.7 --budget-remaining-below-percent 10
        --require-approval-for deploy --require-approval-for &body.* --approval-timeout-seconds 60
        --autonomy-level act --declared-capability &reason.*"""

    cli("policy", "set", "watch", *flags.split())

    assert (
        "asks above $5.00; asks below confidence 0.7; asks with under 10% left; "
        "asks for deploy, &body.*; waits 60 s; autonomy act; declares &reason.*"
    ) in cli("policy", "list").stdout
