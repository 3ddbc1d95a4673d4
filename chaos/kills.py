"""One server on SQLite, killed again and again while it works."""

import random
import time
from contextlib import closing
from datetime import datetime

from chaos.processes import QuickServer
from chaos.verdicts import judge
from chaos.workload import Workload


def kills(folder, seed, short):
    dice, moments = random.Random(seed), []
    with closing(QuickServer(folder / "data")) as server:
        workload = Workload(server.start(), seed)
        with workload.running():
            for _ in range(6 if short else 200):
                workload.advance(1)
                time.sleep(dice.uniform(0, 0.6))
                began = time.time()
                server.kill()
                moments.append((began, time.time()))
                server.start()
        verdict = judge(workload, [server])

    cuts = [(write, a) for write in verdict.history for a in write.attempts if a.outcome == "cut"]
    verdict.faults["kills"] = len(moments)
    verdict.faults["kills that cut a request off"] = sum(
        any(cut.sent_at < dead and cut.ended_at > began for _, cut in cuts)
        for began, dead in moments
    )
    written_at = {
        entry["details"].get("request_id"): datetime.fromisoformat(entry["timestamp"]).timestamp()
        for statement in verdict.statements.values()
        for entry in statement.journal
    }
    verdict.faults["writes cut off after their commit"] = sum(
        cut.sent_at <= written_at.get(write.id, 0) <= cut.ended_at for write, cut in cuts
    )
    return verdict
