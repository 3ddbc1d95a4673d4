"""What an outer org sets on a name may be about another team.

So an org is shown such a policy or pause only once it has used that name itself.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, Table, func, or_, select, union_all

from spendbook_skills.accounting.policies.scopes import Series
from spendbook_skills.ledger.book import Book
from spendbook_skills.ledger.database import is_among
from spendbook_skills.ledger.queries import equal_to, in_org, tagged
from spendbook_skills.ledger.tables import Attributed, Attribution, Posting, Reservation
from spendbook_skills.schemas.periods import DAY
from spendbook_skills.schemas.selectors import SELECTING_FIELDS, is_each

RECENT_DAYS = 31
SUBJECTS_MAX = 1000
TOO_MANY = (
    f"Only the latest {SUBJECTS_MAX:,} combinations of names in this org were matched against "
    "what is set above it; name an agent or a tag to see the rest"
)

_NAMES = ("org_id", *SELECTING_FIELDS, "billing_account", "tags")
_TASK_NAMES = ("task_id", "trace_id")
_PUBLIC = ("provider", "model")
"""A value of these fields says nothing about a team."""


def names_nobody(scope: Series) -> bool:
    return all(field in _PUBLIC or is_each(named) for field, named in scope.selectors)


def recent_subjects(
    book: Book,
    org_id: str,
    agent_id: str | None,
    tags: dict[str, str] | None,
    in_tasks: Sequence[str] = (),
) -> list[Attributed]:
    """List the names under which the org has lately spent or asked, as if it did so now.

    The list is one longer than `SUBJECTS_MAX` if there are more.
    """
    since, connection = book.now - RECENT_DAYS * DAY, book.connection
    columns = (*_NAMES, *_TASK_NAMES) if in_tasks else _NAMES

    def used_in(table: Table, time: str) -> Select[Any]:
        query = select(*table.c[columns], table.c[time].label("at")).where(
            in_org(table, org_id),
            table.c[time] >= since,
            *equal_to(table, agent_id=agent_id),
            *tagged(connection, table, tags),
        )
        named = (
            is_among(connection.dialect.name, table.c[name], f"{table.name}_{name}s", in_tasks)
            for name in _TASK_NAMES
        )
        return query.where(or_(*named)) if in_tasks else query

    used = union_all(used_in(Posting.table, "at"), used_in(Reservation.table, "created_at"))
    rows = used.subquery().c
    latest = select(*rows[columns]).group_by(*rows[columns]).order_by(func.max(rows.at).desc())
    found = connection.execute(latest.limit(SUBJECTS_MAX + 1))
    return [Attribution(**row._mapping, at=book.now) for row in found]
