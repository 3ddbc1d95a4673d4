"""Blocking steps, for a coroutine."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")


@cache
def _threads(pid: int) -> ThreadPoolExecutor:
    # The loop's own pool is small, and shared with name lookups.
    return ThreadPoolExecutor(32, "spendbook")


async def to_the_end(step: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """A cancelled caller still waits for the step, so that it knows what there is to undo."""
    running = asyncio.get_running_loop().run_in_executor(_threads(os.getpid()), step, *arguments)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])
        running.exception()
        raise
