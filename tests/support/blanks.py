"""Ledgers with no rows. Migrating a new database would take longer than most tests do."""

import shutil
from contextlib import closing
from functools import cached_property

import psycopg

from spendbook_skills.ledger.database import Database
from spendbook_skills.ledger.migrations import migrate
from spendbook_skills.ledger.records import RECORDS


class Blanks:
    def __init__(self, folder, get_postgres):
        self._file, self._get_postgres = folder / "db", get_postgres
        with closing(Database.sqlite(self._file)) as database:
            migrate(database)

    def sqlite(self, folder):
        return Database.sqlite(shutil.copy(self._file, folder / "ledger.db"))

    def postgresql(self):
        with psycopg.connect(self._url) as connection:
            connection.execute(";".join(f"DELETE FROM {name}" for name in RECORDS))
        return Database.postgresql(self._url)

    @cached_property
    def _url(self):
        with closing(
            Database.postgresql(url := self._get_postgres().create_database())
        ) as database:
            migrate(database)
        return url
