"""An OAuth issuer, played on loopback."""

import time
import uuid
from contextlib import contextmanager
from urllib.parse import parse_qs

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from tests.support.stand_ins import stand_in

AUDIENCE = "https://spendbook.example"

_NEW_KEY = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class MockIssuer:
    def __init__(self):
        self.audience = AUDIENCE
        self.published = []
        self.metadata = {}
        self.outage = None
        """The status and body that it answers everything with."""
        self.fetches = 0
        self.rotate()

    def rotate(self, algorithm="ES256", *, publish=True, key=None):
        """Sign with a new key from now on."""
        self.algorithm, self.key = algorithm, key or _NEW_KEY[algorithm]()
        self.kid = uuid.uuid4().hex
        if publish:
            public = jwt.get_algorithm_by_name(algorithm).to_jwk(self.key.public_key(), True)
            self.published.append(public | {"kid": self.kid})

    def token(self, role="agent", headers=None, **claims):
        """A claim or header that is None is left out."""
        usual = {
            "iss": self.url,
            "aud": self.audience,
            "sub": "ada",
            "jti": uuid.uuid4().hex,
            "exp": int(time.time()) + 600,
            "scope": f"openid spendbook:{role}",
            "org_id": "acme",
        }
        claims, headers = _given(usual | claims), _given({"kid": self.kid} | (headers or {}))
        return jwt.encode(claims, self.key, self.algorithm, headers)

    def handle(self, request):
        if self.outage:
            self.fetches += 1
            request.answer(*self.outage)
        elif request.path == "/keys":
            self.fetches += 1
            request.answer(200, {"keys": self.published})
        elif request.path == "/.well-known/openid-configuration":
            request.answer(200, self._usual_metadata() | self.metadata)
        elif request.path == "/token":
            form = {name: value for name, [value] in parse_qs(request.body.decode()).items()}
            token = self.token(aud=form["resource"], scope=form["scope"], sub="robot")
            request.answer(200, {"access_token": token, "token_type": "Bearer", "expires_in": 600})
        else:
            request.answer(404)

    def _usual_metadata(self):
        return {
            "issuer": self.url,
            "jwks_uri": f"{self.url}/keys",
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "response_types_supported": ["code"],
        }


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


@contextmanager
def mock_issuer():
    issuer = MockIssuer()
    with stand_in(issuer.handle) as issuer.url:
        yield issuer
