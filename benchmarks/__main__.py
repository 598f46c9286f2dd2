"""Time tensorlab beside the installed peers."""

import argparse

from benchmarks import dense, measure, overheads, report, sparse  # noqa: F401
from benchmarks.workloads import ROWS, VARIANTS


def in_order(row):
    digits = "".join(filter(str.isdigit, row.key))
    return int(digits or 99)


def standard(rows, options):
    bandwidth = measure.copy_bandwidth()
    print(report.setting(bandwidth), report.HEADER, sep="\n\n")
    results = []
    for row in rows:
        results.append((row, measure.run(row.race(VARIANTS[options.variant]), options.rounds)))
        print(report.line(*results[-1], bandwidth), flush=True)
    print(f"\n{report.summary(results)}")
    if any(outcome.rival for _, outcome in results):
        report.chart(results, options.chart)
        print(f"The chart is in {options.chart}.")


def sweep(rows, options):
    names = [name for name in VARIANTS if name != "standard"]
    print(f"| # | Work | {' | '.join(names)} |\n|{' --- |' * (len(names) + 2)}")
    for row in rows:
        if row.key in report.KERNEL_ROWS:
            outcomes = [measure.run(row.race(VARIANTS[name]), options.rounds) for name in names]
            cells = map(report.sweep_cell, outcomes)
            print(f"| {row.key} | {row.title} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", help="the rows to time; all by default")
    parser.add_argument("--variant", choices=VARIANTS, default="standard")
    parser.add_argument("--sweep", action="store_true", help="rows 1 to 14 in every other variant")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--chart", default=".cache/performance.svg")
    options = parser.parse_args()
    keys = [row.key for row in ROWS]
    if not set(options.rows) <= set(keys):
        parser.error(f"the rows are {', '.join(keys)}")
    rows = [row for row in sorted(ROWS, key=in_order) if row.key in (options.rows or keys)]
    (sweep if options.sweep else standard)(rows, options)


main()
