"""The states of a task, whatever protocol shows it."""

from enum import StrEnum


class TaskState(StrEnum):
    COMPLETED = "completed"
    REJECTED = "rejected"
    CANCELED = "canceled"
    AUTH_REQUIRED = "auth_required"
    INPUT_REQUIRED = "input_required"


WAITING = (TaskState.AUTH_REQUIRED, TaskState.INPUT_REQUIRED)
