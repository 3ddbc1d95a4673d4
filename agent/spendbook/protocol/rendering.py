"""The ledger's answers and tasks as A2A messages and tasks."""

import uuid
from typing import Any

from a2a import types as a2a

from spendbook_skills.dispatch.calls import Answer
from spendbook_skills.ledger.tables import Task
from spendbook_skills.schemas.tasks import TaskState

A2A_STATES = {state: a2a.TaskState.Value(f"TASK_STATE_{state.name}") for state in TaskState}


def as_message(answer: Answer, context_id: str) -> a2a.Message:
    message = text_message(answer.summary, context_id)
    message.parts.insert(0, _data_part(answer.data))
    return message


def text_message(text: str, context_id: str) -> a2a.Message:
    id = uuid.uuid4().hex
    return a2a.Message(
        message_id=id,
        context_id=context_id or id,
        role=a2a.Role.ROLE_AGENT,
        parts=[a2a.Part(text=text)],
    )


def as_task(task: Task, answer: Answer | None = None, *, with_result: bool = True) -> a2a.Task:
    """`answer` shows a repeated request's record as it is now, in place of the stored result."""
    answer = answer or Answer.of(task)
    shown = a2a.Task(id=task.id, context_id=task.context_id)
    shown.status.state = A2A_STATES[TaskState(task.state)]  # type: ignore[assignment]
    shown.status.timestamp.FromMilliseconds(task.updated_at)
    if task.state != TaskState.COMPLETED:
        explanation = shown.status.message
        explanation.CopyFrom(text_message(answer.summary, task.context_id))
        explanation.message_id, explanation.task_id = f"{task.id}-{task.updated_at}", task.id
    if with_result:
        parts = [_data_part(answer.data), a2a.Part(text=answer.summary)]
        shown.artifacts.add(artifact_id="result", name="result", parts=parts)
    return shown


def _data_part(data: dict[str, Any]) -> a2a.Part:
    part = a2a.Part(media_type="application/json")
    part.data.struct_value.update(data)
    return part
