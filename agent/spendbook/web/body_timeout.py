"""Give up on a body that does not arrive, so that it keeps no place in its org's queue."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

BODY_SECONDS_MAX = 60


class _TooSlow(HTTPException):
    def __init__(self) -> None:
        cause = f"The body did not arrive within {BODY_SECONDS_MAX} seconds"
        super().__init__(408, cause, {"Connection": "close"})


class LimitUploadTime:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._without_timer: dict[asyncio.Timeout, float] = {}
        self._is_due = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        deadline: float | None = None
        is_coming = scope["type"] == "http"

        async def receive_in_time() -> Message:
            nonlocal deadline, is_coming
            if not is_coming:
                return await receive()
            # The time counts from the first read, as a request may have waited for its turn until
            # then.
            deadline = deadline or asyncio.get_running_loop().time() + BODY_SECONDS_MAX
            message = await self._receive_until(deadline, receive)
            is_coming = message.get("more_body", False)
            return message

        try:
            await self._app(scope, receive_in_time, send)
        except _TooSlow as error:
            response = PlainTextResponse(error.detail, error.status_code, error.headers)
            await response(scope, receive, send)

    async def _receive_until(self, deadline: float, receive: Receive) -> Message:
        """Most bodies are there already, so a read gets its timer only if it has to wait."""
        try:
            async with asyncio.timeout(None) as limit:
                self._without_timer[limit] = deadline
                if not self._is_due:
                    self._is_due = True
                    asyncio.get_running_loop().call_soon(self._set_timers)
                try:
                    return await receive()
                finally:
                    self._without_timer.pop(limit, None)
        except TimeoutError:
            raise _TooSlow from None

    def _set_timers(self) -> None:
        self._is_due = False
        while self._without_timer:
            limit, deadline = self._without_timer.popitem()
            limit.reschedule(deadline)
