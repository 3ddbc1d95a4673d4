"""One org's reservations during another's flood, and memory over a long run."""

import multiprocessing
import time
from dataclasses import replace

from benchmarks import targets, works
from benchmarks.load import after, after_requests, measure, run
from benchmarks.turns import medians

_FLOODERS = {"reservations": (works.RESERVE, 512), "batches of events": (works.EMIT_TEXT, 128)}
"""The second is twice what an org may have waiting, and retries at once when it is shed."""


def flood(options):
    with targets.spendbook() as server:
        quiet, loud = targets.agent_of(server, "quiet"), targets.agent_of(server, "loud")

        def beside(work, callers):
            shed = replace(work, may_be_shed=True)
            own = replace(loud, numbers=iter(range(next(loud.numbers) * 10**6, 10**9)))
            flooder = multiprocessing.get_context("fork").Process(
                target=lambda: run(own, shed, callers, after(options.seconds + 2))
            )
            flooder.start()
            time.sleep(2)
            found = alone()
            flooder.join()
            if flooder.exitcode:
                raise RuntimeError("the flood got an unexpected answer")
            return found

        def alone():
            return measure(quiet, works.RESERVE, 1, after(options.seconds))

        floods = {
            f"beside {callers} callers' {name}": lambda w=work, c=callers: beside(w, c)
            for name, (work, callers) in _FLOODERS.items()
        }
        medians({"one caller alone": alone} | floods)


def memory(options):
    with targets.spendbook() as server:
        agent, tenth = targets.agent_of(server), options.size // 10
        print("| Reservations | Resident MB | Per second | p99 ms |\n|---:|---:|---:|---:|")
        for step in range(1, 11):
            found = measure(agent, works.RESERVE, 32, after_requests(tenth))
            figures = f"{agent.resident_mb():.0f} | {found.rate:,.0f} | {found.p99_ms:,.0f}"
            print(f"| {step * tenth:,} | {figures} |", flush=True)
