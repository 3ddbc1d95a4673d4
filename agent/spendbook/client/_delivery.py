"""Takes the spool's records to the ledger. Each has its id for good, so a repeat is harmless."""

import logging
import threading
from itertools import groupby
from operator import itemgetter
from typing import Any

from spendbook.client._errors import CallFailed
from spendbook.client._rpc import Connection, exact_json
from spendbook.client._spool import Record, Spool
from spendbook_skills.schemas.errors import Refusal

_EVENTS_PER_BATCH = 500
_BATCH_CHARACTERS_MAX = 4 * 2**20

logger = logging.getLogger("spendbook")


class Delivery:
    """Its methods raise CallFailed, and then leave their records in the spool."""

    def __init__(self, connection: Connection, spool: Spool) -> None:
        self._connection = connection
        self._spool = spool
        self._one_at_a_time = threading.RLock()

    def send_all(self) -> None:
        with self._one_at_a_time:
            self.send_events()
            while records := self._spool.oldest("settlement", 100):
                for id, settlement in records:
                    self.send_settlement(id, settlement)

    def send_events(self) -> None:
        with self._one_at_a_time:
            while records := _fitting(self._spool.oldest("event", _EVENTS_PER_BATCH)):
                events: list[dict[str, Any]] = []
                for under, alike in groupby((one for _, one in records), itemgetter("under")):
                    named = self._named(under)
                    events += (named | one["fields"] for one in alike)
                self._emit(events)
                self._spool.remove(id for id, _ in records)

    def send_settlement(self, id: str, settlement: dict[str, Any]) -> dict[str, Any] | None:
        """The reservation as it then stands, unless the ledger refused the settlement."""
        fields, reservation = settlement["fields"], None
        try:
            named = {"request_id": id, **self._named(settlement["under"])}
            reservation = self._call(settlement["op"], fields | named)
        except Refusal as refusal:
            logger.error("Spendbook refused %s: %s", exact_json(settlement), refusal)
            if fields.get("events"):
                self._emit(fields["events"])
        self._spool.remove([id])
        return reservation

    def _named(self, under: dict[str, Any] | None) -> dict[str, Any]:
        """Spend that went ahead in an outage is recorded whether or not it is granted now."""
        if under is None or "plan" not in under:
            return under or {}
        plan = under["plan"]
        if above := self._named(under["parent"]):
            plan = {"parent_reservation_id": above["reservation_id"], **plan}
        try:
            held = self._call("reserve", plan)
        except Refusal:  # As for a model with no price, or a parent that now waits for a person.
            plain = {k: v for k, v in plan.items() if k not in ("model", "parent_reservation_id")}
            try:
                held = self._call("reserve", plain | {"request_id": f"{plan['request_id']}+"})
            except Refusal:
                return {}
        return {"reservation_id": held["reservation_id"]}

    def _emit(self, events: list[dict[str, Any]]) -> None:
        try:
            result = self._call("emit", {"events": events})
        except Refusal as refusal:  # The key may not emit. One with the right role still could.
            raise CallFailed(str(refusal)) from None
        for rejected in result["rejected"]:
            event = exact_json(events[rejected["index"]])
            logger.error("Spendbook rejected the event %s: %s", event, rejected["message"])

    def _call(self, op: str, fields: dict[str, Any]) -> dict[str, Any]:
        return self._connection.call(op, fields, retry=False).data


def _fitting(records: list[Record]) -> list[Record]:
    while len(records) > 1 and len(exact_json(records)) > _BATCH_CHARACTERS_MAX:
        records = records[: len(records) // 2]
    return records
