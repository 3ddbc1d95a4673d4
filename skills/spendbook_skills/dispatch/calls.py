"""A call gives one request a read of the ledger, or a write that happens once and leaves a task."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from spendbook_skills.accounting import finish
from spendbook_skills.accounting.policies import locks
from spendbook_skills.accounting.rendering import ReservationOutcome, rendered
from spendbook_skills.dispatch.permissions import Permission
from spendbook_skills.ledger import horizon
from spendbook_skills.ledger.book import Book, books_of, find
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.journal import EntryDraft
from spendbook_skills.ledger.ledger import Ledger, Snapshot
from spendbook_skills.ledger.messaging.tasks import is_answer_to, push, set_push_config, task_id_for
from spendbook_skills.ledger.tables import Entry, Keyed, Peer, PushConfig, StoredEvent, Task
from spendbook_skills.ledger.writer import Job, Preload
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.base import Receipt, Recorded, Result
from spendbook_skills.schemas.errors import Refusal
from spendbook_skills.schemas.orgs import book_of
from spendbook_skills.schemas.tasks import WAITING, TaskState, date_of_request

AskPeer = Callable[[Peer, dict[str, Any]], Awaitable[dict[str, Any] | None]]
"""Such a function returns a peer's answer to a read, or None if it gives none in time."""

Present = Callable[[Book, Task], Recorded | None]
"""Such a function returns an earlier request's result, with its record as that stands now."""


class Answer(Struct, frozen=True):
    data: dict[str, Any]
    summary: str
    task: Task | None = None
    """A request that only reads has no task."""

    @classmethod
    def of(cls, task: Task) -> "Answer":
        task = rendered(task)
        return cls(task.result, task.summary or "", task)


class Outcome(Struct, frozen=True):
    result: Recorded | ReservationOutcome
    org_id: str
    record_id: str | None = None
    state: TaskState = TaskState.COMPLETED
    details: dict[str, Any] = field(default_factory=dict)
    """The journal entry records these details of the outcome."""


