"""The ledger, for commands that work on the database and need no running agent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from sqlalchemy import inspect
from sqlalchemy.exc import DBAPIError

from spendbook.cli.options import settings_from
from spendbook.cli.terminal import CommandError
from spendbook.settings import Settings
from spendbook.storage import ledger_at
from spendbook_skills.ledger.database import Database, DatabaseRefused
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.migrations import VERSION_TABLE

T = TypeVar("T")


def on_ledger(
    data: Path | None,
    database: str | None,
    work: Callable[[Ledger], Awaitable[T]],
    *,
    create: bool = False,
) -> T:
    async def work_and_close(ledger: Ledger) -> T:
        try:
            return await work(ledger)
        finally:
            await ledger.close()

    settings = settings_from(data=data, database=database)
    try:
        if not create:
            _require_ledger(settings)
        return asyncio.run(work_and_close(ledger_at(settings)))
    except DatabaseRefused as error:
        raise CommandError(str(error)) from None
    except DBAPIError as error:
        raise CommandError(f"cannot read the ledger: {error.orig}") from None


def _require_ledger(settings: Settings) -> None:
    """A new, empty ledger in a mistyped place would pass every check."""
    place = "that database" if settings.database else settings.data
    missing = CommandError(f"there is no ledger in {place}; check --data or --database")
    if settings.database:
        database = Database.postgresql(settings.database.get_secret_value())
    elif settings.ledger_file.exists():
        database = Database.sqlite(settings.ledger_file)
    else:
        raise missing
    with closing(database), database.reading() as connection:
        if not inspect(connection).has_table(VERSION_TABLE):
            raise missing
