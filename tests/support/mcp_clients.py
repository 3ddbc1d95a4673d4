"""The official MCP client, for tests that are not async."""

from contextlib import asynccontextmanager, contextmanager
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Tools:
    """`tools.reserve(cost_usd=1)` returns the client's CallToolResult."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def listed(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def start(self, name, /, **arguments):
        return self._portal.start_task_soon(self._call, name, arguments)

    async def _call(self, name, arguments):
        result = await self.client.call_tool(name, arguments)
        # The client does this only for results that are no errors; other clients do it for all.
        await self.client.session.validate_tool_result(name, result)
        return result

    def call(self, name, /, **arguments):
        return self.start(name, **arguments).result()

    def __getattr__(self, name):
        return partial(self.call, name)


@contextmanager
def mcp_tools(server, key=None, mode="auto", auth=None):
    @asynccontextmanager
    async def connected():
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with httpx2.AsyncClient(headers=headers, auth=auth, timeout=60) as http:
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with Client(transport, mode=mode) as client:
                yield client

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connected()) as one:
        yield Tools(portal, one)
