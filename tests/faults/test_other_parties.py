"""Escalation agents, peers, webhooks and collectors that hang, fail or answer nonsense."""

import asyncio
import json
import logging
import uuid
from contextlib import closing

import pytest
from jwt import PyJWK

from spendbook.outbound import escalation_sender, peer_sender, pinning
from spendbook.outbound.outbox_worker import OutboxWorker
from spendbook.outbound.remote_agent import RemoteAgent
from spendbook_skills.budget_enforcement.federation import delegating
from spendbook_skills.ledger.messaging import kinds, leases
from spendbook_skills.ledger.security import signatures
from spendbook_skills.ledger.security.identity import ensure_signing_key, pin_peer
from spendbook_skills.schemas.errors import Refusal
from spendbook_skills.schemas.periods import to_datetime
from tests.escalation.test_bundled_cases import keys_for, question
from tests.escalation.test_bundled_webhooks import LOOPBACK, SECRET, deliver
from tests.faults.mutations import as_json, mutated, places, rounds, seeded, spoilt
from tests.faults.nonsense import BAD_BODIES, NO_SUCCESS, Party, answers, hangs, says, task_reply
from tests.federation.asking import TERMS, envelope
from tests.support.callers import event
from tests.support.harness import LedgerHarness
from tests.support.servers import eventually, outcome

FAILURES = NO_SUCCESS + BAD_BODIES


@pytest.fixture
def party():
    with Party.listening() as party:
        yield party


@pytest.fixture
def harness(database, caplog):
    with closing(LedgerHarness(database, "us")) as harness:
        harness.run(ensure_signing_key(harness.ledger))
        yield harness
        assert harness.problems() == []
    assert [one.message for one in caplog.get_records("call") if one.levelno >= logging.ERROR] == []


@pytest.fixture
def impatient(monkeypatch):
    """Shortens the waits for an answer, until its `undo`."""
    for module, name in (
        (leases, "ATTEMPT_SECONDS"),
        (escalation_sender, "ATTEMPT_SECONDS"),
        (peer_sender, "QUESTION_SECONDS"),
        (pinning, "ATTEMPT_SECONDS"),
    ):
        monkeypatch.setattr(module, name, 0.1)
    return monkeypatch


on_sqlite = pytest.mark.parametrize("database_kind", ["sqlite"])


class Approvals:
    def __init__(self, harness, party):
        self.harness, self.admin = harness, harness.caller()
        self.escalation_sender = escalation_sender.EscalationSender(
            harness.ledger, RemoteAgent(party.url, "key")
        )
        self.outbox_worker = OutboxWorker(
            harness.ledger, kinds.ESCALATION.name, self.escalation_sender.deliver
        )
        self.admin.set_policy(
            name="cap", escalate_when={"cost_exceeds_usd": 1}, approval_timeout_seconds=86400
        )

    def ask(self):
        self.waiting = self.admin.reserve(cost_usd=12)
        self.approval = {
            "escalation_id": self.waiting["escalation_id"],
            "decision": "approve",
            "responder": "duty-officer",
            "reason": "Fine.",
            "responded_at": "2026-03-02T12:00:00Z",
        }

    def state_after_a_round(self):
        async def one_round():
            await self.outbox_worker.run()
            await self.escalation_sender.follow()
            for queue in self.escalation_sender._queues:
                await asyncio.gather(*queue.under_way.values())

        self.harness.clock.advance(600)  # The longest pause between attempts.
        self.harness.run(one_round())
        return self.admin.get_reservation(reservation_id=self.waiting["reservation_id"])["state"]


@pytest.fixture
def approvals(harness, party):
    yield (approvals := Approvals(harness, party))
    harness.run(approvals.escalation_sender.aclose())


@on_sqlite
@pytest.mark.parametrize("step", ["card", "delivery", "poll"])
def test_an_approval_waits_out_a_failing_agent(approvals, party, step, request):
    approvals.ask()
    if step == "poll":
        party.on_post = answers("WORKING", {})
        approvals.state_after_a_round()
    impatient = request.getfixturevalue("impatient")
    for number, failure in enumerate(FAILURES):
        setattr(party, "on_card" if step == "card" else "on_post", failure)
        assert approvals.state_after_a_round() == "pending_approval", number
        party.hang_up()
    impatient.undo()
    party.on_card, party.on_post = party.card, answers("COMPLETED", approvals.approval)
    assert approvals.state_after_a_round() == "held"


