"""Build the web application from its components' routes, resources and periodic tasks."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.types import ASGIApp

from spendbook.a2a.push import push_component
from spendbook.monitoring.counts import Counts
from spendbook.monitoring.health import health_component
from spendbook.monitoring.metrics import metrics_component
from spendbook.monitoring.traffic import Traffic
from spendbook.settings import BODY_BYTES_MAX, Settings
from spendbook.web.auth import Gate
from spendbook.web.body_timeout import LimitUploadTime
from spendbook.web.component import AppContext, Component
from spendbook.web.data_folder import check_secret_key, ensure_admin_key
from spendbook.web.periodic_tasks import running
from spendbook.web.shortcuts import Shortcuts
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.messaging.tasks import retire_tasks
from spendbook_skills.schemas.periods import DAY

ComponentFactory = Callable[[AppContext], list[Component]]


def create_app(settings: Settings, ledger: Ledger, make_components: ComponentFactory) -> ASGIApp:
    """Build the application, which closes the ledger when it stops."""
    app_context = AppContext(settings, ledger, Gate(settings, ledger))
    ledger.observer = counts = Counts()
    monitoring = health_component(ledger), metrics_component(app_context, counts)
    components = [
        *make_components(app_context),
        push_component(app_context),
        _retention(app_context),
        Component(periodic_tasks=[(1, ledger.watch_schema)]),
        *monitoring,
    ]

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.push_async_callback(ledger.close)
            await ensure_admin_key(ledger, settings)
            await check_secret_key(ledger)
            for resource in (one for component in components for one in component.resources):
                await stack.enter_async_context(resource())
            async with running(
                *(task for component in components for task in component.periodic_tasks)
            ):
                yield

    routes = [route for component in components for route in component.routes]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(LimitUploadTime)],
        lifespan=lifespan,
        max_body_size=BODY_BYTES_MAX,
    )
    shortcuts = {path: one for component in components for path, one in component.shortcuts.items()}
    # Traffic is outermost, so that it also sees Starlette's own answers, such as a 413 or a 500.
    return Traffic(Shortcuts(app, shortcuts), counts)


def _retention(app_context: AppContext) -> Component:
    ledger, kept = app_context.ledger, round(app_context.settings.task_retention_days * DAY)
    return Component(
        periodic_tasks=[(min(60, kept / 1000), lambda: retire_tasks(ledger, ledger.clock() - kept))]
    )
