"""Where a server keeps things: its database, and the secrets in its data folder."""

import hashlib
import os
import secrets
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from spendbook.settings import Settings
from spendbook_skills.accounting.upkeep import open_ledger
from spendbook_skills.ledger.database import Database, DatabaseRefused
from spendbook_skills.ledger.journal import OPERATOR
from spendbook_skills.ledger.keys import install_admin_key, new_secret
from spendbook_skills.ledger.ledger import Ledger
from spendbook_skills.ledger.vault import Vault


def ledger_at(settings: Settings) -> Ledger:
    """Open the configured ledger, creating or migrating it if need be. Raises DatabaseRefused."""
    if settings.database:
        database = Database.postgresql(settings.database.get_secret_value())
    else:
        settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the same mode. Closing an existing file here would drop
        # the locks of any connection that this process has to it.
        with suppress(FileExistsError):
            settings.ledger_file.touch(mode=0o600, exist_ok=False)
        database = Database.sqlite(settings.ledger_file)
    try:
        return open_ledger(
            database, Vault(partial(_secret_key, settings)), operator_id=settings.operator_id
        )
    except DBAPIError as error:
        raise DatabaseRefused(f"cannot open the ledger: {error.orig}") from None


def kept_secret(path: Path, make: Callable[[], str]) -> str:
    """The secret in a file that only its owner can read, made by whichever process comes first."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(f"{make()}\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()


def _secret_key(settings: Settings) -> str:
    def first() -> str:
        if settings.database and settings.admin_key:
            # Replicas share no folder, so they start from the one secret that they do share.
            admin_key = settings.admin_key.get_secret_value().encode()
            return hashlib.scrypt(admin_key, salt=b"spendbook vault", n=2**14, r=8, p=1).hex()
        return secrets.token_urlsafe(32)

    if settings.secret_key:
        return settings.secret_key.get_secret_value()
    return kept_secret(settings.secret_key_file, first)


async def ensure_admin_key(ledger: Ledger, settings: Settings) -> None:
    if settings.admin_key:
        secret = settings.admin_key.get_secret_value()
        await install_admin_key(ledger, secret, OPERATOR, only_first=False)
        return
    # The file comes first, so that a crash cannot leave a key whose secret nobody has.
    existed = settings.admin_key_file.exists()
    secret = kept_secret(settings.admin_key_file, new_secret)
    if not await install_admin_key(ledger, secret, OPERATOR, only_first=True) and not existed:
        settings.admin_key_file.unlink(missing_ok=True)
