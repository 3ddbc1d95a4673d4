"""The table of operations. Dispatch, the card, the contracts and the reference derive from it."""

from spendbook_skills.operations import budgets, costs, telemetry

OPERATIONS = (*telemetry.OPERATIONS, *budgets.OPERATIONS, *costs.OPERATIONS)
