"""An application is put together from components, which share one context."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from spendbook.settings import Settings
from spendbook.web.auth import Gate
from spendbook.web.periodic_tasks import PeriodicTask
from spendbook_skills.ledger.ledger import Ledger


@dataclass(frozen=True)
class AppContext:
    """All the components of one server share these."""

    settings: Settings
    ledger: Ledger
    gate: Gate


@dataclass(frozen=True)
class Component:
    routes: Sequence[BaseRoute] = ()
    periodic_tasks: Sequence[PeriodicTask] = ()
    resources: Sequence[Callable[[], AbstractAsyncContextManager[object]]] = ()
    """These are entered before the periodic tasks start, and left after they stop."""
    shortcuts: Mapping[str, ASGIApp] = field(default_factory=dict)
    """A small POST to one of these paths goes straight to its route's application."""
