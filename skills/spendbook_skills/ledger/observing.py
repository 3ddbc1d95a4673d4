"""What a ledger tells whoever keeps count of its work."""

from typing import Any, Literal

Ending = Literal["done", "denied", "waiting", "repeated", "refused", "unavailable", "failed"]


class Observer:
    """Ignores it all. A subclass is called on the event loop: it must be quick, and not raise."""

    def answered(
        self, service: str, operation: str, ending: Ending, result: dict[str, Any], seconds: float
    ) -> None:
        """`operation` is one of the service's, or `unknown`: never a caller's own text."""

    def committed(self, jobs: int, seconds: float, *, failed: bool) -> None:
        """Once for each batch of the writer. The time includes the wait for its book's lock."""
