"""The table of operations. Dispatch, the card, the contracts and the reference derive from it."""

from spendbook_skills.operations import budgets, costs, operators, telemetry

OPERATIONS = (*telemetry.OPERATIONS, *budgets.OPERATIONS, *operators.OPERATIONS, *costs.OPERATIONS)