@on_sqlite
def test_a_mutated_card_is_not_kept(approvals, party):
    chance = seeded("cards")
    for _ in rounds(5):
        approvals.ask()
        card = spoilt(chance, party.card_document())
        party.on_card, party.on_post = says(200, card), says(500)
        assert approvals.state_after_a_round() == "pending_approval"
        party.on_card, party.on_post = party.card, answers("COMPLETED", approvals.approval)
        # The first attempt may still go by the bad card.
        assert "held" in (approvals.state_after_a_round(), approvals.state_after_a_round()), card


@on_sqlite
def test_an_agent_that_moves_its_endpoint_is_found_again(approvals, party):
    approvals.ask()
    unknown = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "Method not found"}}
    party.on_post = says(200, unknown)
    assert approvals.state_after_a_round() == "pending_approval"
    card = party.card_document()
    card["supportedInterfaces"][0]["url"] += "/moved"
    approves, refuses = answers("COMPLETED", approvals.approval), party.on_post
    party.on_card = says(200, card)
    party.on_post = lambda request: (approves if "moved" in request.path else refuses)(request)
    assert approvals.state_after_a_round() == "held"


def still_approves(body, approval):
    document = json.loads(body)
    return any(
        isinstance(one := holder[key], dict)
        and (one.get("escalation_id"), one.get("decision"))
        == (approval["escalation_id"], approval["decision"])
        and isinstance(one.get("responder"), str)
        for holder, key in places(document)
    )


def test_a_mutated_answer_approves_only_if_it_still_says_so(approvals, party, database_kind):
    chance, states, sent = seeded("approvals", database_kind), set(), []

    def mangle(request):
        is_of_the_record = chance.random() < 0.6
        record = mutated(chance, approvals.approval) if is_of_the_record else approvals.approval
        reply = task_reply(request, "COMPLETED", record)
        sent.append(as_json(reply).encode() if is_of_the_record else spoilt(chance, reply))
        request.answer(200, sent[-1])

    for _ in rounds(15):
        approvals.ask()
        if chance.random() < 0.5:
            approvals.approval |= {"decision": "modify", "modified_input": {"cost_usd": 5}}
        if chance.random() < 0.5:
            party.on_post = answers("WORKING", {})
            approvals.state_after_a_round()
        party.on_post, sent[:] = mangle, []
        states.add(state := approvals.state_after_a_round())
        assert state != "held" or still_approves(sent[-1], approvals.approval), sent
        if state == "pending_approval":
            party.on_post = answers("COMPLETED", approvals.approval)
            assert approvals.state_after_a_round() == "held", sent
        assert state in ("held", "denied", "pending_approval")
    assert len(states) > 1


def signing_key():
    private = signatures.new_private_key()
    public = signatures.public_part(private)
    return PyJWK(private | {"kid": public["kid"]}, signatures.ALGORITHM), public


class Loans:
    def __init__(self, harness, party):
        self.harness, self.admin, self.party = harness, harness.caller(), party
        self.key, public = signing_key()
        harness.run(pin_peer(harness.ledger, "them", party.url, "key", [public]))
        self.peer_sender = peer_sender.PeerSender(harness.ledger)
        harness.service.ask_peer = self.peer_sender.ask
        self.outbox_worker = OutboxWorker(
            harness.ledger, kinds.PEER.name, self.peer_sender._deliver
        )

    def ask(self, seconds):
        terms = TERMS | {"to_operator": "them", "max_amount": 12, "request_id": uuid.uuid4().hex}
        terms["expires_at"] = to_datetime(self.harness.clock() + seconds * 1000).isoformat()
        del terms["period"]
        self.admin.clear_peer(operator_id="them")
        self.id = self.admin.delegate(**terms)["reservation_id"]
        [loan] = (one for one in self.listed() if one["reservation_id"] == self.id)
        self.record = {
            "type": "acceptance",
            "version": 1,
            "request_id": loan["request_id"],
            "from_operator": "us",
            "to_operator": "them",
            "currency": "USD",
            "state": "held",
            "held_amount": "12.00",
        }

    def listed(self):
        return self.admin.list_loans(limit=3)["loans"]

    def signed(self, record=None, key=None):
        return {"signature": signatures.sign(record or self.record, key or self.key)}

    def after_a_round(self, on_post):
        self.party.on_post = on_post
        self.harness.clock.advance(60)
        self.harness.run(self.outbox_worker.run())
        self.party.hang_up()
        [loan] = (one for one in self.listed() if one["reservation_id"] == self.id)
        return loan


@pytest.fixture
def loans(harness, party, monkeypatch):
    monkeypatch.setattr(delegating, "ANSWER_SECONDS", 0)  # The worker runs only afterwards.
    yield (loans := Loans(harness, party))
    harness.run(loans.peer_sender.aclose())


