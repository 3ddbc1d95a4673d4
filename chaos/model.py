"""One book's balances by the documented rules, from clients' own amounts and none of our code."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal

ZERO = Decimal(0)


@dataclass
class Hold:
    request: dict
    state: str
    parent: "Hold | None" = None
    children: list["Hold"] = field(default_factory=list)
    commits: list[Decimal] = field(default_factory=list)
    emitted: Decimal = ZERO

    @property
    def asked(self):
        return Decimal(self.request["cost_usd"])

    @property
    def beneath(self):
        return self.emitted + sum(child.spent for child in self.children)

    @property
    def is_estimate(self):
        return self.state == "committed" and not self.commits

    @property
    def spent(self):
        return self.asked if self.is_estimate else max([self.beneath, *self.commits])

    @property
    def left(self):
        taken = self.beneath + sum(child.held for child in self.children)
        return max(ZERO, self.asked - taken) if self.state == "held" else ZERO

    @property
    def held(self):
        return self.left + sum(child.held for child in self.children)


def scopes_of(subject):
    """Each policy of the workload, with the counter that it keeps for this subject."""
    agent, task = subject.get("agent_id"), subject.get("trace_id")
    return [("whole-org", None), ("each-agent", agent), ("each-task", task)]


class Model:
    def __init__(self):
        self.caps, self.holds, self.events = {}, {}, {}
        self.spent, self.held = defaultdict(Decimal), defaultdict(Decimal)

    def set_policy(self, request):
        cap = request.get("max_cost_usd_per_period") or request["max_cost_usd_per_task"]
        self.caps[request["name"]] = Decimal(cap)

    def room_for(self, request):
        """The most that may be admitted, and what sets that bound."""
        if parent := request.get("parent_reservation_id"):
            return self.holds[parent].left, "its parent"
        return min(
            (self.caps[scope[0]] - self.spent[scope] - self.held[scope], scope[0])
            for scope in scopes_of(request)
        )

    def reserve(self, id, request, *, granted):
        parent = self.holds.get(request.get("parent_reservation_id"))
        self.holds[id] = hold = Hold(request, "denied", parent)
        if parent:
            parent.children.append(hold)
        if granted:
            with self._changing(id):
                hold.state = "held"

    def commit(self, id, cost):
        with self._changing(id) as hold:
            hold.state = "committed"
            hold.commits += [] if cost is None else [Decimal(cost)]

    def end(self, id, state):
        with self._changing(id) as hold:
            if hold.state == "held":
                hold.state = state

    def emit(self, event):
        """Whether the event is new."""
        if event["span_id"] in self.events:
            return False
        cost = Decimal(event["cost_usd_estimated"]) if "cost_usd_estimated" in event else None
        self.events[event["span_id"]] = cost
        if "reservation_id" in event:
            with self._changing(event["reservation_id"]) as hold:
                hold.emitted += cost
        elif cost is not None:
            for scope in scopes_of(event):
                self.spent[scope] += cost
        return True

    @contextmanager
    def _changing(self, id):
        hold = self.holds[id]
        root = hold.parent or hold
        spent, held = root.spent, root.held
        yield hold
        for scope in scopes_of(root.request):
            self.spent[scope] += root.spent - spent
            self.held[scope] += root.held - held
