"""The end of every scenario: gather the ledger's final answers, and judge."""

from collections import Counter
from dataclasses import dataclass, field

from chaos.checker import Problem, check
from chaos.clients import statement_of
from chaos.history import Statement, Write
from chaos.workload import BOOKS


@dataclass
class Verdict:
    history: list[Write]
    statements: dict[str, Statement]
    problems: list[Problem]
    faults: Counter = field(default_factory=Counter)
    """How often each fault was made to happen."""

    @property
    def attempts(self):
        return Counter(attempt.outcome for write in self.history for attempt in write.attempts)

    @property
    def decisions(self):
        reserves = (write.answer for write in self.history if write.request["op"] == "reserve")
        return Counter(
            "denied" if answer.get("state") == "denied" else "held"
            for answer in filter(None, reserves)
        )


def judge(workload, servers):
    first = servers[0]
    workload.settle(first.port)
    statements = {book: statement_of(first.port, book) for book in BOOKS}
    problems = []
    for book, statement in statements.items():
        problems += check([write for write in workload.history if write.book == book], statement)
    status, said = first.verify()
    if status != 0:
        problems.append(Problem("fault", f"spendbook verify: {said}"))
    problems += [Problem("fault", f"logged {line}") for one in servers for line in one.tracebacks()]
    return Verdict(workload.history, statements, problems)
