"""`make bench`: measures each pair in turn, and prints a Markdown table."""

import argparse

from benchmarks import targets, works
from benchmarks.load import measure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long each measure runs")
    seconds = parser.parse_args().seconds
    print("| Server | Reserves/s | Median ms | p99 ms | Server CPU µs each | Generator load |")
    print("|---|---:|---:|---:|---:|---:|")
    rates = []
    for name, start in (("Spendbook", targets.spendbook), ("Baseline", targets.baseline)):
        with start() as target:
            found = measure(target, works.RESERVE, 32, seconds)
        rates.append(found.rate)
        print(
            f"| {name} | {found.rate:,.0f} | {found.median_ms:,.1f} | {found.p99_ms:,.1f} "
            f"| {found.server_cpu_us:,.0f} | {found.generator_load:.0%} |"
        )
    print(f"\nWith 32 callers, Spendbook runs at {rates[0] / rates[1]:.1f} times the baseline.")


main()
