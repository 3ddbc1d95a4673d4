"""Telling that a bill and an event mean the same model."""

import re
from functools import lru_cache

_SNAPSHOT = re.compile(r"[-@](\d{4}-?\d\d-?\d\d|latest)$")


def model_in_line_item(line_item: str | None) -> str | None:
    """OpenAI writes `MODEL, input`. An item with no comma, such as a tool's fee, has no model."""
    model, comma, _ = (line_item or "").partition(",")
    return model.rpartition("|")[2].strip() if comma else None


@lru_cache(maxsize=4096)
def model_key(model: str) -> str:
    """One for `Claude Haiku 4.5`, `claude-haiku-4-5-20251001` and `anthropic/claude-4.5-haiku`."""
    name = _SNAPSHOT.sub("", model.lower().rpartition("/")[2])
    return "-".join(sorted(re.findall(r"[^\W_]+", name), key=str.isdigit)) or name
