"""Three replicas on one PostgreSQL. Their clocks differ, and one goes through PgBouncer."""

import itertools
import random
import signal
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import psycopg

from chaos.clients import PATIENCE_SECONDS
from chaos.clock import Clock
from chaos.pgbouncer import find_pgbouncer, pgbouncer
from chaos.problems import Problem
from chaos.processes import QuickServer
from chaos.proxy import CuttingProxy
from chaos.verdicts import judge
from chaos.workload import Workload
from tests.support.postgres import Postgres, find_binaries
from tests.support.servers import eventually

SECONDS_AHEAD = (0, 3, -2)
REPLICAS = range(len(SECONDS_AHEAD))
LOCK_SECONDS_MAX = 30
"""A frozen replica is to lose its lock after 10."""

# A transaction gets its id when it locks a row. This one waits for its replica's next word.
_HOLDS_A_BOOK = """
SELECT pid, backend_xid::text FROM pg_stat_activity JOIN pg_locks USING (pid)
WHERE application_name = %s AND state = %s AND wait_event = 'ClientRead'
  AND backend_xid IS NOT NULL AND relation = 'books'::regclass AND mode <> 'AccessShareLock'
"""
_STILL_OPEN = "SELECT query FROM pg_stat_activity WHERE pid = %s AND backend_xid::text = %s"
# PostgreSQL's idle timeout stops at the first of the messages that make up a statement.
# The ledger must leave no such gap, so the search for one is short and should come up empty.
_SEARCH_SECONDS = {"idle in transaction": 60, "active": 10}
_PLACES = {"idle in transaction": "between statements", "active": "within a statement"}


def missing_program():
    found = {"PostgreSQL's server (initdb)": find_binaries(), "pgbouncer": find_pgbouncer()}
    return next((name for name, path in found.items() if not path), None)


def replicas(folder, seed, faults=None):
    """With no count of faults, it runs the short form."""
    dice = random.Random(seed)
    with ExitStack() as stack:
        cluster = _Cluster(stack, folder)
        workload = Workload(cluster.servers[0], seed, [door.port for door in cluster.doors])
        plan = _endless_plan(cluster, dice) if faults else _short_plan(cluster, dice)
        with workload.running():
            for fault in plan:
                workload.advance(dice.randint(1, 6) if faults else dice.randint(5, 15))
                workload.before_a_fault()
                fault()
                if cluster.faults.total() == faults:
                    break
            workload.advance(20)
        verdict = judge(workload, cluster.servers)
    verdict.problems += cluster.problems
    verdict.faults, verdict.effects = cluster.faults, cluster.effects
    return verdict


def _short_plan(cluster, dice):
    first, second, third = dice.sample(REPLICAS, 3)
    plan = [
        partial(cluster.kill, first),
        partial(cluster.pause, second, 0.3),
        partial(cluster.freeze_with_a_lock, third, "idle in transaction"),
        partial(cluster.restart_database, "immediate"),
        partial(cluster.lose_answers, first),
        *(partial(cluster.lose_commits, number) for number in REPLICAS),
    ]
    return dice.sample(plan, len(plan))


def _endless_plan(cluster, dice):
    """The faults that take seconds are rare, and each round of the plan has every kind."""
    for round in itertools.count():
        frozen = REPLICAS[round % len(REPLICAS)]
        plan = [partial(cluster.restart_database, mode) for mode in ["immediate", "fast"] * 2]
        plan.append(partial(cluster.freeze_with_a_lock, frozen, "idle in transaction"))
        if round < len(REPLICAS):
            plan.append(partial(cluster.freeze_with_a_lock, frozen, "active"))
        plan.append(partial(cluster.pause, frozen, PATIENCE_SECONDS + 1))
        for number in REPLICAS:
            plan += [partial(cluster.kill, number)] * 6
            plan += [partial(cluster.pause, number, dice.uniform(0.05, 0.5)) for _ in range(6)]
            plan += [partial(cluster.lose_commits, number)] * 30
            plan += [partial(cluster.lose_answers, number)] * 30
        yield from dice.sample(plan, len(plan))


