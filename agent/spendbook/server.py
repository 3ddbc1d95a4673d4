"""Running the application in this process."""

import gc
import logging
import socket
from collections.abc import Callable

import uvicorn
from sse_starlette import EventSourceResponse

from spendbook.app import Assembly, create_app
from spendbook.settings import Settings
from spendbook.storage import ledger_at

PING_SECONDS = 2


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], object]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            gc.freeze()  # A full collection then skips the modules, and pauses for far less.
            self._on_ready()


def serve(settings: Settings, assembly: Assembly, on_ready: Callable[[Settings], object]) -> None:
    """Serve until a signal says to stop. `on_ready` gets the settings with the port in use.

    Raises OSError if the port or the data folder cannot be had, and DatabaseRefused.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # The SDK logs a stack trace for each malformed request, which lets callers flood the log.
    logging.getLogger("a2a").setLevel(logging.CRITICAL)
    # The stock client gives up after five silent seconds, and the SDK has no setting for pings.
    EventSourceResponse.DEFAULT_PING_INTERVAL = PING_SECONDS
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    with socket.create_server((settings.host, settings.port), family=family) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        settings = settings.model_copy(update={"port": listener.getsockname()[1]})
        config = uvicorn.Config(
            create_app(settings, ledger_at(settings), assembly),
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
        )
        _Server(config, lambda: on_ready(settings)).run([listener])
