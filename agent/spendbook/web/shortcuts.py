"""A small request to a busy path skips the router, and the layers that could only pass it on."""

from collections.abc import Mapping

from starlette.middleware.errors import ServerErrorMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from spendbook.web.body_timeout import LimitUploadTime
from spendbook.web.throttle import SMALL_BYTES_MAX


class Shortcuts:
    def __init__(self, app: ASGIApp, by_path: Mapping[str, ASGIApp]) -> None:
        """`by_path` has the applications that `app` would route a POST to."""
        self._app = app
        self._by_path = {
            path: ServerErrorMiddleware(LimitUploadTime(one)) for path, one in by_path.items()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        shortcut = self._by_path.get(scope["path"]) if scope.get("method") == "POST" else None
        await (shortcut if shortcut and _is_small(scope) else self._app)(scope, receive, send)


def _is_small(scope: Scope) -> bool:
    """The HTTP server has checked the stated length, and delivers no more than that."""
    for name, value in scope["headers"]:
        if name == b"content-length":
            return int(value) <= SMALL_BYTES_MAX
    return False
