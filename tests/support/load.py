"""Writers that keep a server busy, and what it acknowledged to them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.support.callers import event
from tests.support.servers import eventually


@contextmanager
def under_load(caller, writers=2):
    """Gives the growing list of replies. A request that fails meanwhile fails the test."""
    replies, enough = [], threading.Event()

    def write():
        while not enough.is_set():
            replies.append(caller.emit(events=[event("0.5"), event("0.25", agent_id="écrivain")]))
            replies.append(held := caller.reserve(cost_usd="2"))
            replies.append(caller.commit(reservation_id=held["reservation_id"], cost_usd="1"))

    with ThreadPoolExecutor(writers) as threads:
        running = [threads.submit(write) for _ in range(writers)]
        try:
            eventually(lambda: len(replies) >= 60)
            yield replies
        finally:
            enough.set()
            for writer in running:
                writer.result()
