"""The most that a model call is likely to use is estimated from its request alone."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

from pydantic.alias_generators import to_snake

from spendbook.client._metering.attachments import Attachment, attachment_in
from spendbook.client._metering.text_tokens import tokens_in_text

_OUTPUT_LIMITS = ("max_completion_tokens", "max_output_tokens", "max_tokens")
_CHOICES = ("n", "best_of", "candidate_count")
_TOKENS_PER_IMAGE_MADE = 8000
_TOKENS_FOR_TOOLS = 600
"""A provider adds instructions of its own to a request that has tools."""
_TOKENS_PER_4O_MINI_IMAGE = 48_169
"""gpt-4o-mini bills 2,833 tokens for an image and 5,667 for each of up to eight tiles."""
_CONTENT_AT_THE_TOP = {"messages", "input", "contents", "systemInstruction", "system_instruction"}
_CONTENT_WITHIN = {"content", "parts", "source", "output", "functionResponse", "function_response"}
_SEARCH_TOOLS = ("web_search", "google_search")
_NAME_MAX = 64

_snake_case = lru_cache(maxsize=256)(to_snake)


def estimate(body: dict[str, Any], output_tokens_assumed: int) -> dict[str, Any]:
    """Give a `Usage`. Nothing is taken to be read from a cache, since that is the cheaper case."""
    # The images of a request to edit them are not in a message, and have a rate of their own.
    edited = body["images"] if isinstance(body.get("images"), list) else []
    read = _Input(body | {"images": []} if edited else body)
    settings = _settings(body)
    details = Counter(input_image_tokens=len(edited) * Attachment("image").tokens)
    input = read.tokens + details.total() + (_TOKENS_FOR_TOOLS if body.get("tools") else 0)
    for attachment in read.attachments:
        is_mini = attachment.kind == "image" and "gpt-4o-mini" in str(body.get("model"))
        input += (tokens := _TOKENS_PER_4O_MINI_IMAGE if is_mini else attachment.tokens)
        if attachment.kind == "audio":
            details["input_audio_tokens"] += tokens
    medium = _medium(settings)
    output = _output_per_reply(settings, medium, output_tokens_assumed) * _replies(settings)
    if medium:
        details[f"output_{medium}_tokens"] = output
    details.update(_tool_uses(settings))
    usage: dict[str, Any] = {"input_tokens": input, "output_tokens": output}
    if read.cache_lifetimes:
        is_long = "1h" in read.cache_lifetimes
        usage |= {"cache_write_tokens": input, "cache_write_1h_tokens": input * is_long}
    return usage | ({"details": dict(+details)} if +details else {})


class _Input:
    """One pass over a request sorts it into text, attachments and marks for the cache."""

    def __init__(self, body: dict[str, Any]) -> None:
        self.attachments: list[Attachment] = []
        self.cache_lifetimes: list[object] = []
        texts: list[str] = []
        token_ids = 0
        # Each value comes with the name that it stands under, and whether it is content. Elsewhere,
        # as in a tool's arguments, the model reads the shape of an attachment as text.
        waiting: list[tuple[Any, str, bool]] = [(body, "", False)]
        while waiting:
            value, under, is_content = waiting.pop()
            if isinstance(value, dict):
                if isinstance(mark := value.get("cache_control"), dict):
                    self.cache_lifetimes.append(mark.get("ttl"))
                if is_content and (attachment := attachment_in(value)):
                    self.attachments.append(attachment)
                    continue
                within = _CONTENT_WITHIN if is_content else ()
                content = _CONTENT_AT_THE_TOP if value is body else within
                texts += value
                waiting += ((item, name, name in content) for name, item in value.items())
            elif not isinstance(value, list):
                texts.append(str(value))
            elif under in ("prompt", "input") and all(map(_is_count, value)):
                token_ids += len(value)
            else:
                waiting += ((item, under, is_content) for item in value)
        # The two characters between texts allow for quotes, commas and the marks around a message.
        self.tokens = token_ids + tokens_in_text(",\n".join(texts).encode(errors="replace"))


def _settings(body: dict[str, Any]) -> dict[str, Any]:
    """Gemini nests its settings, and takes their names in either spelling."""
    settings = _in_snake_case(body)
    settings |= _in_snake_case(settings.get("generation_config"))
    return settings | _in_snake_case(settings.get("thinking_config"))


def _in_snake_case(value: object) -> dict[str, Any]:
    members = value.items() if isinstance(value, dict) else ()
    return {_snake_case(name[:_NAME_MAX]): item for name, item in members}


def _is_count(value: object) -> bool:
    return type(value) is int and value >= 0


def _counts(settings: dict[str, Any], *names: str) -> list[int]:
    """Some languages write every number with a fraction, such as 8.0."""
    values = (settings.get(name) for name in names)
    whole = (int(one) if type(one) is float and one.is_integer() else one for one in values)
    return [one for one in whole if type(one) is int and one >= 0]


def _medium(settings: dict[str, Any]) -> str | None:
    """Name the dearer kind of output that is asked for, if there is one."""
    model = str(settings.get("model"))
    if "prompt" in settings and ("image" in model or "dall-e" in model):
        return "image"
    asked = str(settings.get("modalities") or settings.get("response_modalities")).lower()
    return next((medium for medium in ("image", "audio") if medium in asked), None)


def _output_per_reply(settings: dict[str, Any], medium: str | None, assumed: int) -> int:
    usual = max(assumed, _TOKENS_PER_IMAGE_MADE) if medium == "image" else assumed
    # A host may know only one of the limits that a request sets.
    limit = max(_counts(settings, *_OUTPUT_LIMITS), default=usual)
    # Anthropic's budget for thinking is inside its limit, but Gemini's may come on top.
    return limit + sum(_counts(settings, "thinking_budget"))


def _replies(settings: dict[str, Any]) -> int:
    prompt = settings.get("prompt")
    is_several = isinstance(prompt, list) and prompt and not _is_count(prompt[0])
    # Gemini and vLLM take a number in quotes too.
    quoted = [int(n) for n in map(str, map(settings.get, _CHOICES)) if re.fullmatch(r"\d{1,9}", n)]
    choices = max([1, *quoted, *_counts(settings, *_CHOICES)])
    return choices * (len(settings["prompt"]) if is_several else 1)


def _tool_uses(settings: dict[str, Any]) -> Counter[str]:
    """Count the uses of the provider's tools that have a fee. One with no limit is used once."""
    uses = Counter(web_searches=int("web_search_options" in settings))
    tools = settings.get("tools")
    for tool in map(_in_snake_case, tools if isinstance(tools, list) else ()):
        limit = min(_counts(tool, "max_uses") + _counts(settings, "max_tool_calls"), default=1)
        # Gemini names a tool by a member, and the others by its type.
        names = [str(tool["type"])] if "type" in tool else list(tool)
        if any(name.startswith(_SEARCH_TOOLS) for name in names):
            uses["web_searches"] += limit
        elif names == ["file_search"]:
            uses["storage_searches"] += limit
    return uses
