"""This module tells which provider serves an address, and whether it charges more there.

`host_patterns.json` is generated from genai-prices, which is too slow for a client to import.
"""

import json
import re
from functools import cache, lru_cache
from importlib.resources import files
from urllib.parse import urlsplit

from spendbook_skills.schemas.fields import as_name
from spendbook_skills.schemas.names import bare_model, same_provider

# Providers also serve these addresses, most of them regional, which genai-prices does not list.
_FURTHER_PATTERNS = {
    "aws": r"https://bedrock-(runtime(-fips)?|mantle)\.[a-z0-9-]+\.(amazonaws\.com|api\.aws)",
    "azure": r"https://[^/]+\.(ai\.azure\.com|api\.cognitive\.microsoft\.com)",
    "mistral": r"https://[^/]+\.mistral\.ai",
    "openai": r"https://[^/]+\.api\.openai\.com",
    "openrouter": r"https://[^/]+\.openrouter\.ai",
    "together": r"https://api\.together\.ai",
    "x-ai": r"https://[^/]+\.api\.x\.ai",
}
_OPENAI_IN_A_REGION = re.compile(r"(^|//)[\w-]+\.api\.openai\.com([:/]|$)", re.IGNORECASE)
_VERTEX_IN_A_REGION = re.compile(
    r"/locations/(?!global/)[^/]+/publishers/anthropic/"
    r"|(-aiplatform|aiplatform\.\w+\.rep)\.googleapis\.com(:\d+)?(/v1)?/?$"
)
# These models search on every call, and a reply that cites nothing shows no sign of the fee.
_ALWAYS_SEARCHES = re.compile(r"gpt-.*-search-(preview|api)")
# OpenAI's surcharge began with GPT-5.4, and Vertex's with Claude Sonnet 4.5.
_ONE_PRICE_EVERYWHERE = re.compile(
    r"(ft:)?(gpt-([34]|5(\.[1-3])?([-:]|$))|o[134]|chatgpt-|text-|davinci|babbage|codex-mini"
    r"|computer-use|gpt-image-1|gpt-audio|dall-e|whisper|tts-1"
    r"|claude-(3|(sonnet|opus)-4(-[01])?(@|-20|$)))"
)


def provider_at(url_or_host: str) -> str | None:
    """Name the provider at `https://api.x.ai/v1` or `api.x.ai`, or return None if it is unknown."""
    address = url_or_host.strip()
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
    except ValueError:
        return None
    origin = f"https://{(parts.hostname or '').rstrip('.')}"
    if "." not in origin:  # Azure's pattern would read the path as a part of such a host.
        return None
    return _provider_at(origin, parts.path)


@lru_cache(maxsize=256)
def _provider_at(origin: str, path: str) -> str | None:
    for provider, pattern in _patterns():
        if found := pattern.match(origin + path):
            # Many patterns are open at the end, but `api.openai.com.corp.example` is not OpenAI.
            rest = origin[found.end() :]
            if not rest or (found[0].endswith(".") and "." not in rest):
                return provider
    return None


def is_listed_provider(name: str) -> bool:
    return any(same_provider(name, provider) for provider, _ in _patterns())


def unlisted_provider(host: str) -> str:
    """Name a host that no provider is known to serve. Spans often lack the port, so give none.

    The prefix keeps `openai.corp.example` from being read as a spelling of OpenAI.
    """
    return as_name(f"host:{host.lower().rstrip('.')}")


def surcharges_at(url_or_host: str, model: str | None) -> list[str]:
    """Name what a model costs extra for at this address. No rate is listed for any of it."""
    name = bare_model(model or "")
    region = _VERTEX_IN_A_REGION if name.startswith("claude") else _OPENAI_IN_A_REGION
    is_dearer = region.search(url_or_host) and not _ONE_PRICE_EVERYWHERE.match(name)
    causes = {"regional_endpoint": is_dearer, "web_searches": _ALWAYS_SEARCHES.search(name)}
    return [cause for cause, applies in causes.items() if applies]


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    listed = json.loads(files(__package__).joinpath("host_patterns.json").read_bytes())
    both = (*listed.items(), *_FURTHER_PATTERNS.items())
    return [(provider, re.compile(pattern)) for provider, pattern in both]
