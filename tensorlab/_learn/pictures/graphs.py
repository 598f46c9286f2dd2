"""A graph's operations in layers, from its inputs down to its results."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean
from typing import Any

from tensorlab._core.tensor import Composite
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.svg import Box, Figure
from tensorlab._learn.pictures.tensors import Panel
from tensorlab._tensor.tensor import Tensor

FOLD_BEYOND, MOST_NODES = 20, 96
HEIGHT, LEAD, GAP = 36, 26, 14
SCOPE_COLOURS = (svg.SKY, svg.ORANGE, svg.GREEN, svg.PURPLE, svg.YELLOW, svg.RED)


def is_symbolic(value: Any) -> bool:
    """Whether this is a graph, or a part of one."""
    if isinstance(value, Composite):
        value = value.values
    if isinstance(value, Tensor):
        return value._data is None
    return hasattr(value, "get_operations") or getattr(value, "graph", None) is not None


def _feeders(operation: Any) -> list[Any]:
    return [tensor.op for tensor in operation.inputs] + list(
        getattr(operation, "control_inputs", ())
    )


def _operations(value: Any) -> list[Any]:
    """The whole graph's operations, or those that one value needs, in the order they were added."""
    if hasattr(value, "get_operations"):
        return list(value.get_operations())
    parts: Any = value._components() if isinstance(value, Composite) else [value]
    waiting, needed = [getattr(part, "op", part) for part in parts], set()
    graph = waiting[0].graph
    while waiting:
        operation = waiting.pop()
        if operation.name not in needed:
            needed.add(operation.name)
            waiting += _feeders(operation)
    return [operation for operation in graph.get_operations() if operation.name in needed]


def _details(operation: Any) -> str:
    shapes = [str(tensor.shape) for tensor in operation.outputs[:1]]
    return " ".join([operation.type, *shapes])


