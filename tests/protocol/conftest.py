from contextlib import closing

import httpx
import pytest

from tests.protocol.waiting import Webhook
from tests.support.servers import ADMIN_KEY


@pytest.fixture
def http(server):
    """Plain HTTP to the shared server, with its admin's key."""
    headers = {"Authorization": f"Bearer {ADMIN_KEY}"}
    with httpx.Client(base_url=server.url, headers=headers, timeout=60) as client:
        yield client


@pytest.fixture
def webhook():
    with closing(Webhook()) as listening:
        yield listening
