"""The A2A extensions that the card declares and other code reads."""

BUDGET_EXTENSION = "urn:spendbook:budget:v1"
"""In a message's metadata, under this key: `reservation_id`, and the `ledger` that has it."""

OPERATOR_EXTENSION = "urn:spendbook:operator:v1"
"""On a card: `operator_id`, and `jwks`, the URL of the keys that it signs with."""
