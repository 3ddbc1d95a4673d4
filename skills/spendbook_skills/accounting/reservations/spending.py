"""Work out from a reservation's row what it has spent and what it holds.

Its parts are its events and its child reservations.
"""

from collections.abc import Mapping
from typing import Any

from spendbook_skills.ledger.amounts import NOTHING, Amounts, Stated, columns
from spendbook_skills.ledger.tables import Reservation
from spendbook_skills.schemas.states import State

COMMIT_REFUSED = "commit_refused"
"""A hold has this reason from a refused commit until a commit or a release succeeds."""
NOT_SETTLED = "not_settled"
"""A hold has this reason from its commit on expiry until its owner commits or releases it."""
UNREPORTED = (COMMIT_REFUSED, NOT_SETTLED)
"""With these reasons, nobody has said that the reservation's parts are all of its spend."""

_HOLDING = (State.HELD, State.OFFERED)
_UNSTATED = Stated()
_ALL_DESCRIBED = NOTHING._asdict() | {"estimated_cost": 0, "unpriced_commits": 0}


def cost_is_unstated(reservation: Reservation) -> bool:
    """Say whether it was committed, and neither the commit nor any part gave a cost."""
    is_silent = reservation.commit_cost is None and not reservation.priced_parts
    return reservation.committed_at is not None and is_silent


def cost_is_unknown(reservation: Reservation) -> bool:
    """Say whether no commit gave a cost, and the parts cannot be trusted to add up to it.

    A bare commit over one event of $2 and 100 tokens costs $2. The cost is unknown if that commit
    states 150 tokens, if another event has no price, or if there is no part at all. It is also
    unknown when the ledger committed the hold because its time was up.
    """
    if reservation.commit_cost is not None:
        return False
    if reservation.unpriced_parts > 0:
        return True
    if (reservation.commit_tokens or 0) > reservation.beneath_tokens > 0:
        return True
    return reservation.committed_at is not None and (
        reservation.reason in UNREPORTED or not reservation.priced_parts
    )


def is_estimated(reservation: Reservation) -> bool:
    """Say whether the reserved cost stands in for a cost that is unknown."""
    return (
        reservation.committed_at is not None
        and reservation.reserved_cost is not None
        and cost_is_unknown(reservation)
    )


def includes_estimate(reservation: Reservation) -> bool:
    """Say whether the cost includes its own estimate, or a child's that no commit covers."""
    is_covered = (reservation.commit_cost or 0) >= reservation.beneath_cost
    is_own = is_estimated(reservation) or bool(reservation.commit_lacks)
    return is_own or (reservation.estimated_parts > 0 and not is_covered)


def is_unpriced(reservation: Reservation) -> bool:
    """Say whether the cost is unknown and nothing stands in for it."""
    return cost_is_unknown(reservation) and not is_estimated(reservation)


def is_priced(reservation: Reservation) -> bool:
    """Say whether the reservation reports a cost. One that was only released reports none."""
    return reservation.committed_at is not None or reservation.priced_parts > 0


def spent(reservation: Reservation) -> Amounts:
    """Take the greater of the commit and the parts, in each unit.

    Over $3 of events, a commit of $5 spends $5 and a commit of $1 spends $3.
    """
    cost = reservation.reserved_cost if is_estimated(reservation) else reservation.commit_cost
    return Amounts(
        max(cost or 0, reservation.beneath_cost),
        max(reservation.commit_tokens or 0, reservation.beneath_tokens),
        max(reservation.commit_compute_ms or 0, reservation.beneath_compute_ms),
    )


def left(hold: Reservation) -> Amounts:
    """Work out how much of a hold neither spend nor a child has taken.

    A $10 hold with $2 spent and a child that holds $3 has $5 left.
    """
    if hold.state not in _HOLDING:
        return NOTHING
    return Amounts(
        max(0, (hold.reserved_cost or 0) - hold.beneath_cost - hold.nested_cost),
        max(0, (hold.reserved_tokens or 0) - hold.beneath_tokens - hold.nested_tokens),
        max(0, (hold.reserved_compute_ms or 0) - hold.beneath_compute_ms - hold.nested_compute_ms),
    )


def held(reservation: Reservation) -> Amounts:
    """Add what is left of a hold to what its children hold. They stay held when it ends."""
    return left(reservation).plus(reservation.nested)


def overrun_cost(reservation: Reservation) -> int:
    if not reservation.granted:
        return spent(reservation).cost
    if reservation.reserved_cost is None:
        return 0
    return max(0, spent(reservation).cost - reservation.reserved_cost)


def commit_date(reservation: Reservation) -> int:
    """Give the time at which a reservation posts its own spend.

    A run decides no period, and a loan for a future month is billed before that month.
    """
    at, committed_at = reservation.at, reservation.committed_at or reservation.at
    if reservation.run:
        return committed_at
    return min(at, committed_at) if reservation.is_loan else at


def undescribed(reservation: Reservation) -> Mapping[str, Any]:
    """Tally the spend that no event or child accounts for, which the reservation posts itself.

    After $3 of events, a commit of $5 posts the other $2.
    """
    if reservation.committed_at is None and reservation.commit == _UNSTATED:
        return _ALL_DESCRIBED
    amounts = spent(reservation).minus(reservation.beneath)
    silent = cost_is_unknown(reservation) and not reservation.unpriced_parts
    return {
        **columns("", amounts),
        "estimated_cost": amounts.cost if is_estimated(reservation) else 0,
        "unpriced_commits": int(silent or bool(reservation.commit_lacks)),
    }
