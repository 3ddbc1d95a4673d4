import asyncio
import json
import sys
import uuid

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.types import DataPart, Message, Role


async def main(url, key, binding, mode):
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        config = ClientConfig(
            httpx_client=http, streaming=mode == "streaming", supported_transports=[binding]
        )
        client = ClientFactory(config).create(await A2ACardResolver(http, url).get_agent_card())
        for line in sys.stdin:
            parts = [DataPart(data=json.loads(line))]
            message = Message(message_id=uuid.uuid4().hex, role=Role.user, parts=parts)
            *_, last = [event async for event in client.send_message(message)]
            if isinstance(last, Message):
                reply = {"data": last.parts[0].root.data}
            else:
                task, _ = last
                data = task.artifacts[0].parts[0].root.data
                reply = {"data": data, "task_id": task.id, "task_state": task.status.state.value}
            print(json.dumps(reply), flush=True)


asyncio.run(main(*sys.argv[1:]))
