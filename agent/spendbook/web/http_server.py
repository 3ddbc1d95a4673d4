"""Serve a web application over HTTP, as the whole process or beside other work."""

import gc
import logging
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

GRACE_SECONDS = 10
"""Requests in flight have this long to finish, once a signal says to stop."""
_CLEAN_UP_SECONDS_MAX = 10

logger = logging.getLogger(__name__)


class StartFailed(Exception):
    """The application did not start, and the log says why."""


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield listener


def serve_until_stopped(
    app: ASGIApp, listener: socket.socket, on_ready: Callable[[], object], **options: Any
) -> None:
    """Serve until a signal says to stop. `options` go to uvicorn."""

    def ready() -> None:
        _tune_garbage_collection()
        on_ready()

    def stopping() -> None:
        logger.info("Stopping", extra={"requests_in_flight": len(server.server_state.tasks)})
        last_resort.start()

    server = _Server(_config(app, options), ready, stopping)
    seconds = (server.config.timeout_graceful_shutdown or 0) + _CLEAN_UP_SECONDS_MAX
    last_resort = threading.Timer(seconds, _give_up, [seconds])
    with ExitStack() as cleanup:
        cleanup.callback(last_resort.cancel)
        # Once stopped, uvicorn passes each signal to the handler that it found, and the default
        # one would make a clean stop look like a kill.
        for stop in (signal.SIGINT, signal.SIGTERM):
            cleanup.callback(signal.signal, stop, signal.signal(stop, server.handle_exit))
        server.run([listener])
    logger.info("Stopped")


@contextmanager
def serving_in_a_thread(app: ASGIApp, listener: socket.socket, **options: Any) -> Iterator[None]:
    """Serve for the length of a `with` block. This can raise StartFailed."""
    has_tried = threading.Event()
    server = _Server(_config(app, options), has_tried.set)

    def serve() -> None:
        try:
            server.run([listener])
        finally:
            has_tried.set()

    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    has_tried.wait()
    if not server.started:
        raise StartFailed
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _config(app: ASGIApp, options: dict[str, Any]) -> uvicorn.Config:
    usual: dict[str, Any] = {"lifespan": "on", "timeout_graceful_shutdown": GRACE_SECONDS}
    return uvicorn.Config(
        app,
        http="httptools",  # Unlike h11, it refuses a chunked body that also states a length.
        ws="none",
        log_config=None,
        access_log=False,
        timeout_keep_alive=75,
        **usual | options,
    )


class _Server(uvicorn.Server):
    def __init__(
        self,
        config: uvicorn.Config,
        on_ready: Callable[[], object],
        on_stopping: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(config)
        self._on_ready = on_ready
        self._on_stopping = on_stopping

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stopping()
        await super().shutdown(sockets)


def _tune_garbage_collection() -> None:
    gc.freeze()  # A full collection then skips the modules, and pauses for far less.
    gc.set_threshold(50_000)  # A batch's objects are then mostly freed before any collection.


def _give_up(seconds: float) -> None:
    # Nothing can interrupt a thread that waits for the database. What was answered is committed.
    logger.error("Stopped by force: the database gave no answer in %s seconds", seconds)
    os._exit(1)
