"""The web application: which path serves what, and what runs beside it."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from sqlalchemy import select
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from spendbook.auth import Gate, error_response
from spendbook.background import running
from spendbook.parts import Part, Site
from spendbook.peers.hooks import Hooks
from spendbook.protocol.push import push_part
from spendbook.settings import Settings
from spendbook.storage import ensure_admin_key
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.tables import Head
from spendbook_skills.ledger.tasks import retire_tasks
from spendbook_skills.schemas.errors import Unavailable
from spendbook_skills.schemas.periods import DAY

BODY_BYTES_MAX = 16 * 1024 * 1024

Assembly = Callable[[Site], list[Part]]


def create_app(settings: Settings, ledger: Ledger, assembly: Assembly) -> Starlette:
    """The application closes the ledger when it stops."""
    site = Site(settings, ledger, Gate(settings, ledger), Hooks(settings.allow_private))
    parts = [*assembly(site), push_part(site), _retention(site), _health(ledger)]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(ledger.close)
            await ensure_admin_key(ledger, settings)
            for resource in (one for part in parts for one in part.resources):
                await stack.enter_async_context(resource())
            async with running(*(chore for part in parts for chore in part.chores)):
                yield

    routes = [route for part in parts for route in part.routes]
    return Starlette(routes=routes, lifespan=lifespan, max_body_size=BODY_BYTES_MAX)


def _retention(site: Site) -> Part:
    ledger, kept = site.ledger, round(site.settings.task_retention_days * DAY)
    return Part(
        chores=[(min(60, kept / 1000), lambda: retire_tasks(ledger, ledger.clock() - kept))]
    )


def _health(ledger: Ledger) -> Part:
    async def healthy(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def ready(request: Request) -> Response:
        try:
            await ledger.read(lambda s: s.connection.execute(select(Head.table).limit(1)).all())
        except Unavailable as error:
            return error_response(503, "unavailable", str(error), Retry_After="1")
        return await healthy(request)

    return Part([Route("/healthz", healthy), Route("/readyz", ready)])
