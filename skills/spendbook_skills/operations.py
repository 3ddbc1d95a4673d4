"""The table of operations. Dispatch, the card, the contracts and the reference derive from it."""

from spendbook_skills.budget_enforcement.policies import delete_policy, list_policies, set_policy
from spendbook_skills.budget_enforcement.reserving import budget_check, reserve
from spendbook_skills.budget_enforcement.settling import (
    commit,
    extend,
    get_reservation,
    list_reservations,
    release,
)
from spendbook_skills.cost_tracking.corrections import correct
from spendbook_skills.cost_tracking.report import cost_report
from spendbook_skills.dispatch.service import Operation, Skill
from spendbook_skills.schemas import access, costs, events, policies, reservations
from spendbook_skills.schemas.access import Role
from spendbook_skills.schemas.base import Paged, Request
from spendbook_skills.telemetry_emission.emit import emit
from spendbook_skills.telemetry_emission.lookups import journal, list_orgs, query, whoami

TELEMETRY = Skill(
    "telemetry-emission",
    "Telemetry emission",
    "Records what agents did, once each and durably, and answers questions about it.",
)
BUDGETS = Skill(
    "budget-enforcement",
    "Budget enforcement",
    "Holds budget before agents spend it, under caps by org, agent, goal, model and task.",
)
COSTS = Skill(
    "cost-tracking",
    "Cost tracking",
    "Reports exact spend by any subject or period, and says where a cost is unknown.",
)

ADMINS: tuple[Role, ...] = ("admin",)
SPENDERS: tuple[Role, ...] = ("agent", "admin")
OVERSEERS: tuple[Role, ...] = ("viewer", "approver", "admin")
READERS: tuple[Role, ...] = ("agent", *OVERSEERS)
EVERYONE: tuple[Role, ...] = (*READERS, "peer")

RESERVATION_ID = "RESERVATION_ID"
"""Stands in examples for an id that `reserve` returned."""

OPERATIONS = (
    Operation(
        "emit",
        TELEMETRY,
        "Record events. They count against budgets at once, even past a cap.",
        events.EmitRequest,
        events.EmitResult,
        SPENDERS,
        emit,
        {
            "event": {
                "trace_id": "run-1",
                "span_id": "1",
                "agent_id": "researcher",
                "capability": "&reason.plan",
                "operation": "plan",
                "tokens_consumed": 4200,
                "cost_usd_estimated": "0.042",
            }
        },
    ),
    Operation(
        "query",
        TELEMETRY,
        "Find events, oldest first.",
        events.QueryRequest,
        events.QueryResult,
        READERS,
        query,
        {"trace_id": "run-1", "capability": "&reason.*"},
    ),
    Operation(
        "journal",
        TELEMETRY,
        "Read who changed what and when, as hash-linked provenance records.",
        access.JournalRequest,
        access.JournalResult,
        OVERSEERS,
        journal,
        {"limit": 20, "newest_first": True},
    ),
    Operation(
        "whoami",
        TELEMETRY,
        "Show the key's role, bindings and operations.",
        Request,
        access.WhoamiResult,
        EVERYONE,
        whoami,
        {},
    ),
    Operation(
        "list_orgs",
        TELEMETRY,
        "List the orgs that the key can see.",
        Paged,
        access.ListOrgsResult,
        READERS,
        list_orgs,
        {},
    ),
    Operation(
        "set_policy",
        BUDGETS,
        "Create a policy, or replace all its terms. Earlier spend in its window counts.",
        policies.SetPolicyRequest,
        policies.PolicyResult,
        ADMINS,
        set_policy,
        {"name": "monthly", "max_cost_usd_per_period": "100", "max_cost_usd_per_task": "5"},
    ),
    Operation(
        "list_policies",
        BUDGETS,
        "List policies, each with where its limits stand now.",
        policies.ListPoliciesRequest,
        policies.ListPoliciesResult,
        READERS,
        list_policies,
        {},
    ),
    Operation(
        "delete_policy",
        BUDGETS,
        "Stop applying a policy. The spend that it counted stays.",
        policies.PolicyName,
        policies.PolicyResult,
        ADMINS,
        delete_policy,
        {"name": "monthly"},
        example_stands_alone=False,
    ),
    Operation(
        "budget_check",
        BUDGETS,
        "Ask whether planned spend would fit. This is advice: only `reserve` holds anything.",
        reservations.BudgetCheckRequest,
        reservations.BudgetCheckResult,
        SPENDERS,
        budget_check,
        {"agent_id": "researcher", "trace_id": "run-1", "cost_usd": "0.50"},
    ),
    Operation(
        "reserve",
        BUDGETS,
        "Hold budget under every limit that applies, or be denied.",
        reservations.ReserveRequest,
        reservations.ReserveResult,
        SPENDERS,
        reserve,
        {"agent_id": "researcher", "trace_id": "run-1", "cost_usd": "0.50"},
    ),
    Operation(
        "extend",
        BUDGETS,
        "Keep a live hold for longer.",
        reservations.ExtendRequest,
        reservations.ReservationResult,
        SPENDERS,
        extend,
        {"reservation_id": RESERVATION_ID, "ttl_seconds": 600},
        example_stands_alone=False,
    ),
    Operation(
        "commit",
        BUDGETS,
        "End a reservation with what was really spent, even if that is more or comes late.",
        reservations.CommitRequest,
        reservations.ReservationResult,
        SPENDERS,
        commit,
        {"reservation_id": RESERVATION_ID, "cost_usd": "0.31", "tokens": 31000},
        example_stands_alone=False,
    ),
    Operation(
        "release",
        BUDGETS,
        "Give back what a reservation still holds.",
        reservations.ReservationName,
        reservations.ReservationResult,
        SPENDERS,
        release,
        {"reservation_id": RESERVATION_ID},
        example_stands_alone=False,
    ),
    Operation(
        "get_reservation",
        BUDGETS,
        "Read one reservation.",
        reservations.ReservationName,
        reservations.GetReservationResult,
        READERS,
        get_reservation,
        {"reservation_id": RESERVATION_ID},
        example_stands_alone=False,
    ),
    Operation(
        "list_reservations",
        BUDGETS,
        "List reservations, newest first.",
        reservations.ListReservationsRequest,
        reservations.ListReservationsResult,
        READERS,
        list_reservations,
        {"state": "held"},
    ),
    Operation(
        "cost_report",
        COSTS,
        "Sum spend by subject, tag or period, dearest first.",
        costs.CostReportRequest,
        costs.CostReportResult,
        READERS,
        cost_report,
        {"group_by": ["agent_id", "day"], "time_zone": "Europe/Paris"},
    ),
    Operation(
        "correct",
        COSTS,
        "Replace the amounts of an event or a commit. Needs an admin of the whole book.",
        costs.CorrectRequest,
        costs.CorrectResult,
        ADMINS,
        correct,
        {"trace_id": "run-1", "span_id": "1", "cost_usd": "0.0042", "reason": "A slipped decimal"},
        example_stands_alone=False,
    ),
)
