"""The benchmark's results as Markdown tables and a chart."""

import platform
import re
from pathlib import Path
from statistics import geometric_mean

import numba
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.measure import FRESH, OURS
from benchmarks.peers import INSTALLED, MISSING
from tensorlab._kernels.cpu.threads import THREADS

KERNEL_ROWS = {str(number) for number in range(1, 15)}
SWEEP_FLOOR = 0.8
COLUMNS = ["#", "Work", "tensorlab", "Fastest peer", "Ratio", "Target", "Over NumPy or SciPy"]
COLUMNS += ["Fresh memory", "Bandwidth", "Peak / output"]
HEADER = f"| {' | '.join(COLUMNS)} |\n|{' --- |' * len(COLUMNS)}"


def setting(bandwidth):
    details = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    versions = ", ".join(f"{name} {module.__version__}" for name, module in INSTALLED.items())
    return (
        f"{named[1] if named else platform.processor()}, {THREADS} threads, copying at "
        f"{bandwidth / 1e9:.0f} GB/s. Python {platform.python_version()}, Numba {numba.__version__}, "
        f"{versions}. Missing peers: {', '.join(MISSING) or 'none'}."
    )


def duration(seconds):
    unit, name = (1, "s") if seconds >= 1 else (1e-3, "ms") if seconds >= 1e-3 else (1e-6, "µs")
    return f"{seconds / unit:.3g} {name}"


def line(row, outcome, bandwidth):
    seconds, rival = outcome.seconds, outcome.rival
    first = seconds.get("tensorlab, first call")
    plain = seconds.get("NumPy") or seconds.get("SciPy")
    cells = [
        row.key,
        row.title,
        duration(seconds[OURS]) + (f" (first call {duration(first)})" if first else ""),
        f"{rival}, {duration(seconds[rival])}" if rival else "missing",
        f"{outcome.ratio():.2f}" + " **miss**" * (outcome.ratio() < row.target) if rival else "",
        f"{row.target:g}",
        f"{plain / seconds[OURS]:.2f}" if plain else "",
        f"{outcome.ratio(FRESH):.2f}" if rival and FRESH in seconds else "",
        f"{outcome.traffic / seconds[OURS] / bandwidth:.0%}" if outcome.traffic else "",
        f"{outcome.peak / 1e6:.1f} / {outcome.output / 1e6:.1f} MB" if outcome.traffic else "",
    ]
    return f"| {' | '.join(cells)} |"


def sweep_cell(outcome):
    if not outcome.rival:
        return "missing"
    if outcome.ratio() >= SWEEP_FLOOR:
        return f"{outcome.ratio():.2f}"
    ours, theirs = (duration(outcome.seconds[name]) for name in (OURS, outcome.rival))
    return f"{outcome.ratio():.2f} **miss** ({ours}; {outcome.rival}, {theirs})"


def summary(results):
    raced = [outcome for row, outcome in results if row.key in KERNEL_ROWS and outcome.rival]
    if not raced:
        return ""
    fresh = geometric_mean(each.ratio(FRESH if FRESH in each.seconds else OURS) for each in raced)
    return (
        f"Geometric mean of {len(raced)} of rows 1 to 14: "
        f"{geometric_mean(each.ratio() for each in raced):.2f}, and {fresh:.2f} on fresh memory."
    )


def chart(results, path):
    results = [(row, outcome) for row, outcome in reversed(results) if outcome.rival]
    ratios = [outcome.ratio() for _, outcome in results]
    targets, places = [row.target for row, _ in results], range(len(results))
    figure = Figure(figsize=(9, 1.2 + 0.3 * len(results)), layout="constrained")
    axes = figure.subplots()
    colours = [
        "#0072b2" if ratio >= target else "#e69f00"
        for ratio, target in zip(ratios, targets, strict=True)
    ]
    axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color=colours)
    axes.plot(targets, places, "k|", markersize=14, label="target (orange bars miss it)")
    for place, ratio, target, (_, outcome) in zip(places, ratios, targets, results, strict=True):
        axes.text(
            max(ratio, target) * 1.05,
            place,
            f"{ratio:.1f}× {outcome.rival}",
            va="center",
            fontsize=9,
        )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(min([0.8, *ratios]) * 0.9, max(ratios + targets) * 3)
    ticks = [
        tick
        for tick in (0.5, 1, 2, 5, 10, 20, 50, 100)
        if axes.get_xlim()[0] < tick < axes.get_xlim()[1]
    ]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.minorticks_off()
    axes.set_yticks(places, [row.title for row, _ in results])
    axes.set_xlabel("Speed over the fastest peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right", frameon=False)
    _save(figure, path)


def everyday_table(results):
    """A line for each call, worst first. ``results`` has each size's outcomes, by call."""

    def cell(outcome):
        ours, theirs = (duration(outcome.seconds[name]) for name in (OURS, outcome.rival))
        return f"{outcome.ratio():.2f} ({ours}; {outcome.rival}, {theirs})"

    def worst(call):
        return min(each[call].ratio() for each in results.values() if call in each)

    lines = [["Call", *(f"n = {n}" for n in results)], ["---"] * (1 + len(results))]
    for call in sorted({call for each in results.values() for call in each}, key=worst):
        cells = [cell(each[call]) if call in each else "" for each in results.values()]
        lines.append(["`{}`".format(call.ours.replace("|", "\\|")), *cells])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def everyday_chart(results, targets, path):
    """For each size, a bar for each call from worst to best, with the worst five named."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for axes, (n, outcomes) in zip(panels, results.items(), strict=True):
        ranked = sorted((outcome.ratio(), call.ours) for call, outcome in outcomes.items())
        ratios = [ratio for ratio, _ in ranked]
        colours = ["#0072b2" if ratio >= 1 else "#e69f00" for ratio in ratios]
        axes.bar(range(len(ratios)), [ratio - 1 for ratio in ratios], 1, 1, color=colours)
        axes.axhline(1, color="black", linewidth=0.8)
        goal = f" (target {targets[n]:g})" if n in targets else ""
        axes.set_title(f"n = {n:,}: mean {geometric_mean(ratios):.2f}{goal}", fontsize=11)
        slowest = "\n".join(f"{ratio:.2f}  {call[:34]}" for ratio, call in ranked[:5])
        axes.text(0.02, 0.98, f"Slowest:\n{slowest}", va="top", size=8, transform=axes.transAxes)
        axes.set(
            yscale="log", ylim=(0.2, 30), xticks=[], xlabel=f"{len(ratios)} calls, worst first"
        )
        axes.set_yticks([0.25, 0.5, 1, 2, 5, 10], ["0.25×", "0.5×", "1×", "2×", "5×", "10×"])
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Speed over the fastest peer")
    _save(figure, path)


def _save(figure, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "tensorlab"}):
        figure.savefig(
            path, metadata={"Date": None, "Creator": None} if str(path).endswith("svg") else None
        )
