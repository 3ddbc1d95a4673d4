"""Learning a peer's name and signing keys from its card."""

import httpx
from a2a.client import A2ACardResolver
from a2a.client.errors import A2AClientError
from a2a.utils.signing import SignatureVerificationError, create_signature_verifier
from jwt import PyJWK, PyJWKError

from spendbook.protocol.identity import JWKS_PATH
from spendbook_skills.ledger.signatures import ALGORITHM, BadSignature, Jwk, keys_in
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.extensions import OPERATOR_EXTENSION


async def identify(url: str, fingerprint: str | None) -> tuple[str, list[Jwk]]:
    """With a fingerprint, only that key is believed. Raises Refusal."""
    try:
        async with httpx.AsyncClient(timeout=10) as http:
            card = await A2ACardResolver(http, url).get_agent_card()
            keys = keys_in((await http.get(url + JWKS_PATH)).raise_for_status().content)
    except (A2AClientError, httpx.HTTPError, httpx.InvalidURL, BadSignature) as error:
        raise invalid("url", f"cannot get a card and signing keys there: {error}") from None
    if fingerprint and fingerprint != keys[0]["kid"]:
        raise invalid("fingerprint", f"the peer's key is another one: {keys[0]['kid']}")
    keys = keys[:1] if fingerprint else keys

    def key_named(kid: str | None, _: str | None) -> PyJWK:
        for key in keys:
            if key["kid"] == kid:
                return PyJWK(key)
        raise PyJWKError

    try:
        create_signature_verifier(key_named, [ALGORITHM])(card)
    except SignatureVerificationError:
        raise invalid("url", "its card is not signed by the keys that it lists") from None
    for extension in card.capabilities.extensions:
        if extension.uri == OPERATOR_EXTENSION and "operator_id" in extension.params:
            return str(extension.params["operator_id"]), keys
    raise invalid("url", "its card names no operator")
