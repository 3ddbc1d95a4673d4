"""Archived postings live on as opening balances, which keep what a policy can match.

That is the org, agent, provider, model, account and loan terms of the spend and of each reservation
above it, and the quarter hour of each. A goal or a tag is kept only if it was named at the time.
"""

from collections import defaultdict
from collections.abc import Iterator, Set
from functools import cache
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import Connection, FromClause, case, cast, null, select, union_all

from spendbook_skills.accounting.balances.rollups import tallies_of
from spendbook_skills.accounting.policies.scopes import Lineage, redated
from spendbook_skills.ledger.digests import derived_id
from spendbook_skills.ledger.horizon import DETAIL, archived_before
from spendbook_skills.ledger.tables import (
    TALLIES,
    Attributed,
    Attribution,
    LoanAttributed,
    OpeningBalance,
    Posting,
    Reservation,
)
from spendbook_skills.schemas.periods import QUARTER_HOUR
from spendbook_skills.schemas.selectors import TAG_PREFIX

SUMS = (*TALLIES, "reservations")
_ONE_GRANT = (*[0] * len(TALLIES), 1)
_postings = Posting.table
_SOURCE = case(
    (_postings.c.event_id.is_not(None), "event"),
    (_postings.c.reservation_id.is_not(None), "commit"),
    else_="bill",
)


class _Outline(NamedTuple):
    org_id: str
    agent_id: str | None
    goal_id: str | None
    provider: str | None
    model: str | None
    billing_account: str | None
    tags: tuple[tuple[str, str], ...]
    at: int
    envelope: str | None
    from_operator: str | None
    to_operator: str | None
    is_loan: bool

    @property
    def fields(self) -> dict[str, Any]:
        return self._asdict() | {"tags": dict(self.tags) or None}


KEPT_FIELDS = _Outline._fields[:-1]


class OpeningSums:
    """This sums the postings and the granted reservations that are about to be archived."""

    def __init__(self, book: str, named: Set[str]) -> None:
        """`named` may have `goal_id`, and has each tag to keep as `tag:NAME`."""
        self._book, self._named = book, named
        self._sums: dict[tuple[str, _Outline, tuple[_Outline, ...]], tuple[int, ...]] = {}
        self.lost: defaultdict[str, int] = defaultdict(int)
        """This says what the sums leave out, in the form of `Archive.lost`."""

    def spend(self, posting: Posting, lineage: Lineage) -> None:
        source = "event" if posting.event_id else "commit"
        self._add(source, posting, redated(lineage, is_rate=False), (*tallies_of(posting), 0))

    def grant(self, lineage: Lineage) -> None:
        self._add("commit", lineage[-1], redated(lineage, is_rate=True), _ONE_GRANT)

    def balances(self) -> Iterator[OpeningBalance]:
        for (source, own, lineage), sums in self._sums.items():
            fields = own.fields
            members = [
                {name: value for name, value in one.fields.items() if value != fields[name]}
                for one in lineage
            ]
            del fields["is_loan"]
            fields.update(zip(SUMS, sums, strict=True))
            yield OpeningBalance(
                # The time comes first, so that the index grows at one end.
                id=f"{own.at:011x}-{derived_id(source, own, members)[:20]}",
                book=self._book,
                source=source,
                lineage=None if members == [{}] else members,
                **fields,
            )

    def _add(self, source: str, spend: Attributed, lineage: Lineage, sums: tuple[int, ...]) -> None:
        own = self._outline(spend)
        # A member that looks like one above it matches no further counter.
        members = dict.fromkeys(own if one is spend else self._outline(one) for one in lineage)
        key = source, own._replace(is_loan=False), tuple(members)
        self._sums[key] = tuple(map(add, self._sums[key], sums)) if key in self._sums else sums

    def _outline(self, spend: Attributed) -> _Outline:
        assert isinstance(spend, LoanAttributed)
        self._keeps(DETAIL, spend)
        tags = (spend.tags or {}).items()
        return _Outline(
            spend.org_id,
            spend.agent_id,
            spend.goal_id if spend.goal_id and self._keeps("goal_id", spend) else None,
            spend.provider,
            spend.model,
            spend.billing_account,
            tuple(sorted(tag for tag in tags if self._keeps(TAG_PREFIX + tag[0], spend))),
            spend.at - spend.at % QUARTER_HOUR,
            spend.envelope,
            spend.from_operator,
            spend.to_operator,
            isinstance(spend, Reservation) and spend.is_loan,
        )

    def _keeps(self, field: str, spend: Attributed) -> bool:
        if field not in self._named:
            self.lost[field] = max(self.lost[field], spend.at + 1)
        return field in self._named


def lineage_in(balance: OpeningBalance) -> Lineage:
    """Make a lineage that has the same counters as those of the archived spend."""
    own, lineage = {name: getattr(balance, name) for name in KEPT_FIELDS}, list[Attributed]()
    for differences in balance.lineage or [{}]:
        fields = own | differences
        if fields.pop("is_loan", False):
            unread = {"state": "", "created_at": 0, "expires_at": 0}
            ids = {"id": balance.id, "loan_id": balance.id, "book": balance.book}
            lineage.append(Reservation(**fields | ids | unread))
        else:
            lineage.append(Attribution(**fields))
    return lineage


def all_spend(connection: Connection, org_id: str) -> FromClause:
    """Give a table like that of the postings, with a `source`, that has the archived spend too."""
    return _all_spend(has_archive=archived_before(connection, org_id) is not None)


@cache
def _all_spend(*, has_archive: bool) -> FromClause:
    postings, balances = select(_postings, _SOURCE.label("source")), OpeningBalance.table.c
    if not has_archive:
        return postings.subquery()
    alike = (balances.get(one.name, cast(null(), one.type)) for one in postings.selected_columns)
    return union_all(postings, select(*alike)).subquery()
