"""Pack JSON text that is mostly hashes and well-known names into a third of its bytes.

Stored journal entries depend on this layout and on `_COMMON_TEXT`, so neither ever changes. Another
layout needs another format of entry.
"""

import re
import zlib
from itertools import chain

_HEX_RUN = re.compile("([0-9a-f][0-9a-f]{31})")  # A pattern is found sooner by a plain first digit.
_RUN_BYTES = 16

# JSON text has no control characters, so these two stand for what was taken out of it.
_RUN, _KNOWN = "\x01", "\x02"

_COMMON_TEXT = (
    b'{"accepted":1,"duplicates":0,"request_id":"\x01"}\n"checks":"amendments":"tags":{"trace_id":'
    b'"parent_reservation_id":"rsv_"goal_id":"cost_usd":"0.0","tokens":"ttl_seconds":"released"'
    b'"anthropic""claude-"on_expiry":"commit","org_id":'
    b'{"agent_id":"","capability":"&reason.generate","model":"gpt-","operation":"chat",'
    b'"provider":"openai","request_id":"\x01","state":"held","task_id":"",'
    b'"usage":{"input_tokens":,"output_tokens":'
    b'}}\n{"reservations":{"\x02":"\x01\x01"}}\n\x01\x01\n\x01\x01'
    b'{"request_id":"\x01","state":"committed"}\n{"events":"\x01\x01","postings":"\x01\x01",'
    b'"reservations":{"\x02":"\x01\x01"}}\n\x01\x01\n\x01\x01'
)
_WINDOW_BITS = -10  # A negative number leaves out zlib's header and checksum.
_MEMORY_LEVEL = 1  # Setting up a larger table would take longer than compressing does.
_DEFLATER = zlib.compressobj(6, zlib.DEFLATED, _WINDOW_BITS, _MEMORY_LEVEL, zdict=_COMMON_TEXT)


def pack(text: str, known: str | None) -> bytes:
    """Give the deflated text, then its hexadecimal runs as bytes. `known` is stored elsewhere."""
    pieces = _HEX_RUN.split(text.replace(known, _KNOWN) if known else text)
    deflater = _DEFLATER.copy()
    rest = deflater.compress(_RUN.join(pieces[::2]).encode()) + deflater.flush()
    return rest + bytes.fromhex("".join(pieces[1::2]))


def unpack(packed: bytes, known: str | None) -> str:
    """Give back the very text that was packed, or raise ValueError."""
    inflater = zlib.decompressobj(_WINDOW_BITS, _COMMON_TEXT)
    try:
        rest = inflater.decompress(packed).decode().split(_RUN)
    except zlib.error as error:
        raise ValueError(error) from None
    runs = inflater.unused_data.hex(" ", _RUN_BYTES).split()
    text = "".join(chain.from_iterable(zip(rest, [*runs, ""], strict=True)))
    return text.replace(_KNOWN, known or "")
