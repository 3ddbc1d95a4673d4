"""Spendbook: a spend ledger for AI agents, served over A2A."""

import os

# The SDK reads this when first imported, and would otherwise trace each of its own methods.
os.environ.setdefault("OTEL_INSTRUMENTATION_A2A_SDK_ENABLED", "false")

__version__ = "0.1.0"