class Call(Struct, dict=True):
    service_name: str
    ledger: Ledger
    ask_peer: AskPeer
    answer: Callable[["Call", dict[str, Any]], Awaitable[Answer]]
    permissions: Mapping[str, Permission]
    """This says who may use each operation of the service, by the operation's name."""
    caller: Caller
    request_id: str
    context_id: str | None
    operation: str = "unknown"
    fingerprint: str = ""
    push_config: Callable[[Task], PushConfig] | None = None
    """This says where to push the task's changes. It is stored with the task, so none is missed."""
    follows: Task | None = None
    """The request was sent into this waiting task, which was read before its book was locked."""
    keeps_task: bool = True
    """This is false where no sender can name the request again, to fetch or to repeat it."""
    repeated: bool = False
    books: dict[str | None, str | None] = field(default_factory=dict)
    """This has the book of each record that was looked up, or None if there is no such record."""

    @cached_property
    def task_id(self) -> str:
        return task_id_for(self.service_name, self.caller.id_space, self.request_id)

    async def read(self, look: Callable[[Snapshot], Result]) -> Answer:
        result = await self.ledger.read_for(book_of(self.caller.org_id), look)
        return Answer(result.as_data(), result.full_summary())

    async def book_holding(self, kind: type[Keyed | StoredEvent], id: str | None) -> str:
        """Only a peer, or a key that spans all orgs, has to look up which book a record is in."""
        if id and self._reaches_many_books and id not in self.books:
            await self.find_books(kind, [id])
        return self.books.get(id) or book_of(self.caller.home)

    async def find_books(self, kind: type[Keyed | StoredEvent], ids: Collection[str]) -> None:
        if ids and self._reaches_many_books:
            found = await self.ledger.look_up(
                lambda snapshot: books_of(snapshot.connection, kind, ids)
            )
            self.books |= {id: found.get(id) for id in ids}

    @property
    def _reaches_many_books(self) -> bool:
        return self.caller.spans_all or self.caller.role == "peer"

    def also(self, payload: dict[str, Any]) -> Awaitable[Answer]:
        """Answer a request that came inside this one, as if it had come alone."""
        return self.answer(replace(self, request_id=payload["request_id"]), payload)

    async def require_say_over_spend(self, org_id: str) -> None:
        """Refuse an admin who could free budget under a cap that is not theirs to change."""
        if not self.caller.spans_all:
            check = partial(locks.require_say_over_spend, self.caller, org_id)
            await self.ledger.look_up(lambda snapshot: check(snapshot.connection))

    async def is_repeat(self) -> bool:
        """Say whether the request ran before, for work ahead of `write` that must not recur."""
        task_id = self.task_id
        return bool(
            await self.ledger.look_up(lambda snapshot: find(snapshot.connection, Task, task_id))
        )

    async def write(
        self,
        book_name: str,
        decide: Callable[[Book], Outcome],
        *,
        preload: Preload | None = None,
        present: Present | None = None,
        weight: int = 1,
    ) -> Answer:
        """Commit a decision with its journal entry and its task, unless this request has one."""

        def want(book: Book) -> Iterator[None] | None:
            book.want(Task, [self.task_id])
            if book.head.archived_before:
                horizon.want_marks(book, self._ids_of_repeats())
            return preload(book) if preload else None

        def once(book: Book) -> Answer | Task:
            if earlier := book.get(Task, self.task_id):
                answer = self._repeat(book, rendered(earlier), present)
                self._keep_push_config(book, earlier)
                return answer
            self._refuse_if_archived(book)
            outcome = decide(book)
            entry = finish.finish_write(book, self.entry_draft(outcome))
            data, summary = _as_stored(outcome.result, entry)
            task = self.task(book, self.task_id, outcome.state, data, summary, outcome.record_id)
            if self.keeps_task:
                book.put(task)
            self._keep_push_config(book, task)
            return task

        done = await self.ledger.write(book_name, Job(once, want, weight))
        return done if isinstance(done, Answer) else Answer.of(done)

    async def refuse(self, refusal: Refusal) -> Answer:
        """A refusal gets a task of its own, so that a mended request can reuse the request id."""
        task_id = derived_id(self.task_id, self.fingerprint, refusal.message)

        def keep(book: Book) -> Answer:
            task = book.get(Task, task_id)
            if task is None or task.result is None:
                data = refusal.as_data()
                task = self.task(book, task_id, TaskState.REJECTED, data, str(refusal))
                if self.keeps_task:
                    book.put(task)
            self._keep_push_config(book, task)
            return Answer.of(task)

        job = Job(keep, lambda book: book.want(Task, [task_id]))
        return await self.ledger.write(book_of(self.caller.home), job)

    def entry_draft(self, outcome: Outcome) -> EntryDraft:
        details = {"request_id": self.request_id, **outcome.details}
        if self.caller.is_narrowed:
            bindings = {"org_id": self.caller.org_id, "agent_id": self.caller.agent_id}
            details["on_behalf_of"] = {name: value for name, value in bindings.items() if value}
        actor = self.caller.id
        return EntryDraft(
            self.operation, actor, outcome.org_id, outcome.record_id, details, self.fingerprint
        )

    def task(
        self,
        book: Book,
        id: str,
        state: TaskState,
        data: dict[str, Any],
        summary: str | None,
        record_id: str | None = None,
    ) -> Task:
        return Task(
            id=id,
            book=book.name,
            service=self.service_name,
            owner=self.caller.id,
            context_id=self.context_id or id,
            fingerprint=self.fingerprint,
            operation=self.operation,
            record_id=record_id or None,
            state=str(state),
            summary=summary,
            result=data,
            updated_at=book.now,
        )

    def _ids_of_repeats(self) -> Iterator[str]:
        """List the tasks that would make this request a harmful repeat, if they were archived."""
        if self.operation in horizon.SAFE_TO_REPEAT:
            return
        if self.operation != "reserve":
            yield self.task_id
            return
        # The client sends a refused reservation again, with a `+` after its request id.
        plain = self.request_id.removesuffix("+")
        for request_id in (plain, f"{plain}+"):
            yield task_id_for(self.service_name, self.caller.id_space, request_id)

    def _refuse_if_archived(self, book: Book) -> None:
        if before := book.head.archived_before:
            date = date_of_request(self.request_id)
            if any(horizon.may_be_archived(book, id, date) for id in self._ids_of_repeats()):
                raise horizon.archived("request_id", "and this request is older", before)

    def _keep_push_config(self, book: Book, task: Task) -> None:
        """Store a new push config and send it the task. A retry's is known, and gets nothing."""
        if self.push_config is None or task.result is None:
            return
        config = self.push_config(task)
        if not book.where(PushConfig, task_id=task.id, name=config.name):
            set_push_config(book, config)
            if task.state in WAITING:
                push(book, config, task)

    def _repeat(self, book: Book, earlier: Task, present: Present | None) -> Answer:
        if not is_answer_to(earlier, self.fingerprint):
            raise already_used(self.request_id)
        if earlier.owner != self.caller.id:
            raise already_used(self.request_id, "under another role")
        self.repeated = True
        if present and (result := present(book, earlier)):
            return Answer(result.as_data(), result.summary(), earlier)
        if earlier.result is None:
            notice = "This request was carried out once; its result is past the retention period."
            return Answer({"warnings": [notice]}, notice, earlier)
        return Answer.of(earlier)


def _as_stored(
    result: Recorded | ReservationOutcome, entry: Entry
) -> tuple[dict[str, Any], str | None]:
    if isinstance(result, dict):
        receipt = {"book": entry.book, "sequence": entry.sequence, "hash": entry.hash}
        return {**result, "receipt": receipt}, None
    result.receipt = receipt_for(entry)
    return result.as_data(), result.summary()


def receipt_for(entry: Entry) -> Receipt:
    return Receipt(book=entry.book, sequence=entry.sequence, hash=entry.hash)


def already_used(request_id: str, how: str = "for a different request") -> Refusal:
    cause = f"{request_id!r} was already used {how}"
    return Refusal("idempotency_conflict", f"request_id: {cause}", "request_id")
