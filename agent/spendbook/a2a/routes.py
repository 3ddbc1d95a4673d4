"""Route one agent's requests. Its card and contracts are public, and A2A needs a key."""

from collections.abc import Awaitable, Callable
from functools import cache, partial

from a2a.server.context import ServerCallContext
from a2a.server.routes import (
    DefaultServerCallContextBuilder,
    create_agent_card_routes,
    create_rest_routes,
)
from a2a.types import AgentCard
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route

from spendbook.a2a.bodies import (
    Refuse,
    RequireReadableBody,
    jsonrpc_refusal,
    rest_refusal,
)
from spendbook.a2a.card import add_oauth, agent_card
from spendbook.a2a.contracts import CONTRACTS_PATH, documents
from spendbook.a2a.dispatcher import Dispatcher
from spendbook.a2a.handler import LedgerHandler
from spendbook.a2a.profiles import Profile
from spendbook.web.auth import RequireKey
from spendbook.web.component import AppContext, Component
from spendbook.web.rejections import Rejection
from spendbook_skills.dispatch.service import Service

SignCard = Callable[[AgentCard], Awaitable[AgentCard]]

_ENDPOINTS = ("/a2a", "/a2a/")
"""Clients that treat the card's URL as a base add a slash to it."""


class _CallerContext(DefaultServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        context = super().build(request)
        context.state["caller"] = request.scope["caller"]
        return context


def agent_component(
    app_context: AppContext,
    profile: Profile,
    service: Service,
    *paths: str,
    sign: SignCard | None = None,
) -> Component:
    """Serve the agent under each of the paths, or at the root if none is given."""
    routes = [
        one for path in paths or [""] for one in _routes(app_context, profile, service, path, sign)
    ]
    at_the_root = (one for one in routes if isinstance(one, Route) and one.path in _ENDPOINTS)
    return Component(routes, shortcuts={one.path: one.app for one in at_the_root})


def _routes(
    app_context: AppContext, profile: Profile, service: Service, path: str, sign: SignCard | None
) -> list[BaseRoute]:
    card = agent_card(profile, app_context.settings.base_url + path)
    add_oauth(card, profile, app_context.settings)
    handler = LedgerHandler(app_context, profile, card, service)
    jsonrpc = Dispatcher(handler, _CallerContext(), enable_v0_3_compat=True)
    rest = create_rest_routes(handler, _CallerContext(), enable_v0_3_compat=True)
    published = cache(partial(documents, profile))

    def guards(refuse: Refuse) -> list[Middleware]:
        return [Middleware(RequireKey, app_context.gate), Middleware(RequireReadableBody, refuse)]

    async def contract(request: Request) -> Response:
        if document := published().get(request.path_params["name"]):
            return JSONResponse(document)
        return Rejection(404, "not_found", "the agent card links every contract").as_json()

    routes: list[BaseRoute] = [
        *(
            Route(endpoint, jsonrpc, methods=["POST"], middleware=guards(jsonrpc_refusal))
            for endpoint in _ENDPOINTS
        ),
        Mount("/a2a", routes=rest, middleware=guards(rest_refusal)),
        *create_agent_card_routes(card, sign, cache_control="public, max-age=300"),
        Route(f"/{CONTRACTS_PATH}/{{name}}", contract),
    ]
    return [Mount(path, routes=routes)] if path else routes
