"""Reserve and commit with the stock a2a-sdk client, and nothing from Spendbook.

Usage: SPENDBOOK_KEY=... python examples/stock_client.py http://127.0.0.1:8700 0.50
"""

import asyncio
import os
import sys
from typing import Any

import httpx
from a2a.client import Client, ClientConfig, create_client
from a2a.helpers import get_data_parts, new_data_message
from a2a.types import Role, SendMessageRequest, TaskState


async def call(client: Client, **request: Any) -> tuple[TaskState, dict[str, Any]]:
    message = new_data_message(request, role=Role.ROLE_USER)
    [reply] = [one async for one in client.send_message(SendMessageRequest(message=message))]
    if reply.HasField("message"):  # A pure read leaves no task.
        return TaskState.TASK_STATE_COMPLETED, get_data_parts(reply.message.parts)[0]
    result = get_data_parts(reply.task.artifacts[0].parts)[0]
    if "error" in result:
        sys.exit(f"Refused: {result['error']['message']}")
    return reply.task.status.state, result


async def main(url: str, cost_usd: str) -> None:
    # The key travels in the HTTP client that the SDK is given.
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {os.environ['SPENDBOOK_KEY']}"})
    config = ClientConfig(httpx_client=http, streaming=False)
    async with await create_client(url, client_config=config) as client:
        state, reservation = await call(client, op="reserve", cost_usd=cost_usd, tokens=2000)
        # A denial raises nothing: it is a task in the state REJECTED.
        if state == TaskState.TASK_STATE_REJECTED:
            sys.exit(f"Denied: {reservation['reason']}")
        if state != TaskState.TASK_STATE_COMPLETED:
            sys.exit(f"Waiting for a person: {reservation['escalation_id']}")

        # The work goes here. Then commit what it really used.
        id = reservation["reservation_id"]
        await call(client, op="commit", reservation_id=id, cost_usd=cost_usd, tokens=1200)

        _, report = await call(client, op="cost_report")
        # Money comes as exact strings. Counts come as floats, the only numbers in a data part.
        print(f"Spent ${report['total']['cost_usd']} and {int(report['total']['tokens'])} tokens")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