class _Cluster:
    def __init__(self, stack, folder):
        self.faults, self.effects, self.problems = Counter(), Counter(), []
        self._postgres = postgres = Postgres(find_binaries())
        postgres.start()
        stack.callback(postgres.remove)
        self._url = postgres.create_database()
        ports = [postgres.port, postgres.port, stack.enter_context(pgbouncer(postgres))]

        def kept(thing):
            return stack.enter_context(closing(thing))

        self._pooled_url = self._url.replace(f":{postgres.port}/", f":{ports[-1]}/")
        self._wires = [kept(CuttingProxy(port, b"COMMIT\0")) for port in ports]
        self.servers, clock = [], Clock()
        for number, (wire, ahead) in enumerate(zip(self._wires, SECONDS_AHEAD, strict=True)):
            url = self._url.replace(f":{postgres.port}/", f":{wire.port}/")
            url += f"?application_name=replica-{number}"
            server = QuickServer(folder / f"replica-{number}", clock, ahead, database=url)
            self.servers.append(kept(server).launch())
        self.doors = [kept(CuttingProxy(one.wait().port, b'"receipt"')) for one in self.servers]

    def kill(self, number):
        self.servers[number].kill()
        eventually(self._pooler_answers, 60)
        self.servers[number].start()
        self.faults["replicas killed"] += 1

    def _pooler_answers(self):
        """PgBouncer refuses logins for a second after a restart, and no server starts then."""
        with suppress(psycopg.OperationalError), psycopg.connect(self._pooled_url) as database:
            return database.execute("SELECT 1").fetchone()

    def pause(self, number, seconds):
        with self._stopped(number):
            time.sleep(seconds)
        self.faults["replicas paused"] += 1

    def freeze_with_a_lock(self, number, state):
        """Stop a replica until it is caught with a book's lock, and then until it loses it."""
        with psycopg.connect(self._url, autocommit=True) as database:
            deadline = time.monotonic() + _SEARCH_SECONDS[state]
            while time.monotonic() < deadline:
                time.sleep(random.uniform(0, 0.03))
                with self._stopped(number):
                    time.sleep(0.02)  # What it had sent still arrives.
                    found = database.execute(_HOLDS_A_BOOK, [f"replica-{number}", state]).fetchone()
                    if found and self._outlast(database, found, _PLACES[state]):
                        return
        self.effects[f"searches that caught no replica with a lock {_PLACES[state]}"] += 1

    def _outlast(self, database, transaction, place):
        """False if the transaction was about to end anyway."""
        began = time.monotonic()
        while row := database.execute(_STILL_OPEN, transaction).fetchone():
            if time.monotonic() - began > LOCK_SECONDS_MAX:
                kept = f"a replica frozen {place} kept a book's lock for {LOCK_SECONDS_MAX} s"
                self.problems.append(Problem("fault", f"{kept}, in {row[0][:60]}"))
                break
            time.sleep(0.1)
        if caught := time.monotonic() - began > 1:
            self.faults[f"replicas frozen with a book's lock, {place}"] += 1
        return caught

    def lose_commits(self, number):
        self._cut(self._wires[number], "commits whose reply never reached the replica")

    def lose_answers(self, number):
        self._cut(self.doors[number], "answers that never reached the client")

    def restart_database(self, mode):
        self._postgres.stop(mode)
        self._postgres.start()
        self.faults["database crashes" if mode == "immediate" else "database restarts"] += 1

    def _cut(self, proxy, name):
        proxy.cut_next()
        eventually(lambda: proxy.is_done, 60)
        self.faults[name] += 1

    @contextmanager
    def _stopped(self, number):
        process = self.servers[number].process
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)
