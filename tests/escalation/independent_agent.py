"""Somebody else's escalation agent: the SDK's default handler, with its tasks in memory.

Run with a port and a key. `GET /cases` shows what it received; `POST /cases/ID` answers one.
"""

import asyncio
import sys

import uvicorn
from a2a.helpers import get_data_parts, new_data_part, new_task_from_user_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

port, key = int(sys.argv[1]), sys.argv[2]
cases, answers = {}, {}


class AskAPerson(AgentExecutor):
    async def execute(self, context, event_queue):
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        if context.call_context.state["headers"].get("authorization") != f"Bearer {key}":
            return await updater.reject()
        [request] = get_data_parts(context.message.parts)
        id = request["escalation_id"]
        answers[id] = asyncio.get_running_loop().create_future()
        cases[task.id] = {"request": request, "message_id": context.message.message_id}
        await updater.start_work()
        await updater.add_artifact([new_data_part({"escalation_id": id} | await answers[id])])
        return await updater.complete()

    async def cancel(self, context, event_queue):
        cases[context.task_id]["withdrawn"] = True
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


async def show(_):
    return JSONResponse(list(cases.values()))


async def answer(request):
    answers[request.path_params["id"]].set_result(await request.json())
    return JSONResponse({})


url = f"http://127.0.0.1:{port}/rpc"
card = AgentCard(
    name="Front desk",
    capabilities=AgentCapabilities(),
    supported_interfaces=[
        AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
    ],
)
routes = [
    *create_agent_card_routes(card),
    *create_jsonrpc_routes(DefaultRequestHandler(AskAPerson(), InMemoryTaskStore(), card), "/rpc"),
    Route("/cases", show),
    Route("/cases/{id}", answer, methods=["POST"]),
]
uvicorn.run(Starlette(routes=routes), port=port, log_level="error")
