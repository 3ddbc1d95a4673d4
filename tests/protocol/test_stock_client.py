import asyncio
import uuid

import httpx
import pytest
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState

from tests.protocol.main_job import every_way, run_main_job
from tests.support.callers import Operations, Reply
from tests.support.servers import ADMIN_KEY


class StockClient(Operations):
    def __init__(self, runner, client):
        self.runner, self.client = runner, client

    def send(self, payload):
        async def events():
            request = SendMessageRequest(message=new_data_message(payload, role=Role.ROLE_USER))
            return [event async for event in self.client.send_message(request)]

        first, *_ = self.runner.run(events())
        if first.HasField("message"):
            return Reply(get_data_parts(first.message.parts)[0], None)
        state = TaskState.Name(first.task.status.state).removeprefix("TASK_STATE_").lower()
        return Reply(get_data_parts(first.task.artifacts[0].parts)[0], None, first.task.id, state)


@pytest.mark.parametrize(("binding", "mode"), every_way)
def test_the_stock_client_runs_the_main_job_from_a_url_and_a_key(server, binding, mode):
    seen = set()

    async def note(response):
        if response.request.method == "POST":
            streamed = "event-stream" in response.headers["content-type"]
            seen.add((response.url.path == "/a2a", streamed))

    http = httpx.AsyncClient(
        headers={"Authorization": f"Bearer {ADMIN_KEY}"},
        timeout=60,
        event_hooks={"response": [note]},
    )
    config = ClientConfig(
        httpx_client=http, streaming=mode == "streaming", supported_protocol_bindings=[binding]
    )
    with asyncio.Runner() as runner:
        client = runner.run(create_client(server.url, client_config=config))
        run_main_job(server, StockClient(runner, client), uuid.uuid4().hex)
        runner.run(client.close())
    assert seen == {(binding == "JSONRPC", mode == "streaming")}
