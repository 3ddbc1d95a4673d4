"""This reads the replies of OpenAI and of the many hosts that follow its style."""

from collections import Counter
from functools import cache
from typing import Any

from spendbook.client._metering.replies.documents import Document, member, members, text
from spendbook.client._metering.replies.figures import Figures
from spendbook.client._metering.replies.formats import DONE
from spendbook.client._metering.replies.reader import Reader, stated
from spendbook_skills.schemas.fields import as_name
from spendbook_skills.schemas.usage import EXTRAS_MAX, UNEXPLAINED_TOKENS, accounting_for

_INPUT = ("prompt_tokens", "input_tokens")
_OUTPUT = ("completion_tokens", "output_tokens")
_UNFINISHED = ("queued", "in_progress")
_RESPONSE_ENDS = ("response.completed", "response.incomplete", "response.failed")
_BEFORE_OUTPUT = ("response.created", "response.queued", "response.in_progress", "keepalive")
# These only divide up tokens that are counted, and are billed at the usual rates.
_USUAL_TOKENS = (
    r"\w+_details\.(text|(accepted|rejected)_prediction|cached_tokens_details\.text)_tokens"
    r"|.*\.(ttl_30m|ephemeral_5m_input)_tokens|prompt_cache_miss_tokens|request_count"
)
_TOOL_FEES = {
    "web_search_call": "web_searches",
    "file_search_call": "storage_searches",
    "code_interpreter_call": "code_executions",
    "x_search_call": "social_searches",
}
_FREE_TOOLS = (
    "apply_patch_call",
    "clock_call",
    "computer_call",
    "custom_tool_call",
    "function_call",
    "local_shell_call",
    "mcp_call",
    "tool_search_call",
)


class OpenAi(Reader):
    """It reads chat completions and Responses, whose events cannot be taken for each other."""

    def __init__(self) -> None:
        super().__init__()
        self._usage_followed_finish = False
        self._response: Document = {}
        self._streamed_tools: Counter[str] = Counter()
        self._listed_tools: Counter[str] = Counter()
        self._billed_searches: int | None = None

    def read(self, document: Document) -> None:
        kind = text(document, "type")
        for one in (document, member(document, "response")):
            self._note_error(one)
            self._name(model=one.get("model"), response_id=one.get("id"))
            self._name(service_tier=one.get("service_tier"))
            self._note_usage(one)
            self._hear_response(one)
        self._note_usage(member(document, "x_groq"))
        self._hear_choices(document)
        if kind == "response.output_item.done":
            self._count_tool(self._streamed_tools, member(document, "item"))
        if kind == DONE:
            self.is_final |= self._usage_followed_finish or self.error_class is None
        elif kind in _RESPONSE_ENDS:
            self.is_final = True
        elif is_usage_chunk(document):
            self.is_final = document.get("status") not in _UNFINISHED
        elif kind not in _BEFORE_OUTPUT and self.error_class is None:
            self.has_output |= bool(kind or document.get("choices") or not document)
        self.has_output |= "data" in document

    def is_background(self, *, is_stream: bool) -> bool:
        runs_on = not is_stream or self._response.get("background") is True
        return runs_on and self._response.get("status") in _UNFINISHED

    def end(self, *, is_stream: bool) -> None:
        super().end(is_stream=is_stream)
        self.is_final |= self._usage_followed_finish

    def _hear_choices(self, document: Document) -> None:
        for choice in (choices := members(document, "choices")):
            self._note_error(choice)
            self.has_finished |= bool(choice.get("finish_reason"))
            said = member(choice, "delta") or member(choice, "message")
            self.has_output |= bool(said.get("content") or choice.get("text"))
            if any(one.get("type") == "url_citation" for one in members(said, "annotations")):
                self._warnings.add("web_searches")  # A chat does not say how often it searched.
            if members(said, "executed_tools"):  # Groq bills the tools that it runs itself.
                self._warnings.add("executed_tools")
        if document.get("usage") or member(document, "x_groq").get("usage"):
            self._usage_followed_finish = self.has_finished
        else:
            # A chunk that follows the usage makes that a running total, unless it is empty.
            has_words = any(member(one, "delta").get("content") for one in choices)
            self.is_final &= not has_words
            self._usage_followed_finish &= not has_words

    def _hear_response(self, response: Document) -> None:
        if "status" in response:
            self._response = {name: response.get(name) for name in ("status", "background")}
        if output := members(response, "output"):
            self.has_output, self._listed_tools = True, Counter()
            for item in output:
                self._count_tool(self._listed_tools, item)
        searches = member(member(response, "tool_usage"), "web_search")
        if type(count := searches.get("num_requests")) is int and count >= 0:
            self._billed_searches = searches.pop("num_requests")

    def _count_tool(self, tools: Counter[str], item: Document) -> None:
        kind = text(item, "type")
        if not kind.endswith("_call") or kind in _FREE_TOOLS or item.get("execution") == "client":
            return
        if kind == "shell_call" and text(member(item, "environment"), "type") in ("", "local"):
            return
        if kind == "web_search_call":
            only_reads = text(member(item, "action"), "type") in ("open_page", "find_in_page")
            if only_reads or item.get("status") == "failed":
                return
        tools[_TOOL_FEES.get(kind, f"{kind}s") if len(tools) < EXTRAS_MAX else "tool_calls"] += 1

    def _counts(self, figures: Figures) -> dict[str, Any]:
        self._add_fees(figures)
        counts = self._tokens(figures)
        return accounting_for(counts, figures.take("total_tokens"))

    def _tokens(self, figures: Figures) -> dict[str, Any]:
        tells_output = figures.has(*_OUTPUT, "total_tokens")
        if not (figures.has(*_INPUT) and tells_output):
            figures.unpriced.append(UNEXPLAINED_TOKENS)
        return _tokens_of(figures)

    def _add_fees(self, figures: Figures) -> None:
        tools = self._streamed_tools | self._listed_tools
        for kind, fee in _TOOL_FEES.items():
            tools[fee] = max(tools[fee], figures.take(f"server_side_tool_usage_details.{kind}s"))
        searches = figures.take("num_search_queries", "server_tool_use.web_search_requests")
        tools["web_searches"] = max(tools["web_searches"], searches)
        if self._billed_searches is not None:
            if tools["web_searches"] > self._billed_searches:
                figures.unpriced.append("discounted_web_searches")
            tools["web_searches"] = self._billed_searches
        if tools.total():
            figures.ignore("num_server_side_tools_used")
        for name, count in tools.items():
            figures.add_detail(name, count)