@on_sqlite
def test_a_loan_waits_out_a_failing_or_forging_peer(loans, party, impatient):
    loans.ask(86400)
    header, payload, proof = loans.signed()["signature"].split(".")
    other_payload = loans.signed(loans.record | {"version": 2})["signature"].split(".")[1]
    forgeries = [
        loans.record,
        loans.signed(key=signing_key()[0]),
        {"signature": f"{header}.{other_payload}.{proof}"},
        {"signature": f"eyJhbGciOiJub25lIn0.{payload}."},  # {"alg":"none"}
        loans.signed(loans.record | {"request_id": "another"}),
        loans.signed(loans.record | {"from_operator": "them", "to_operator": "us"}),
        loans.signed(loans.record | {"type": "handoff"}),
        loans.signed(loans.record | {"currency": "EUR"}),
    ]
    for number, failure in enumerate([*FAILURES, *(answers("COMPLETED", f) for f in forgeries)]):
        heard = len(party.heard)
        assert loans.after_a_round(failure)["status"] == "requested", number
        assert not loans.admin.list_envelopes()["planning_total"]["complete"], number
        assert len(party.heard) > heard
        loans.harness.clock.advance(540)
    impatient.undo()
    assert loans.after_a_round(answers("COMPLETED", loans.signed()))["status"] == "accepted"


@on_sqlite
@pytest.mark.parametrize("dollars", ["12.00", "1.00"], ids=["accepted", "declined"])
def test_a_peer_that_only_repeats_its_offer_is_not_asked_without_a_pause(loans, party, dollars):
    loans.ask(86400)
    offer = loans.signed(loans.record | {"type": "offer", "state": None, "held_amount": dollars})

    def offers_for_a_while(request):
        (answers("INPUT_REQUIRED", offer) if len(party.heard) < 20 else says(500))(request)

    loans.after_a_round(offers_for_a_while)
    assert len(party.heard) == 3  # The request, the answer to its offer, and the request again.
    acceptance = loans.signed(loans.record | {"version": 2})
    assert loans.after_a_round(answers("COMPLETED", acceptance))["status"] == "accepted"


@pytest.mark.parametrize("later", ["acceptance", "offer"])
@pytest.mark.parametrize(
    "charge",
    [
        {"type": "settlement", "amount": "9", "estimated": True},
        {"type": "reconciliation", "amount": "9", "basis": "exact", "exports": ["e"]},
    ],
    ids=["estimated", "billed"],
)
def test_a_record_that_states_no_cost_never_replaces_a_charge(loans, harness, charge, later):
    loans.ask(86400)
    peer = harness.caller("peer", operator="them")

    def after_posting(**fields):
        record = loans.record | fields
        peer.post_record(record=record, **loans.signed(record))
        return loans.listed()

    charged = after_posting(**charge, version=2)
    assert after_posting(type=later, held_amount="1.00", version=3) == charged
    assert len(loans.admin.evidence(reservation_id=loans.id)["records"]) >= 2
    assert after_posting(type="settlement", amount="7", version=4)[0]["spent"]["cost_usd"] == "7.00"


def signable(chance, record):
    """Canonical JSON has no form for some values."""
    while True:
        try:
            changed = json.loads(as_json(mutated(chance, record)))
            if changed and signatures.rfc8785.dumps(changed):
                return changed
        except (ValueError, RecursionError):
            continue


def test_signed_nonsense_never_raises_a_hold(loans, harness, database_kind):
    chance, peer = seeded("loans", database_kind), harness.caller("peer", operator="them")
    mark = {"sequence": 1, "hash": "0" * 64}
    kinds = [
        {},
        {"type": "offer", "state": "denied"},
        {"type": "refusal", "state": "denied", "reason": "limit_exceeded"},
        {"type": "deferral", "state": "pending_approval", "evidence_pointer": "e"},
        {"type": "settlement", "amount": "13", "estimated": False, "overrun_contact": "c"},
        {"type": "reconciliation", "amount": "9", "basis": "exact", "exports": ["e"]},
        {"type": "checkpoint", "journal": "acme", "head": mark, "previous": mark},
    ]
    newest = {}

    def reply(request):
        said = next((one for id, one in newest.items() if id.encode() in request.body), {})
        request.answer(200, task_reply(request, "COMPLETED", said | {"receipt": {}}))

    for _ in rounds(5):
        loans.ask(150)
        id = loans.record["request_id"]
        newest[id] = loans.signed(signable(chance, loans.record | chance.choice(kinds)))
        assert float(loans.after_a_round(reply)["reserved"]["cost_usd"]) <= 12
        for version in (2, 3):
            record = signable(chance, loans.record | chance.choice(kinds) | {"version": version})
            peer.send({"op": "post_record", "record": record, **loans.signed(record)})
        harness.clock.advance(100)
        json.dumps(loans.admin.send({"op": "evidence", "reservation_id": loans.id}))
        settled = loans.record | {"type": "settlement", "amount": "1", "version": 10**15}
        newest[id] = loans.signed(settled)


