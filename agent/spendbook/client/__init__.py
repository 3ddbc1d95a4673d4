"""Calling a Spendbook agent. Nothing here is public yet."""
