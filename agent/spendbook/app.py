"""The web application: which path serves what, and what runs beside it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from sqlalchemy import select
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from spendbook.auth import error_response
from spendbook.background import running
from spendbook.protocol.profiles import TELEMETRY_AGENT
from spendbook.protocol.routes import agent_routes
from spendbook.settings import Settings
from spendbook.storage import ensure_admin_key
from spendbook_skills.accounting.upkeep import record_expiries
from spendbook_skills.dispatch.service import Service
from spendbook_skills.ledger.keys import Keyring
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.tables import Head
from spendbook_skills.ledger.tasks import retire_tasks
from spendbook_skills.schemas.errors import Unavailable
from spendbook_skills.schemas.periods import DAY

BODY_BYTES_MAX = 16 * 1024 * 1024


def create_app(settings: Settings, ledger: Ledger) -> Starlette:
    """The application closes the ledger when it stops."""
    service = Service("telemetry", TELEMETRY_AGENT.operations, ledger)
    retention = round(settings.task_retention_days * DAY)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        await ensure_admin_key(ledger, settings)
        async with running(
            (1, partial(record_expiries, ledger)),
            (min(60, retention / 1000), lambda: retire_tasks(ledger, ledger.clock() - retention)),
        ):
            yield
        await ledger.close()

    async def healthy(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        try:
            await ledger.read(lambda s: s.connection.execute(select(Head.table).limit(1)).all())
        except Unavailable as error:
            return error_response(503, "unavailable", str(error), Retry_After="1")
        return await healthy(request)

    routes = [
        *agent_routes(TELEMETRY_AGENT, service, Keyring(ledger), settings.base_url),
        Route("/healthz", healthy),
        Route("/readyz", ready),
    ]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=BODY_BYTES_MAX)
