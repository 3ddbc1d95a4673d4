"""`make chaos`: runs each scenario, checks its history, and prints a Markdown table."""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

from chaos.full_disk import full_disk
from chaos.kills import kills
from chaos.replicas import missing_program, replicas

SCENARIOS = {"kills": kills, "replicas": replicas, "full-disk": full_disk}
COLUMNS = ["Scenario", "Seed", "Faults", "Writes", "Held / denied", "Failed attempts"]
COLUMNS += ["Problems", "Seconds"]
PROBLEMS_SHOWN = 20


def main():
    parser = argparse.ArgumentParser(prog="python -m chaos", description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"of {', '.join(SCENARIOS)}; default: all")
    parser.add_argument("--seed", type=int, default=1, help="chooses the requests and the faults")
    parser.add_argument("--short", action="store_true", help="as the test suite runs them")
    options = parser.parse_args()
    names = options.scenarios or list(SCENARIOS)
    if unknown := [name for name in names if name not in SCENARIOS]:
        parser.error(f"there is no scenario {unknown[0]!r}; choose from {', '.join(SCENARIOS)}")
    if "replicas" in names and (program := missing_program()):
        parser.error(f"replicas needs {program}, which is not installed")

    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    verdicts = {name: run(name, options.seed, options.short) for name in names}
    failed = {name: verdict for name, verdict in verdicts.items() if verdict.problems}
    for name, verdict in failed.items():
        explain(name, verdict)
    sys.exit(bool(failed))


def run(name, seed, short):
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="spendbook-chaos-") as folder:
        verdict = SCENARIOS[name](Path(folder), seed, short)
    failures = {outcome: n for outcome, n in verdict.attempts.items() if outcome != "answered"}
    print_row(
        [
            f"`{name}`{' (short)' * short}",
            seed,
            listed(verdict.faults),
            f"{len(verdict.history):,}",
            f"{verdict.decisions['held']:,} / {verdict.decisions['denied']:,}",
            listed(failures),
            len(verdict.problems),
            round(time.monotonic() - began),
        ]
    )
    return verdict


def explain(name, verdict):
    print(f"\n## Problems in {name}\n")
    for problem in verdict.problems[:PROBLEMS_SHOWN]:
        print(f"- {problem.kind}: {problem.detail}")
    with tempfile.NamedTemporaryFile("w", prefix=f"{name}-", suffix=".json", delete=False) as file:
        json.dump({k: v for k, v in asdict(verdict).items() if k != "faults"}, file)
    print(f"\nAll problems, the history and the final answers are in {file.name}")


def listed(counts):
    return "; ".join(f"{name}: {count:,}" for name, count in sorted(counts.items()))


def print_row(cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