def _scope(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _owners(operations: list[Any], fold: Any) -> dict[str, str]:
    """The node that draws each operation: its own, or that of the folded scope that it is in."""
    names = [operation.name for operation in operations]
    sizes = Counter(map(_scope, names))
    del sizes[""]
    if fold is None:  # While there are too many nodes, the largest scope becomes one.
        fold, count = [], len(names)
        for scope, size in sizes.most_common():
            if count > FOLD_BEYOND and (size > 1 or scope in names):
                fold.append(scope)
                count -= size - (scope not in names)
    elif isinstance(fold, bool):
        fold = list(sizes) * fold
    owners = {name: name for name in names}
    for scope in sorted(
        (each.rstrip("/") for each in ([fold] if isinstance(fold, str) else fold)), reverse=True
    ):
        members = [name for name in names if f"{name}/".startswith(f"{scope}/")]
        if not members:
            raise ValueError(f"draw finds no scope {scope!r} to fold, only {list(sizes)}.")
        # A variable or an op that lends its name to its parts, as in w/Assign, stands for them.
        owners |= dict.fromkeys(members, scope if scope in owners else f"{scope}/")
    return owners


def _folded(operations: list[Any], fold: Any) -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Nodes with their details, and edges."""
    owner = _owners(operations, fold)
    sizes = Counter(owner.values())
    nodes: dict[str, str] = {}
    edges: dict[tuple[str, str], None] = {}
    for operation in operations:
        node = owner[operation.name]
        if node == operation.name:
            nodes[node] = _details(operation) + f" and {sizes[node] - 1} more" * (sizes[node] > 1)
        else:
            nodes.setdefault(node, f"{sizes[node]} operation{'s' * (sizes[node] > 1)}")
        edges |= dict.fromkeys((owner[each.name], node) for each in _feeders(operation))
    return nodes, [(a, b) for a, b in edges if a != b]


def _depths(nodes: dict[str, str], edges: list[tuple[str, str]]) -> dict[str, int]:
    # Feeders come first. Folding can make a cycle, whose closing edge then points upwards.
    order: dict[str, int] = {}
    entered = set()

    def visit(node: str) -> None:
        if node not in entered:
            entered.add(node)
            for a, b in edges:
                if b == node:
                    visit(a)
            order[node] = len(order)

    for node in nodes:
        visit(node)
    forward = [(a, b) if order[a] < order[b] else (b, a) for a, b in edges]
    depth = dict.fromkeys(nodes, 0)
    for a, b in sorted(forward, key=lambda edge: order[edge[1]]):
        depth[b] = max(depth[b], depth[a] + 1)
    for node in reversed(order):  # A node sinks to just above its first user.
        depth[node] = min((depth[b] - 1 for a, b in forward if a == node), default=depth[node])
    return depth


def _spread(layer: list[Any], wishes: dict[Any, float], widths: dict[Any, int]) -> dict[Any, float]:
    """Centres as near to the wishes as they can be without overlap: neighbours that clash pool."""
    offsets = [0.0]
    for a, b in pairwise(layer):
        offsets.append(offsets[-1] + (widths[a] + widths[b]) / 2 + GAP)
    pools: list[list[float]] = []
    for node, offset in zip(layer, offsets, strict=True):
        pools.append([wishes[node] - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    starts = [fmean(pool) for pool in pools for _ in pool]
    return {node: start + at for node, start, at in zip(layer, starts, offsets, strict=True)}


def _centres(
    depth: dict[Any, int], widths: dict[Any, int], routes: list[list[Any]]
) -> dict[Any, int]:
    """Sweep down and up, pulling each node towards its neighbours, which also undoes crossings."""
    layers = [[node for node in depth if depth[node] == d] for d in sorted(set(depth.values()))]
    neighbours = defaultdict(list)
    for route in routes:
        for a, b in pairwise(route):
            neighbours[a].append(b)
            neighbours[b].append(a)
    x: dict[Any, float] = {}
    for layer in layers:
        x |= _spread(layer, dict.fromkeys(layer, 0), widths)
    for sweep in range(16):
        side = 1 if sweep % 2 else -1
        for layer in layers[::-side]:
            wishes = {}
            for node in layer:
                near = [n for n in neighbours[node] if sweep > 7 or depth[n] == depth[node] + side]
                wishes[node] = fmean([x[n] for n in near] or [x[node]])
            layer.sort(key=lambda node: round(wishes[node], 6))
            x |= _spread(layer, wishes, widths)
    left = min(x[node] - widths[node] / 2 for node in x)
    return {node: round(round(x[node] - left, 6)) for node in x}


def diagram(
    nodes: dict[str, str],
    edges: list[tuple[str, str]],
    groups: dict[str, str],
    fed_nodes: list[str],
) -> Figure:
    """The nodes of a group share a colour, which the key names."""
    depth: dict[Any, int] = _depths(nodes, edges)
    titles = {node: node if len(node) <= 28 else "…" + node[-27:] for node in nodes}
    widths: dict[Any, int] = {
        node: max(svg.text_width(titles[node]), svg.text_width(details, "small")) // 2 * 2 + 18
        for node, details in nodes.items()
    }
    routes: list[list[Any]] = []
    for a, b in edges:  # An edge holds a narrow place in each layer that it passes.
        step = 1 if depth[a] < depth[b] else -1
        bends = {(a, d): d for d in range(depth[a] + step, depth[b], step)}
        depth |= bends
        widths |= dict.fromkeys(bends, 0)
        routes.append([a, *bends, b])
    x = _centres(depth, widths, routes)
    top = {node: d * (HEIGHT + LEAD) for node, d in depth.items()}
    figure = Figure(max(x[n] + widths[n] / 2 for n in x) + 1, max(top.values()) + HEIGHT)
    for route in routes:
        target = route[-1]
        down = 1 if top[route[0]] < top[target] else -1
        arrivals = sorted((r for r in routes if r[-1] == target), key=lambda r: x[r[-2]])
        end = x[target] + round(
            (arrivals.index(route) - (len(arrivals) - 1) / 2)
            * min(14, widths[target] / len(arrivals))
        )
        path = f"M{x[route[0]]} {top[route[0]] + HEIGHT * (down > 0)}"
        for a, b in pairwise(route):
            across = (end if b == target else x[b]) - x[a]
            drop = down * (LEAD - 5 * (b == target))
            path += f"c0 {down * 14} {across} {drop - down * 14} {across} {drop}"
            path += "" if b == target else f"v{down * HEIGHT}"
        figure.body += svg.tag("path", d=path, fill="none", stroke=svg.GREY, stroke_width=1.4)
        tip = top[target] + HEIGHT * (down < 0)
        figure.body += svg.tag("path", d=f"M{end} {tip}l-4 {-7 * down}h8z", fill=svg.GREY)
    fills = {
        group: svg.mix(svg.PALE, SCOPE_COLOURS[number % len(SCOPE_COLOURS)], 0.45)
        for number, group in enumerate(dict.fromkeys(groups.values()))
    }
    for node, details in nodes.items():
        box = figure.boxes[node] = Box(x[node] - widths[node] / 2, top[node], widths[node], HEIGHT)
        fed, stored = node in fed_nodes, details.startswith("Var")
        figure.body += svg.rect(
            box,
            fills[groups[node]] if node in groups else svg.PALE,
            rx=18 if fed else 5,
            stroke=svg.BLUE if fed or stored else None,
            stroke_width=2 if fed or stored else None,
            stroke_dasharray="5 3" if fed else None,
        )
        figure.body += svg.text(x[node], box.y + 15, titles[node], "v")
        figure.body += svg.text(x[node], box.y + 29, details, "v fine")
    key = [svg.swatch(fill, group) for group, fill in fills.items()]
    return svg.column([figure, svg.row(key, gap=16, width=max(figure.width, 400))], gap=12)


def panel(name: str, value: Any, fold: Any) -> Panel:
    operations = _operations(value)
    nodes, edges = _folded(operations, fold)
    details = f"a graph of {len(operations):,} operation{'s' * (len(operations) != 1)}"
    if len(nodes) > MOST_NODES:
        details += f", cut short at {MOST_NODES} of {len(nodes):,} nodes"
        nodes = dict(list(nodes.items())[:MOST_NODES])
        edges = [(a, b) for a, b in edges if a in nodes and b in nodes]
    lines = [f"{name}: {details}" if name else details]
    for node, kind in nodes.items():
        feeders = ", ".join(a for a, b in edges if b == node)
        lines.append(f"{node}: {kind}" + f" <- {feeders}" * bool(feeders))
    figures = [svg.label(name, "title")] * bool(name) + [svg.label(details, "dim")]
    # A variable or an op also lends its name to its own parts, as in w/Assign. That is no scope.
    no_scopes = {"", *(node for node, kind in nodes.items() if not kind.startswith("NoOp"))}
    groups = {node: f"scope {_scope(node)}" for node in nodes if _scope(node) not in no_scopes}
    fed = [node for node, kind in nodes.items() if kind.startswith("Placeholder")]
    return Panel(
        svg.column([*figures, diagram(nodes, edges, groups, fed)] if nodes else figures),
        lines[0],
        "\n".join(lines),
    )
