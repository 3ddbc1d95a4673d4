"""`spendbook verify`."""

from spendbook.cli.options import Data, DatabaseUrl
from spendbook.cli.terminal import CommandError, remark, say


def verify(data: Data = None, database: DatabaseUrl = None) -> None:
    """Check the journal's hash chain and rebuild every balance."""
    from spendbook.cli.database import on_ledger
    from spendbook_skills.accounting import verification
    from spendbook_skills.ledger.ledger import Ledger, Snapshot
    from spendbook_skills.schemas.base import counted

    async def check(ledger: Ledger) -> verification.Verdict:
        # Not `ledger.read`, which shows overdue holds as expired before the journal says so.
        with ledger.database.reading() as connection:
            return verification.verify(Snapshot(connection, ledger.clock()))

    verdict = on_ledger(data, database, check)
    for problem in verdict.problems:
        remark(problem)
    if verdict.problems:
        raise CommandError("the ledger does not verify")
    entries = counted(verdict.entries, "journal entry", "journal entries")
    say(f"Verified {entries} in {counted(verdict.books, 'book')}: the chain and all balances hold.")
