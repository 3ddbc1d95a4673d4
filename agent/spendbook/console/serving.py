"""The console as a part of an application."""

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from spendbook.lazily import Lazily
from spendbook.parts import Part, Site
from spendbook_skills.dispatch.service import Service


def console_part(site: Site, ledger: Service, escalation: Service) -> Part:
    def build() -> ASGIApp:
        from spendbook.console.routes import console_app
        from spendbook.console.visits import Console

        return console_app(Console(site, ledger, escalation))

    async def enter(_: Request) -> Response:
        return RedirectResponse("console/")  # Relative, for a proxy that adds a path.

    return Part([Route("/", enter), Route("/console", enter), Mount("/console", Lazily(build))])
