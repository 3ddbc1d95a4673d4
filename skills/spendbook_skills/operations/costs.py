"""The operations of cost-tracking."""

from spendbook_skills.cost_tracking.anomalies import anomalies
from spendbook_skills.cost_tracking.corrections import correct
from spendbook_skills.cost_tracking.pricing import list_prices, set_price
from spendbook_skills.cost_tracking.report import cost_report
from spendbook_skills.cost_tracking.track_record import track_record
from spendbook_skills.dispatch.service import Operation, Skill
from spendbook_skills.operations.roles import ADMINS, READERS
from spendbook_skills.schemas import costs, prices
from spendbook_skills.schemas.anomalies import AnomaliesRequest, AnomaliesResult
from spendbook_skills.schemas.track_record import TrackRecordRequest, TrackRecordResult

COSTS = Skill(
    "cost-tracking",
    "Cost tracking",
    "Reports exact spend by any subject or period, and says where a cost is unknown.",
)

OPERATIONS = (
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
        "anomalies",
        COSTS,
        "Find cost spikes, error-rate jumps, loops, new sequences, undeclared capabilities "
        "and budgets that will run out.",
        AnomaliesRequest,
        AnomaliesResult,
        READERS,
        anomalies,
        {"agent_id": "researcher"},
    ),
    Operation(
        "track_record",
        COSTS,
        "Give an agent's history for trust scoring: checks, overruns, rejections and anomalies.",
        TrackRecordRequest,
        TrackRecordResult,
        READERS,
        track_record,
        {"agent_id": "researcher"},
    ),
    Operation(
        "set_price",
        COSTS,
        "Set the org's own rates for a model. Needs an admin of the whole book.",
        prices.SetPriceRequest,
        prices.PriceResult,
        ADMINS,
        set_price,
        {"model": "in-house-7b", "input_mtok": "0.20", "output_mtok": "0.60"},
    ),
    Operation(
        "list_prices",
        COSTS,
        "List the rates that were set with `set_price`.",
        prices.ListPricesRequest,
        prices.ListPricesResult,
        READERS,
        list_prices,
        {},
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
