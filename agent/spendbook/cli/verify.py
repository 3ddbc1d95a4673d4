"""`spendbook verify`."""

from spendbook.cli.options import Data, DatabaseUrl, settings_from
from spendbook.cli.terminal import CommandError, remark, say


def verify(data: Data = None, database: DatabaseUrl = None) -> None:
    """Check the journal's hash chain and rebuild every balance."""
    from spendbook.cli.database import on_ledger, place_of
    from spendbook_skills.accounting import verification
    from spendbook_skills.ledger.ledger import Ledger, Snapshot
    from spendbook_skills.schemas.base import counted

    async def check(ledger: Ledger) -> verification.Verdict:
        # Not `ledger.read`, which shows overdue holds as expired before the journal says so.
        with ledger.database.reading() as connection:
            return verification.verify(Snapshot(connection, ledger.clock()))

    verdict = on_ledger(data, database, check)
    place = place_of(settings_from(data=data, database=database))
    for problem in verdict.problems:
        remark(problem)
    if verdict.problems:
        raise CommandError(f"the ledger in {place} does not verify")
    entries = counted(verdict.entries, "journal entry", "journal entries")
    books = counted(verdict.books, "book")
    say(f"Verified {entries} in {books} of {place}: the chain and all balances hold.")
