"""The escalation agent as a part of an application."""

from dataclasses import replace
from functools import partial

from spendbook.background import Chore
from spendbook.escalation.cases import expire_cases
from spendbook.escalation.profile import escalation_profile
from spendbook.escalation.webhooks import webhook_courier
from spendbook.parts import Part, Site
from spendbook.protocol.routes import agent_part
from spendbook_skills.dispatch.service import Service


def escalation_part(site: Site, *paths: str) -> Part:
    profile = escalation_profile(site.hooks)
    part = agent_part(site, profile, Service("escalation", profile.operations, site.ledger), *paths)
    chores: list[Chore] = [
        (1, partial(expire_cases, site.ledger)),
        (0.5, webhook_courier(site.ledger, site.hooks).run),
    ]
    return replace(part, chores=[*part.chores, *chores])
