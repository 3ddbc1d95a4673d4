"""Seeded damage to JSON documents and to bytes. No URL is ever made up or altered."""

import copy
import json
import os
import random
from dataclasses import dataclass


def seeded(*names):
    """FAULT_SEED chooses other inputs."""
    return random.Random(repr((os.environ.get("FAULT_SEED") or "0", *names)))


def rounds(usual):
    """FAULT_ROUNDS multiplies their number."""
    return range(max(1, round(usual * float(os.environ.get("FAULT_ROUNDS") or 1))))


@dataclass(frozen=True)
class Raw:
    """JSON text that Python would not write."""

    text: str


NUMBERS = [
    *(0, -1, 1, 0.5, 2**31, 2**53 + 1, 2**63 - 1, 2**63, -(2**63) - 1, 2**64, 10**15, 10**30),
    *(1e9, 1e308, 5e-324, -0.0, 253402300800000),
    *map(Raw, ("1e400", "-1e400", "1e-400", "1e999999999", "1e-999999999", "0e999999999")),
    *map(Raw, ("1e99999999999999999999", "NaN", "Infinity", "9" * 400, "9" * 5000)),
    Raw("0." + "1" * 400),
]
CALENDAR_ENDS = [
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+23:59"),
    *("9999-12-31T23:59:59.999999Z", "9999-12-31T23:59:59-23:59"),
]
DATES = [
    *(*CALENDAR_ENDS, "0000-01-01T00:00:00Z", "1900-01-01T00:00:00Z", "1969-12-31T23:59:59Z"),
    *("1970-01-01T00:00:00Z", "2026-02-30T00:00:00Z", "2016-12-31T23:59:60Z"),
    *("2999-12-31T23:59:59Z", "2026-02-03T00:00:00+99:99", "2026-03-02T12:00:00.0000001Z"),
    *("0001-01-01", "9999-12-31", "2000-01-01", "2999-12-31", "2999-12", "2000-01"),
]
TEXTS = [
    *("", " ", "*", "/", "..", "%", "%s{0}", "'\"\\", "a\nb", "\x1b[2J", "[/x]", "<b>", "&*"),
    *("\0", "a\0b", "\ud800", "a\udfffb", "\uffff", "\u202e", "\u0130" * 256, "\U0001f4b8" * 256),
    *("x" * 257, "x" * 70_000, "\u0663", "\u00b2", "tag:", "a/b/c", "null", "true"),
    *("NaN", "sNaN", "-Infinity", "-0", "1e400", "1e-400", "1e-999999999", "0e999999999"),
    *("1_0", "9" * 30, "9" * 5000, "1000000000", "0.0000000001"),
]
SHAPES = [
    *(None, True, False, [], {}, [None], [[]], [{}], {"": None}, {"\ud800": 1}, {"\0": 1}),
    *(Raw("[" * depth + "]" * depth) for depth in (17, 33, 120, 900, 20_000)),
    *(Raw('{"a":' * depth + "1" + "}" * depth) for depth in (15, 33, 120, 900, 20_000)),
]


def as_json(value):
    match value:
        case Raw(text):
            return text
        case dict():
            return "{" + ",".join(f"{json.dumps(k)}:{as_json(v)}" for k, v in value.items()) + "}"
        case list():
            return "[" + ",".join(map(as_json, value)) + "]"
    return json.dumps(value)


def odd_value(chance, like=None):
    """Mostly of the kind that it replaces, which gets further than another would."""
    kinds = [NUMBERS, DATES, TEXTS, SHAPES]
    if isinstance(like, str):
        kinds += 4 * [DATES if like[:2] == "20" and like[4:5] == "-" else TEXTS]
    elif isinstance(like, int | float):
        kinds += 4 * [NUMBERS]
    return copy.deepcopy(chance.choice(chance.choice(kinds)))


def odd_text(chance, like=None):
    value = odd_value(chance, like)
    return value if isinstance(value, str) else as_json(value)


def places(value):
    """Each (holder, key) within it."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def mutated(chance, document):
    """A copy with one or two things replaced, removed, renamed or repeated."""
    root = [copy.deepcopy(document)]
    for _ in range(chance.choice((1, 1, 1, 2))):
        holder, key = chance.choice(list(places(root)))
        if holder is root or chance.random() < 0.8:
            holder[key] = odd_value(chance, holder[key])
        elif chance.random() < 0.5:
            del holder[key]
        elif isinstance(holder, dict):
            holder[chance.choice(TEXTS)] = holder.pop(key)
        else:
            holder.append(copy.deepcopy(holder[key]))
    return root[0]


def damaged(chance, content):
    """Cut short, or with a few bytes changed."""
    at = chance.randrange(len(content))
    if b"://" in content or chance.random() < 0.2:
        return content[:at]
    return content[:at] + chance.randbytes(chance.randint(0, 3)) + content[at + 1 :]


def spoilt(chance, document):
    """As bytes, which are mostly still JSON."""
    if chance.random() < 0.1:
        return damaged(chance, as_json(document).encode())
    return as_json(mutated(chance, document)).encode()


def extreme(chance, schema, definitions):
    """A value at the edge of what a JSON Schema allows, so that it gets past validation."""

    def within(inner):
        return extreme(chance, inner if isinstance(inner, dict) else {}, definitions)

    if "$ref" in schema:
        return within(definitions[schema["$ref"].rpartition("/")[2]])
    if "anyOf" in schema:
        return within(chance.choice([one for one in schema["anyOf"] if one != {"type": "null"}]))
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema.get("type"):
        case "boolean":
            return chance.random() < 0.5
        case "integer" | "number" | ["number", "string"]:
            return chance.choice([schema.get("minimum", 0), 1, schema.get("maximum", 2**63)])
        case "string":
            return chance.choice(DATES if "format" in schema else [*TEXTS, *DATES[-2:]])
        case "array":
            return [within(schema.get("items")) for _ in range(chance.randint(0, 2))]
        case "object" if "properties" in schema:
            fields, required = schema["properties"], schema.get("required", ())
            chosen = (name for name in fields if name in required or chance.random() < 0.2)
            return {name: within(fields[name]) for name in chosen}
        case "object":
            return {chance.choice(["a", *TEXTS]): within(schema.get("additionalProperties"))}
    return odd_value(chance)
