"""Work does not grow with the number of policies, and the cache of them is never stale."""

import pytest
from sqlalchemy.exc import SQLAlchemyError

from spendbook_skills.accounting.history.policy_changes import change_config
from spendbook_skills.accounting.policies.in_force import rules_of
from spendbook_skills.ledger.journal import SYSTEM, EntryDraft
from spendbook_skills.ledger.tables import Attribution, Policy
from spendbook_skills.ledger.writer import Job
from spendbook_skills.schemas.errors import Unavailable
from spendbook_skills.schemas.periods import HOUR
from tests.model.mixed.work import counting
from tests.rules.shorthand import asking, cap, pages
from tests.support.callers import event


def of(number):
    return {"tags": {"app": "shop", "customer": f"c{number}"}}


def test_spend_meets_only_its_own_customers_policy(harness, admin):
    for number in range(5):
        cap(admin, 1, name=f"p{number}", **of(number))
    spend = [Attribution(org_id="acme", at=0, **of(3))]
    near = harness.run(harness.ledger.read(lambda one: rules_of(one.book("acme")).near(spend)))
    assert [rule.policy.name for rule in near] == ["p3"]
    found = pages(admin.list_policies, "policies", limit=1, **of(4))
    assert [[one["name"] for one in page] for page in found] == [["p4"]]


def test_a_scan_reads_history_once_for_all_customers(harness, admin):
    def statements_with(customers):
        for number in customers:
            cap(admin, 10_000, name=f"p{number}", **of(number))
            times = (harness.clock.now - hours * HOUR for hours in range(1, 25))
            admin.emit(events=[event(number, timestamp_ms=at, **of(number)) for at in times])
        admin.anomalies()
        with counting() as work:
            assert admin.anomalies()["findings"] == []
        return work["statements"]

    assert statements_with([1]) == statements_with([2, 3, 4])
    cap(admin, 10_000, name="p5", tags={"customer": "c2*"})
    forecasts = [one["limits"][0]["forecast"] for one in admin.list_policies()["policies"]]
    assert forecasts[1] == forecasts[4]
    assert len({one["at_reset"] for one in forecasts}) == 4


def test_a_change_that_was_rolled_back_leaves_no_rule_behind(harness, admin):
    cap(admin, 10)

    def widen_and_fail(book):
        [policy] = book.where(Policy)
        change_config(book, policy.but(terms=policy.terms | {"max_cost_usd_per_period": "99"}))
        book.append_entry(EntryDraft("set_policy", SYSTEM, "acme", policy.id))
        book.flush()
        assert rules_of(book).all[0].terms.max_cost_usd_per_period == 99
        raise SQLAlchemyError

    with pytest.raises(Unavailable):
        harness.run(harness.ledger.write("acme", Job(widen_and_fail)))
    cap(admin, 500, name="another")
    assert [asking(admin, 11), asking(admin, 10)] == ["denied", "held"]
