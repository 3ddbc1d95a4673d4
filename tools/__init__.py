"""Tools for working on Spendbook. They are not installed with it."""
