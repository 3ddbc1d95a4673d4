"""Bearer keys on HTTP requests."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from spendbook_skills.ledger.keys import Keyring
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import Unavailable


class Unauthenticated(Exception):
    pass


def error_response(status: int, code: str, message: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": {"code": code, "message": message}}, status, named)


def bearer_secret(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def caller_in(headers: Headers, keyring: Keyring) -> Caller:
    """Raises Unauthenticated and Unavailable."""
    if not (secret := bearer_secret(headers)):
        raise Unauthenticated("send Authorization: Bearer KEY")
    if caller := await keyring.identify(secret):
        return caller
    raise Unauthenticated("this key is unknown or revoked")


class RequireKey:
    """Lets through only requests with a live key, and puts its holder in `scope["caller"]`."""

    def __init__(self, app: ASGIApp, keyring: Keyring) -> None:
        self._app = app
        self._keyring = keyring

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond: ASGIApp = self._app
        try:
            scope["caller"] = await caller_in(Headers(scope=scope), self._keyring)
        except Unavailable as error:
            respond = error_response(503, "unavailable", str(error), Retry_After="1")
        except Unauthenticated as error:
            respond = error_response(401, "unauthenticated", str(error), WWW_Authenticate="Bearer")
        await respond(scope, receive, send)
