"""Bearer keys on HTTP requests."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from spendbook_skills.ledger.keys import Keyring
from spendbook_skills.schemas.errors import Unavailable


def error_response(status: int, code: str, message: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": {"code": code, "message": message}}, status, named)


def bearer_secret(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class RequireKey:
    """Lets through only requests with a live key, and puts its holder in `scope["caller"]`."""

    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond: ASGIApp = self._app
        secret = bearer_secret(Headers(scope=scope))
        try:
            scope["caller"] = await self._keyring.identify(secret) if secret else None
        except Unavailable as error:
            respond = error_response(503, "unavailable", str(error), Retry_After="1")
        else:
            if scope["caller"] is None:
                cause = (
                    "this key is unknown or revoked" if secret else "send Authorization: Bearer KEY"
                )
                respond = error_response(401, "unauthenticated", cause, WWW_Authenticate="Bearer")
        await respond(scope, receive, send)
