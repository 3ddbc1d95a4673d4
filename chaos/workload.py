"""Agents that always want more than their caps allow."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta

from chaos.clients import GIVE_UP_SECONDS, Client, read_all
from tests.support.keys import key_for
from tests.support.servers import ADMIN_KEY, eventually

BOOKS = ("north", "south")
AGENTS = ("ant", "bee", "cat")
CLIENTS = 12
JOBS_PER_TASK = 6
JOBS_PER_RAISE = 12
LONG_SECONDS = 86400


def dollars(cents):
    return f"{cents // 100}.{cents % 100:02}"


class Workload:
    def __init__(self, server, seed, ports=None):
        self.history = []
        self._seed = seed
        self._ports = ports or [server.port]
        self._jobs = {book: itertools.count(1) for book in BOOKS}
        self._rounds = itertools.count()
        self.keys = {book: key_for(server, "agent", book) for book in BOOKS}
        owner = self.client("owner")
        for book in BOOKS:
            _set_cap(owner, book, "each-task", max_cost_usd_per_task="1.80")
            _raise_caps(owner, book, 0)

    def client(self, name, ports=None):
        return Client(name, ports or self._ports, self.history, self._seed)

    @contextmanager
    def running(self):
        """On leaving, each client finishes its job, so that every request has an answer."""
        enough, round = threading.Event(), next(self._rounds)

        def work(number):
            name, book = f"client-{round}-{number}", BOOKS[number % len(BOOKS)]
            client, dice = self.client(name), random.Random(f"{self._seed}/{name}")
            while not enough.is_set():
                job = next(self._jobs[book])
                if job % JOBS_PER_RAISE == 0:
                    _raise_caps(client, book, job)
                _Job(client, dice, book, self.keys[book], job).run()

        with ThreadPoolExecutor(CLIENTS) as threads:
            clients = [threads.submit(work, number) for number in range(CLIENTS)]
            try:
                yield
            finally:
                enough.set()
            for client in clients:
                client.result()

    def advance(self, writes):
        """Wait until the clients have got this much further."""
        goal = len(self.history) + writes
        eventually(lambda: len(self.history) >= goal, GIVE_UP_SECONDS)

    def settle(self, port):
        """Let short holds run out, so that the final answers all describe one moment."""

        def is_short(hold):
            began, ends = (datetime.fromisoformat(hold[at]) for at in ("created_at", "expires_at"))
            return ends - began < timedelta(seconds=LONG_SECONDS)

        def only_long_holds():
            holds = read_all(port, "reservations", op="list_reservations", state="held", org_id="*")
            return not any(map(is_short, holds))

        eventually(only_long_holds)
        closer = self.client("closer", [port])
        for book in BOOKS:  # A write puts the expiries before it in the journal.
            _raise_caps(closer, book, next(self._jobs[book]))


def _set_cap(client, book, name, **terms):
    client.write(book, ADMIN_KEY, op="set_policy", org_id=book, name=name, period="total", **terms)


def _raise_caps(client, book, jobs):
    """By less than the jobs want, so that the caps stay tight however long the run is."""
    _set_cap(client, book, "whole-org", max_cost_usd_per_period=dollars(400 + 22 * jobs))
    each = dollars(200 + 8 * jobs)
    _set_cap(client, book, "each-agent", agent_id="*", max_cost_usd_per_period=each)


class _Job:
    def __init__(self, client, dice, book, key, number):
        self._client, self._dice, self._book, self._key = client, dice, book, key
        self._subject = {
            "agent_id": dice.choice(AGENTS),
            "trace_id": f"task-{number // JOBS_PER_TASK}",
        }
        self._spans = (f"span-{number}-{index}" for index in itertools.count())

    def run(self):
        dice = self._dice
        if dice.random() < 0.25:
            self._emit_unreserved()
        cents = dice.randint(10, 100)
        plan = dice.choice([self._call, self._call, self._nest, self._dawdle, self._say_no_cost])
        ttl = dice.uniform(0.01, 0.5) if plan == self._dawdle else LONG_SECONDS
        if held := self._reserve(cents, ttl):
            plan(held, cents)

    def _call(self, held, cents):
        dice = self._dice
        if dice.random() < 0.3:
            self._write(op="emit", events=[self._event(cents // 3, reservation_id=held)])
        ending = dice.choices(["commit", "release", "late", "twice", "none"], [12, 4, 2, 2, 1])[0]
        if ending in ("release", "late"):
            self._write(op="release", reservation_id=held)
        for _ in range({"commit": 1, "late": 1, "twice": 2}.get(ending, 0)):
            self._commit(held, cents)

    def _nest(self, parent, cents):
        shares = [self._dice.randint(cents // 4, cents * 2 // 3) for _ in range(3)]
        children = [(self._reserve(n, parent_reservation_id=parent), n) for n in shares]
        ends = [(id, share) for id, share in [*children, (parent, cents)] if id]
        self._dice.shuffle(ends)  # A parent may end before its children.
        for held, share in ends:
            self._call(held, share)

    def _dawdle(self, held, cents):
        if self._dice.random() < 0.5:
            self._commit(held, cents)

    def _say_no_cost(self, held, _):
        self._write(op="commit", reservation_id=held)

    def _emit_unreserved(self):
        events = [self._event(self._dice.randint(1, 5)), self._event(None, tokens_consumed=100)]
        for _ in range(self._dice.choice([1, 1, 2])):  # The same events, under a new request id.
            self._write(op="emit", events=events)

    def _reserve(self, cents, ttl=LONG_SECONDS, **more):
        asked = {"cost_usd": dollars(cents), "ttl_seconds": round(ttl, 3), **self._subject, **more}
        answer = self._write(op="reserve", **asked)
        return None if answer.get("state") == "denied" else answer.get("reservation_id")

    def _commit(self, held, cents):
        spent = self._dice.randint(0, cents * 6 // 5)
        self._write(op="commit", reservation_id=held, cost_usd=dollars(spent))

    def _event(self, cents, **more):
        cost = {} if cents is None else {"cost_usd_estimated": dollars(cents)}
        what = {"capability": "&reason.plan", "operation": "plan", "span_id": next(self._spans)}
        return self._subject | what | cost | more

    def _write(self, **request):
        write = self._client.write(self._book, self._key, **request)
        if self._dice.random() < 0.05:
            self._client.send(write, self._key)
        return write.answer
