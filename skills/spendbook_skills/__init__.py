"""Spendbook's rules. Nothing here knows of A2A or HTTP."""