class Embeddings(OpenAi):
    def _tokens(self, figures: Figures) -> dict[str, Any]:
        if figures.has(*_INPUT):
            return _tokens_of(figures)
        return stated(input_tokens=figures.take("total_tokens"))


class Images(OpenAi):
    def read(self, document: Document) -> None:
        if self._usage and document.get("usage"):  # It may be a running total or a second image.
            self._warnings.add(UNEXPLAINED_TOKENS)
        super().read(document)
        self.is_final |= text(document, "type").endswith(".completed")

    def _note_usage(self, document: Document) -> None:
        super()._note_usage(document)
        if "svg_usage" in self._other_usages:
            self._usage["svg_usage"] = self._other_usages.pop("svg_usage")

    def _tokens(self, figures: Figures) -> dict[str, Any]:
        counts = super()._tokens(figures)
        if not member(self._usage, "output_tokens_details"):
            figures.add_detail("output_image_tokens", counts["output_tokens"])
        if svg := member(self._usage, "svg_usage"):
            names = ("input_tokens", "output_tokens", "reasoning_tokens")
            part = stated(**{name: figures.take(f"svg_usage.{name}") for name in names})
            part = accounting_for(part, figures.take("svg_usage.total_tokens"))
            figures.unpriced += part.pop("unpriced", [])
            counts["parts"] = [part | {"model": as_name(text(svg, "model") or "svg")}]
        return counts


def is_usage_chunk(document: Document) -> bool:
    """A chat stream closes with such a chunk, if it was asked to."""
    return bool(document.get("usage")) and not document.get("choices") and "type" not in document


def _tokens_of(figures: Figures) -> dict[str, Any]:
    """Take the counts of tokens, by every name that a host is known to give them."""
    for kind in ("audio", "image", "video"):
        figures.add_detail(f"input_{kind}_tokens", figures.take(*_of_input(f"{kind}_tokens")))
        figures.add_detail(f"output_{kind}_tokens", figures.take(*_of_output(f"{kind}_tokens")))
        cached = figures.take(*_of_input(f"cached_tokens_details.{kind}_tokens"))
        figures.add_detail(f"cache_{kind}_read_tokens", cached)
    long_writes = figures.take(*_of_input("cache_write_tokens_details.ttl_12h_tokens"))
    figures.add_detail("cache_write_12h_tokens", long_writes)
    figures.ignore(_USUAL_TOKENS)
    reads = ("cached_tokens", "cache_read_input_tokens", "cache_read_tokens")
    writes = ("cache_write_tokens", "cache_creation_input_tokens", "cache_creation_tokens")
    hour = [
        f"{name}.ephemeral_1h_input_tokens"
        for name in ("cache_creation", "cache_creation_token_details")
    ]
    reasoning = ("reasoning_tokens", "thinking_tokens")
    return stated(
        input_tokens=figures.take(*_INPUT),
        output_tokens=figures.take(*_OUTPUT),
        cache_read_tokens=figures.take(
            *_of_input(*reads), *reads, "prompt_cache_hit_tokens", "num_cached_tokens"
        ),
        cache_write_tokens=figures.take(*_of_input(*writes), *writes),
        cache_write_1h_tokens=figures.take(*_of_input(*hour), *hour),
        reasoning_tokens=figures.take(*_of_output(*reasoning), *reasoning),
    )


@cache
def _of_input(*names: str) -> list[str]:
    groups = ("prompt_tokens", "input_tokens", "prompt_token", "input_token")
    return [f"{group}_details.{name}" for group in groups for name in names]


@cache
def _of_output(*names: str) -> list[str]:
    return [f"{group}_details.{name}" for group in (*_OUTPUT, "output_token") for name in names]
