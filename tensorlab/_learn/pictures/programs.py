"""A function's program, with its ops coloured by the kernel that they were fused into."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from tensorlab._compiler.program import Program, Step
from tensorlab._learn.pictures import graphs, svg
from tensorlab._learn.pictures.tensors import Panel


def panel(name: str, program: Program, calls: Sequence[Any]) -> Panel:
    fused: dict[int, list[int]] = defaultdict(list)
    alone = {id(call) for call in calls if type(call) is Step}
    for number, call in enumerate(calls, 1):
        for step in () if type(call) is Step else call.steps():
            fused[id(step)].append(number)

    counts: Counter[str] = Counter()
    titles, nodes, groups = {}, {}, {}
    edges: dict[tuple[str, str], None] = {}

    def add(wish: str, details: str, slots: Sequence[Any]) -> str:
        counts[wish] += 1
        title = f"{wish} {counts[wish]}" if counts[wish] > 1 else wish
        titles.update(dict.fromkeys(slots, title))
        nodes[title] = details
        return title

    used = {*program.outputs, *(slot for step in program.steps for slot in step.reads())}
    given = [add(x.name, f"input {x.shape}", [x]) for x in program.inputs if x in used]
    for step in program.steps:
        numbers = fused.get(id(step), [])
        group = "runs as it does eagerly" if id(step) in alone else "only changes how others read"
        group = f"call {' and '.join(map(str, numbers))}" if numbers else group
        literals = [f"{x._host():g}" for x in step.inputs if _is_real_number(x)]
        facts = [*(str(x.shape) for x in step.outputs[:1]), *(f"with {x}" for x in literals)]
        title = add(step.op.name[:24], " ".join(facts), step.outputs)
        groups[title] = group
        edges |= {(titles[x], title): None for x in step.reads() if x in titles}

    def plural(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    details = f"{plural(len(program.steps), 'op')} in {plural(len(calls), 'call')}"
    if len(nodes) > graphs.MOST_NODES:
        details += f", cut short at {graphs.MOST_NODES} nodes"
        nodes = dict(list(nodes.items())[: graphs.MOST_NODES])
    links = [(a, b) for a, b in edges if b in nodes]
    lines = [f"{name or program.name}: {details}"]
    for node, words in nodes.items():
        feeders = ", ".join(a for a, b in links if b == node)
        where = f" [{groups[node]}]" if node in groups else ""
        lines.append(f"{node}: {words}" + f" <- {feeders}" * bool(feeders) + where)
    figures = [svg.label(name or program.name, "title"), svg.label(details, "dim")]
    if nodes:
        shown = {node: group for node, group in groups.items() if node in nodes}
        figures.append(graphs.diagram(nodes, links, shown, given))
    return Panel(svg.column(figures), lines[0], "\n".join(lines))


def _is_real_number(slot: Any) -> bool:
    return slot._data is not None and slot._shape == () and slot._dtype._kind in "iuf"
