"""Who is calling: the holder of a bearer key."""

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from spendbook.settings import Settings
from spendbook_skills.ledger.keys import Keyring
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.errors import Unavailable


class Unauthenticated(Exception):
    pass


def error_response(status: int, code: str, message: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": {"code": code, "message": message}}, status, named)


def unavailable_response(error: Unavailable) -> Response:
    return error_response(503, "unavailable", str(error), Retry_After="1")


def bearer_secret(headers: Headers) -> str:
    scheme, _, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


class Gate:
    """Every entrance asks this. Its methods raise Unauthenticated and Unavailable."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self.keyring = Keyring(ledger)

    async def caller_in(self, headers: Headers) -> Caller:
        if not (secret := bearer_secret(headers)):
            raise Unauthenticated("send Authorization: Bearer KEY")
        return await self.holder_of(secret)

    async def holder_of(self, secret: str) -> Caller:
        if caller := await self.keyring.identify(secret):
            return caller
        raise Unauthenticated("this key is unknown or revoked")


class RequireKey:
    """Lets through only requests with a live key, and puts its holder in `scope["caller"]`."""

    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app = app
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond: ASGIApp = self._app
        try:
            scope["caller"] = await self._gate.caller_in(Headers(scope=scope))
        except Unavailable as error:
            respond = unavailable_response(error)
        except Unauthenticated as error:
            respond = error_response(401, "unauthenticated", str(error), WWW_Authenticate="Bearer")
        await respond(scope, receive, send)
