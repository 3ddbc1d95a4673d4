"""Keys for a server, made in this process, which is quicker than the command line."""

import asyncio

from spendbook.settings import Settings
from spendbook.storage import ledger_at
from spendbook_skills.ledger.journal import OPERATOR
from spendbook_skills.ledger.keys import create_key
from spendbook_skills.schemas.keys import Grant


def key_for(server, role, org, **bindings):
    async def create():
        known = {name: server.settings.get(name) or None for name in ("data", "database")}
        ledger = ledger_at(Settings(**known))
        _, secret = await create_key(ledger, Grant(role=role, org_id=org, **bindings), OPERATOR)
        await ledger.close()
        return secret

    return asyncio.run(create())


def new_caller(server, role, org, **bindings):
    return server.caller(key_for(server, role, org, **bindings))
