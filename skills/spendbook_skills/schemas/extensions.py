"""The A2A extensions that both the card and the client name."""

BUDGET_EXTENSION = "urn:spendbook:budget:v1"
"""In a message's metadata, under this key: `reservation_id`, and the `ledger` that has it."""
