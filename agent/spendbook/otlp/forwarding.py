"""Sends accepted events on to a collector. It trails the ledger, so no write waits for it."""

import asyncio
import logging
from functools import partial

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from sqlalchemy import select

from spendbook import __version__
from spendbook.otlp.bodies import PROTOBUF
from spendbook.otlp.conventions import FORWARDED_BY
from spendbook.otlp.exporting import key_values, span_of
from spendbook.parts import Part, Site
from spendbook.peers.courier import Complaints, TryLater, cause_of
from spendbook_skills.accounting.counting import counted_events
from spendbook_skills.ledger import bookmarks
from spendbook_skills.ledger.book import load
from spendbook_skills.ledger.journal import ledger_id
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.outbox import ATTEMPT_SECONDS
from spendbook_skills.ledger.tables import Bookmark, StoredEvent
from spendbook_skills.ledger.writer import Job

SPANS_PER_REQUEST = 200

_READER = "otlp"

logger = logging.getLogger(__name__)


def forwarding_part(site: Site) -> Part:
    if site.settings.otlp_forward_url is None:
        return Part()
    forwarder = _Forwarder(site)
    return Part(chores=[(1, forwarder.run)], resources=[lambda: forwarder.http])


class _Forwarder:
    def __init__(self, site: Site) -> None:
        settings = site.settings
        self._ledger = site.ledger
        self._url = str(settings.otlp_forward_url)
        self._complaints = Complaints(site.ledger.clock)
        headers = {k: v.get_secret_value() for k, v in settings.otlp_forward_headers.items()}
        self.http = httpx.AsyncClient(headers=headers, timeout=ATTEMPT_SECONDS)

    async def run(self) -> None:
        """A batch from each book in turn, until none is behind or the collector fails."""
        while books := await self._ledger.read(partial(bookmarks.behind, reader=_READER)):
            for name in books:
                mark = await self._ledger.write(name, Job(partial(bookmarks.claim, reader=_READER)))
                if mark and not await self._forward(mark):
                    return

    async def _forward(self, mark: Bookmark) -> bool:
        body, last = await self._ledger.read(partial(self._batch_after, mark))
        try:
            async with asyncio.timeout(ATTEMPT_SECONDS):
                await self._post(body)
        except (TryLater, httpx.HTTPError, TimeoutError) as error:
            self._complaints.warn(f"Spans wait for the collector: {cause_of(error)}")
            await self._ledger.write(mark.book, Job(partial(bookmarks.postpone, claimed=mark)))
            return False
        await self._ledger.write(mark.book, Job(partial(bookmarks.move, claimed=mark, to=last)))
        return True

    async def _post(self, body: bytes) -> None:
        headers = {"Content-Type": PROTOBUF}
        async with self.http.stream("POST", self._url, content=body, headers=headers) as response:
            if response.status_code == 400:  # OTLP forbids a retry, which would block the rest.
                logger.error("The collector refused a batch of spans as bad data; it is skipped")
            elif not response.is_success:
                raise TryLater(f"it answered HTTP {response.status_code}")

    def _batch_after(self, mark: Bookmark, snapshot: Snapshot) -> tuple[bytes, int]:
        table = counted_events()
        query = select(table).where(table.c.book == mark.book, table.c.sequence > mark.sequence)
        query = query.order_by(table.c.sequence).limit(SPANS_PER_REQUEST)
        events = load(snapshot.connection, StoredEvent, query)
        export = ExportTraceServiceRequest()
        spans = export.resource_spans.add()
        resource = {"service.name": "spendbook", FORWARDED_BY: ledger_id(snapshot.connection)}
        spans.resource.attributes.extend(key_values(resource))
        scope = spans.scope_spans.add(spans=map(span_of, events)).scope
        scope.name, scope.version = "spendbook", __version__
        return export.SerializeToString(), events[-1].sequence if events else mark.sequence