@on_sqlite
def test_a_peers_mutated_envelope_breaks_no_listing(loans, party):
    chance, ours = seeded("envelopes"), envelope(loans.admin, expires_at="2027-01-01T00:00:00Z")
    theirs = signatures.record_in(ours["signature"]) | {"operator_id": "them"}

    def is_complete(listed):
        party.on_post = answers("COMPLETED", {"envelopes": [listed]})
        return loans.admin.list_envelopes()["planning_total"]["complete"]

    assert is_complete(loans.signed(theirs))
    assert not is_complete(loans.signed(theirs, signing_key()[0]))
    for odd in ({"period": "zzz"}, {"expires_at": "2027-01-01T00:00:00"}, {"cap": "1e999999999"}):
        assert not is_complete(loans.signed(theirs | odd))
    for _ in rounds(25):
        is_complete(loans.signed(signable(chance, theirs)))


def test_a_peer_that_fails_cannot_be_pinned(party, impatient):
    async def refused(attempt):
        with pytest.raises(Refusal):
            await asyncio.wait_for(attempt, 30)

    for failure in FAILURES:
        party.on_card = failure
        asyncio.run(refused(pinning.identify(party.url, None)))
        party.on_card, party.on_post = party.card, failure
        asyncio.run(refused(pinning.our_name_at(party.url, "key")))
        party.hang_up()


@on_sqlite
def test_a_webhook_hears_once_it_recovers_and_its_body_is_never_read(harness, party, impatient):
    key = keys_for(harness, LOOPBACK)
    key("admin").set_webhook(url=party.url, secret=SECRET)
    key("agent").escalate(**question())
    for failure in NO_SUCCESS:
        party.on_post = failure
        deliver(harness, after=600)
    impatient.undo()
    party.on_post, party.heard[:] = says(200), []
    deliver(harness, after=600)
    for party.on_post in BAD_BODIES:
        key("agent").escalate(**question())
        deliver(harness)
    deliver(harness, after=600)
    assert len(party.heard) == len(set(party.heard)) == 1 + len(BAD_BODIES)


def test_a_server_works_on_while_all_others_hang_and_catches_up_afterwards(new_server):
    with (
        Party.listening() as agent,
        Party.listening() as collector,
        Party.listening() as webhook,
    ):
        parties = agent, collector, webhook
        for party in parties:
            party.on_post = hangs
        server = new_server(
            escalation_url=agent.url, otlp_forward_url=collector.url, allow_private="127.0.0.1"
        ).start()
        admin = server.admin
        admin.set_policy(name="cap", escalate_when={"cost_exceeds_usd": 1})
        pushing = {"taskPushNotificationConfig": {"url": webhook.url}}
        waiting = admin.send({"op": "reserve", "cost_usd": 12}, pushing)
        admin.emit(event=event("0.01"))
        eventually(lambda: all(party.heard for party in parties))

        chance = seeded("server")
        for _ in rounds(0.2):
            held = admin.reserve(cost_usd="0.5")
            done = admin.commit(reservation_id=held["reservation_id"], cost_usd="0.1")
            assert done["state"] == "committed"
            for party in parties:
                party.on_post = chance.choice(NO_SUCCESS)
                party.hang_up()
            heard = len(collector.heard)
            eventually(lambda heard=heard: len(collector.heard) > heard, 120)
            assert admin.get_task(waiting.task_id).task_state == "auth_required"

        taken = []
        record = {"escalation_id": waiting["escalation_id"], "decision": "approve"}
        agent.on_post = answers("COMPLETED", record | {"responder": "duty-officer"})
        collector.on_post = webhook.on_post = lambda r: (taken.append(r.body), r.answer(200))
        for party in parties:
            party.hang_up()
        assert outcome(server, waiting)["state"] == "held"
        for sign in (collector.heard[0], b"TASK_STATE_COMPLETED"):
            eventually(lambda sign=sign: any(sign in body for body in taken), 120)
        assert '"level": "error"' not in server.log
