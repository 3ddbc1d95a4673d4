"""`spendbook policy`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from spendbook.cli import options
from spendbook.cli.agent import connected
from spendbook.cli.formats import amount, print_json
from spendbook.cli.options import given, text
from spendbook.cli.terminal import print_table, say, warn

if TYPE_CHECKING:
    from spendbook.client._rpc import Connection

NO_POLICIES = "No policies. Set one with `spendbook policy set`."

_NARROWING = ("agent_id", "goal_id", "provider", "model", "billing_account")
_UNITS = {"cost_usd": "", "tokens": " tokens", "compute_ms": " ms"}

app = typer.Typer(help="Set, list and delete budget policies.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Unique within the org.")]
Org = Annotated[str | None, text("--org", "Default: the key's org.", "ORG")]


def _limit(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Limits")


@app.command("set")
def set_(
    name: Name,
    org: Org = None,
    max_cost_usd_per_period: Annotated[str | None, _limit("Dollars a period.", "USD")] = None,
    max_tokens_per_period: Annotated[int | None, _limit("Tokens a period.", "N")] = None,
    max_cost_usd_per_task: Annotated[str | None, _limit("Dollars a task.", "USD")] = None,
    max_tokens_per_task: Annotated[int | None, _limit("Tokens a task.", "N")] = None,
    max_compute_ms_per_task: Annotated[int | None, _limit("Compute time a task.", "MS")] = None,
    period: Annotated[
        str | None,
        text("--period", "hour, day, week, month (default), quarter, year, total.", "NAME"),
    ] = None,
    time_zone: options.TimeZone = "UTC",
    warn_at_percent: Annotated[float | None, typer.Option(help="Default: 80", metavar="N")] = None,
    mode: Annotated[
        str | None, text("--mode", "enforce (default), or observe to deny nothing.", "MODE")
    ] = None,
    agent: Annotated[str | None, text("--agent", "Only this agent; '*' is each apart.")] = None,
    goal: options.Goal = None,
    provider: options.Provider = None,
    model: options.Model = None,
    billing_account: options.Account = None,
    url: options.Url = None,
    key: options.Key = None,
    data: options.Data = None,
) -> None:
    """Create a policy, or replace all the terms of the one with this name."""
    terms = given(
        name=name,
        org_id=org,
        max_cost_usd_per_period=max_cost_usd_per_period,
        max_tokens_per_period=max_tokens_per_period,
        max_cost_usd_per_task=max_cost_usd_per_task,
        max_tokens_per_task=max_tokens_per_task,
        max_compute_ms_per_task=max_compute_ms_per_task,
        period=period,
        time_zone=time_zone,
        warn_at_percent=warn_at_percent,
        mode=mode,
        agent_id=agent,
        goal_id=goal,
        provider=provider,
        model=model,
        billing_account=billing_account,
    )
    with connected(url, key, data) as connection:
        answer = connection.call("set_policy", terms)
    say(f"{answer.summary} Limits: {_limits(answer.data)}.")
    warn(answer.data.get("warnings", []))


@app.command("list")
def list_(
    org: options.Orgs = "*",
    as_json: options.AsJson = False,
    url: options.Url = None,
    key: options.Key = None,
    data: options.Data = None,
) -> None:
    """Show the terms of each policy."""
    with connected(url, key, data) as connection:
        policies = all_policies(connection, org_id=org)
    if as_json:
        print_json({"policies": policies})
    elif not policies:
        say(NO_POLICIES)
    else:
        print_table(
            ["Org", "Policy", "Version", "Limits", "Only", "Zone", "Mode"],
            (
                [
                    policy["org_id"],
                    policy["name"],
                    str(policy["version"]),
                    _limits(policy),
                    ", ".join(f"{name}={policy[name]}" for name in _NARROWING if name in policy),
                    policy["time_zone"],
                    policy["mode"],
                ]
                for policy in policies
            ),
        )


@app.command()
def delete(
    name: Name,
    org: Org = None,
    url: options.Url = None,
    key: options.Key = None,
    data: options.Data = None,
) -> None:
    """Remove a policy. Spend stays on record."""
    with connected(url, key, data) as connection:
        say(connection.call("delete_policy", given(name=name, org_id=org)).summary)


def all_policies(connection: "Connection", **filters: str | None) -> list[dict[str, Any]]:
    pages = connection.pages("list_policies", given(**filters))
    return [policy for page in pages for policy in page["policies"]]


def describe_limit(policy: dict[str, Any], limit: str) -> str:
    """Such as `$5.00 per month`, for `max_cost_usd_per_period`."""
    unit, _, per = limit.removeprefix("max_").partition("_per_")
    span = policy["period"] if per == "period" else per
    return f"{amount(policy[limit])}{_UNITS[unit]} {'in' if span == 'total' else 'per'} {span}"


def _limits(policy: dict[str, Any]) -> str:
    names = sorted(name for name in policy if name.startswith("max_"))
    return ", ".join(describe_limit(policy, name) for name in names) or "none"
