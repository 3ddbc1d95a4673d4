"""Render the ledger's answers and tasks in A2A's JSON form."""

import uuid
from typing import Any

from a2a import types as a2a
from google.protobuf.json_format import ParseDict

from spendbook_skills.dispatch.calls import Answer
from spendbook_skills.ledger.tables import Task
from spendbook_skills.schemas.periods import rfc3339
from spendbook_skills.schemas.tasks import TaskState

Document = dict[str, Any]

A2A_STATES = {state.value: f"TASK_STATE_{state.name}" for state in TaskState}


def answer_document(answer: Answer, context_id: str) -> Document:
    if answer.task:
        return {"task": task_document(answer.task, answer)}
    return {"message": message_document(_parts(answer), context_id)}


def message_document(parts: list[Document], context_id: str) -> Document:
    id = uuid.uuid4().hex
    return {"messageId": id, "contextId": context_id or id, "role": "ROLE_AGENT", "parts": parts}


def task_document(task: Task, answer: Answer | None = None) -> Document:
    """Render a task with its stored result, or with `answer` in its place.

    A repeated request gives an `answer`, to show its record as that is now.
    """
    answer = answer or Answer.of(task)
    context_id = task.context_id or task.id  # A retired task does not store its id twice.
    status: Document = {"state": A2A_STATES[task.state], "timestamp": rfc3339(task.updated_at)}
    if task.state != TaskState.COMPLETED:
        status["message"] = message_document([{"text": answer.summary}], context_id) | {
            "messageId": f"{task.id}-{task.updated_at}",
            "taskId": task.id,
        }
    result = {"artifactId": "result", "name": "result", "parts": _parts(answer)}
    return {"id": task.id, "contextId": context_id, "status": status, "artifacts": [result]}


def as_reply(document: Document) -> a2a.Task | a2a.Message:
    reply = ParseDict(document, a2a.SendMessageResponse())
    return reply.task if reply.HasField("task") else reply.message


def as_task(task: Task, *, with_result: bool = True) -> a2a.Task:
    document = task_document(task)
    if not with_result:
        del document["artifacts"]
    return ParseDict(document, a2a.Task())


def status_update(task: a2a.Task) -> a2a.TaskStatusUpdateEvent:
    return a2a.TaskStatusUpdateEvent(
        task_id=task.id, context_id=task.context_id, status=task.status
    )


def artifact_update(task: a2a.Task) -> a2a.TaskArtifactUpdateEvent:
    """Make the event that replaces the result that the caller has."""
    return a2a.TaskArtifactUpdateEvent(
        task_id=task.id, context_id=task.context_id, artifact=task.artifacts[0], last_chunk=True
    )


def _parts(answer: Answer) -> list[Document]:
    return [{"data": answer.data, "mediaType": "application/json"}, {"text": answer.summary}]
