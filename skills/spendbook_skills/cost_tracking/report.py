"""`cost_report`: spend summed in SQL, from roll-ups wherever they can answer."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    FromClause,
    Select,
    Subquery,
    Text,
    cast,
    func,
    or_,
    select,
    type_coerce,
    union_all,
)

from spendbook_skills.accounting.accounts import Claims
from spendbook_skills.accounting.counters import TOTAL_MAX
from spendbook_skills.accounting.views import totals_fields
from spendbook_skills.cost_tracking.calendar import bucket, label
from spendbook_skills.dispatch.reading import reads
from spendbook_skills.ledger.book import load
from spendbook_skills.ledger.database import json_member
from spendbook_skills.ledger.ledger import Snapshot
from spendbook_skills.ledger.queries import (
    equal_to,
    in_org,
    in_range,
    matching,
    page,
    read_cursor,
    write_cursor,
)
from spendbook_skills.ledger.tables import TALLIES, Account, Head, Org, Posting, Rollup
from spendbook_skills.schemas.access import Caller
from spendbook_skills.schemas.costs import (
    LINKS,
    TAG_PREFIX,
    TIME_GROUPS,
    CostReportRequest,
    CostReportResult,
    ReportRow,
    Totals,
)
from spendbook_skills.schemas.errors import invalid
from spendbook_skills.schemas.orgs import EVERY, book_of
from spendbook_skills.schemas.periods import QUARTER_HOUR, to_ms
from spendbook_skills.schemas.subjects import subject_of

_ROLLED_UP = {"org_id", "agent_id", *TIME_GROUPS}


@reads
def cost_report(snapshot: Snapshot, caller: Caller, request: CostReportRequest) -> CostReportResult:
    connection = snapshot.connection
    if caller.org(request.org_id) == EVERY:
        _require_summable(connection)
    groups = list(dict.fromkeys(request.group_by))
    spend = _spend(connection, caller, request)
    keys = _keys(connection, spend, groups, request, caller.org(request.org_id))
    keyed = select(*keys, *(spend.c[name] for name in TALLIES)).subquery()
    by = [keyed.c[key.name] for key in keys]
    summed = (func.sum(keyed.c[name]).label(name) for name in TALLIES)
    grouped = select(*by, *summed).group_by(*by).subquery()
    sums = [grouped.c[name] for name in TALLIES]
    places = [_place(group, grouped.c[key.name]) for group, key in zip(groups, keys, strict=True)]
    every = (
        select(
            *(place.label(f"place_{position}") for position, place in enumerate(places)),
            grouped,
            *(func.sum(one).over().label(f"all_{one.name}") for one in sums),
        )
        # Spend that was taken back leaves no row. Before SQLite 3.39, HAVING needs a GROUP BY.
        .where(or_(*(one != 0 for one in sums)))
        .subquery()
    )
    order = list(every.c)[: len(groups)]
    if groups and request.order == "group":
        found, cursor = page(
            lambda query: list(connection.execute(query)), select(every), order, request
        )
    else:
        found, cursor = _page_at_offset(
            connection, select(every).order_by(every.c.cost.desc(), *order), request
        )
    if request.cursor and not found:
        raise invalid("cursor", "the report has no rows that far; start again without a cursor")

    rows = []
    for row in (row[len(groups) :] for row in found):
        named: dict[str, Any] = {
            group: label(group, value, request.time_zone) if group in TIME_GROUPS else value
            for group, value in zip(groups, row, strict=False)
        }
        rows.append(ReportRow(**named, **totals_fields(row[len(groups) : -len(TALLIES)])))
    return CostReportResult(
        rows=rows,
        total=Totals(**totals_fields(found[0][-len(TALLIES) :] if found else [0] * len(TALLIES))),
        next_cursor=cursor,
        warnings=[] if found else _doubts(snapshot, caller.org(request.org_id)),
    )


def _place(group: str, key: ColumnElement[Any]) -> ColumnElement[Any]:
    """Sorts as the key does, with null last, and is never null, so that a cursor can hold it."""
    if group in TIME_GROUPS:
        return cast(key, BigInteger)
    return func.coalesce("+" + type_coerce(key, Text), "-", type_=Text)


def _page_at_offset(
    connection: Connection, query: Select[Any], request: CostReportRequest
) -> tuple[list[Any], str | None]:
    [offset] = read_cursor(request.cursor, [int]) if request.cursor else [0]
    found = list(connection.execute(query.offset(offset).limit(request.limit + 1)))
    is_last = len(found) <= request.limit
    return found[: request.limit], None if is_last else write_cursor([offset + request.limit])


def _doubts(snapshot: Snapshot, org_id: str) -> list[str]:
    """A misspelt org would otherwise look like one that spent nothing."""
    if org_id == EVERY:
        return []
    book = snapshot.book(book_of(org_id))
    is_known = book.head.entries > 0 if org_id == book.name else book.get(Org, org_id)
    return [] if is_known else [f"Nothing was ever recorded in the org {org_id}; check its name"]


def _require_summable(connection: Connection) -> None:
    heads = Head.table
    books = connection.execute(select(heads.c.cost, heads.c.tokens, heads.c.compute_ms)).all()
    if any(sum(book[unit] for book in books) > 2 * most for unit, most in enumerate(TOTAL_MAX)):
        raise invalid("org_id", "the total of all orgs would overflow; report on one at a time")


def _spend(connection: Connection, caller: Caller, request: CostReportRequest) -> Subquery:
    postings: FromClause = Posting.table
    rollups = Rollup.table
    if request.billing_account or "billing_account" in request.group_by:
        postings = _with_accounts(connection, caller.org(request.org_id))
    links = request.model_dump(include=set(LINKS), exclude_none=True)
    detailed = select(postings).where(
        *matching(postings, caller, request),
        *in_range(postings.c.at, request),
        *equal_to(postings, **links),
        *(
            json_member(connection, postings.c.tags, k) == v
            for k, v in (request.tags or {}).items()
        ),
    )
    used = {name for name, value in subject_of(request).items() if value} | {*request.group_by}
    if request.tags or links or not used <= _ROLLED_UP:
        return detailed.subquery()

    # Whole quarter hours come from the roll-ups, and the range's ragged ends from the postings.
    shared = ("org_id", "agent_id", "at", *TALLIES)
    whole = select(*rollups.c[shared]).where(*matching(rollups, caller, request))
    detailed = detailed.with_only_columns(*postings.c[shared])
    ends: list[Select[Any]] = []
    start = 0
    if request.since:
        start = -(-to_ms(request.since) // QUARTER_HOUR) * QUARTER_HOUR
        whole = whole.where(rollups.c.at >= start)
        ends.append(detailed.where(postings.c.at < start))
    if request.until:
        end = to_ms(request.until) // QUARTER_HOUR * QUARTER_HOUR
        whole = whole.where(rollups.c.at < end)
        ends.append(detailed.where(postings.c.at >= max(start, end)))
    return union_all(whole, *ends).subquery() if ends else whole.subquery()


def _with_accounts(connection: Connection, org_id: str) -> Subquery:
    """The postings, each with the account that it belongs to though it may name none."""
    table, accounts = Posting.table, Account.table
    query = select(accounts).where(in_org(accounts, book_of(org_id)))
    account = Claims.of(load(connection, Account, query)).account_in(table)
    named = (account.label(one.name) if one.name == "billing_account" else one for one in table.c)
    return select(*named).subquery()


def _keys(
    connection: Connection,
    spend: Subquery,
    groups: list[str],
    request: CostReportRequest,
    org_id: str,
) -> list[ColumnElement[Any]]:
    keys: list[ColumnElement[Any]] = []
    for group in groups:
        if group in TIME_GROUPS:
            keys.append(
                bucket(group, spend.c.at, *_time_span(connection, org_id), request.time_zone)
            )
        elif group.startswith(TAG_PREFIX):
            keys.append(json_member(connection, spend.c.tags, group.removeprefix(TAG_PREFIX)))
        else:
            keys.append(spend.c[group])
    return [key.label(f"key_{position}") for position, key in enumerate(keys)]


def _time_span(connection: Connection, org_id: str) -> tuple[int, int]:
    rollups = Rollup.table
    first, last = (
        connection.execute(select(edge(rollups.c.at)).where(in_org(rollups, org_id))).scalar() or 0
        for edge in (func.min, func.max)
    )
    return first, last + QUARTER_HOUR
