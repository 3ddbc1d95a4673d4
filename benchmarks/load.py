"""A load generator light enough to leave the server a core: raw HTTP/1.1 on kept connections."""

import asyncio
import itertools
import json
import re
import statistics
import time
import uuid
from dataclasses import dataclass

import psutil
import uvloop

_CONTENT_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_numbers = itertools.count()


@dataclass(frozen=True)
class Target:
    port: int
    pid: int
    key: str = ""

    def cpu_seconds(self):
        server = psutil.Process(self.pid)
        return sum(sum(one.cpu_times()[:4]) for one in (server, *server.children(recursive=True)))


@dataclass(frozen=True)
class Work:
    body: object
    """Makes a request's body from a number that no other request has."""
    expected: bytes
    """An answer without this is a failure, and stops the benchmark."""
    items: int = 1
    path: str = "/a2a"
    content_type: str = "application/json"


@dataclass(frozen=True)
class Measure:
    rate: float
    median_ms: float
    p99_ms: float
    server_cpu_us: float
    """For each item."""
    generator_load: float
    """The share of one core that this process used."""


def send_message(part):
    message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": [part]}
    params = {"message": message, "configuration": {"historyLength": 0}}
    return json.dumps(
        {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
    ).encode()


def measure(target, work, callers, seconds):
    uvloop.run(_load(target, work, callers, seconds / 5))  # Warms up.
    server_cpu, own_cpu, start = target.cpu_seconds(), time.process_time(), time.perf_counter()
    latencies = sorted(uvloop.run(_load(target, work, callers, seconds)))
    elapsed, items = time.perf_counter() - start, len(latencies) * work.items
    return Measure(
        rate=items / elapsed,
        median_ms=1e3 * statistics.median(latencies),
        p99_ms=1e3 * latencies[len(latencies) * 99 // 100],
        server_cpu_us=1e6 * (target.cpu_seconds() - server_cpu) / items,
        generator_load=(time.process_time() - own_cpu) / elapsed,
    )


async def _load(target, work, callers, seconds):
    deadline = time.perf_counter() + seconds
    runs = await asyncio.gather(*(_caller(target, work, deadline) for _ in range(callers)))
    return list(itertools.chain(*runs))


async def _caller(target, work, deadline):
    reader, writer = await asyncio.open_connection("127.0.0.1", target.port)
    head = (
        f"POST {work.path} HTTP/1.1\r\nHost: 127.0.0.1:{target.port}\r\nA2A-Version: 1.0\r\n"
        f"Authorization: Bearer {target.key}\r\nContent-Type: {work.content_type}\r\n"
    ).encode()
    latencies = []
    while time.perf_counter() < deadline:
        body = work.body(next(_numbers))
        start = time.perf_counter()
        writer.write(b"%sContent-Length: %d\r\n\r\n%s" % (head, len(body), body))
        headers = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(_CONTENT_LENGTH.search(headers)[1]))
        latencies.append(time.perf_counter() - start)
        if not headers.startswith(b"HTTP/1.1 200") or work.expected not in answer:
            raise RuntimeError(f"an unexpected answer: {headers + answer[:1000]!r}")
    writer.close()
    return latencies
