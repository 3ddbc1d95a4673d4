"""Why a call got no answer. An answer that refuses the request is a `Refusal` instead."""


class CallFailed(Exception):
    """The agent gave no answer that can be used; the message says why."""


class KeyRefused(CallFailed):
    """The key is missing, unknown or revoked."""


class Unreachable(CallFailed):
    """Every attempt failed. A write may have happened, so repeat it with the same request id."""

    def __init__(self, cause: str, request_id: str) -> None:
        super().__init__(cause, request_id)
        self.cause = cause
        self.request_id = request_id

    def __str__(self) -> str:
        return self.cause
