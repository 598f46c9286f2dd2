"""The picture of a trace: the threads, who touched each cell, and each mistake with its lines."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.grid import Cell, Window, as_text, grid
from tensorlab._learn.pictures.svg import Box, Figure
from tensorlab._learn.tracing.faults import Fault, Mistake
from tensorlab._learn.tracing.grid import Grid
from tensorlab._learn.tracing.memory import Access, Index, Memory

MOST_PHASES, MOST_MISTAKES, MOST_STRIPES, MOST_IN_KEY = 4, 5, 4, 16
BLOCK_HUES = (svg.SKY, svg.ORANGE, svg.GREEN, svg.PURPLE, svg.YELLOW, svg.BLUE, svg.RED)
MANY_BLOCKS = svg.mix(svg.GREY, "#ffffff", 0.55)
VERBS = {"reads": "read by", "writes": "written by", "updates": "updated atomically by"}
SOUND = "No races, missing barriers or stray accesses."


class Panel(NamedTuple):
    name: str
    details: list[str]
    window: Window
    cells: dict[Index, Cell]


def colour_of(block: int) -> str:
    """After the colour-blind safe ones come light colours that are spread evenly and never repeat."""
    if block < len(BLOCK_HUES):
        return svg.mix(BLOCK_HUES[block], "#ffffff", 0.55)
    return (
        "#" + bytes(140 + int(block * turn % 1 * 115) for turn in (0.81917, 0.67104, 0.5497)).hex()
    )


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def _threads(launch: Grid, faults: list[Fault]) -> Panel:
    """Each block's threads, as they are laid out. One that touched no array has no colour."""
    size, (x, y, z) = math.prod(launch.threads), launch.threads
    shape = (z, y, x) if z > 1 else (y, x) if y > 1 else (x,)
    working = {access.who.thread for memory in launch.memories for access in memory.history}
    blamed = [t for fault in faults if fault.stray or fault.divergence for t in fault.threads]
    first = divmod(blamed[0], size) if blamed else None
    keep = first and (first[0], *launch.threads.place_of(first[1])[::-1][-len(shape) :])
    window, cells, marked = Window((math.prod(launch.blocks), *shape), keep), {}, set(blamed)
    for index in window.indices():
        thread = 0
        for i, length in zip(index, window.shape, strict=True):
            thread = thread * length + i
        fills = (colour_of(index[0]),) if thread in working else ()
        cells[index] = Cell(str(thread), fills, thread in marked)
    spare = math.prod(window.shape) - len(working)
    window.labels = [[f"block {k}" for k in range(window.shape[0])], *[None] * len(shape)]
    details = [f"{spare:,} spare: no colour, as they touched no cell"] * bool(spare)
    return Panel("threads", details, window, cells)


def _cell(accesses: list[Access], marked: bool, inside: bool) -> Cell:
    threads = sorted({access.who.thread for access in accesses})
    words = ",".join(map(str, threads)) if len(threads) < 3 else f"×{len(threads)}"
    blocks = sorted({access.who.block for access in accesses}) if inside else []
    fills = tuple(map(colour_of, blocks)) if len(blocks) <= MOST_STRIPES else (MANY_BLOCKS,)
    return Cell(words, fills, marked)


def _stage(access: Access) -> tuple[int, str]:
    """Which panel of its array an access goes in. Only shared memory is drawn phase by phase."""
    return (0 if access.memory.block is None else access.who.phase), access.verb


def _marks(memory: Memory, faults: list[Fault]) -> Iterator[tuple[Index, Access]]:
    """The cells at fault. Those past the end are drawn where they would lie."""
    for fault in faults:
        for access in (each for each in fault.accesses if each.memory is memory):
            if not fault.stray:
                yield from ((cell, access) for cell in memory.cells(access.span))
            elif fault.stray.whole and len(fault.stray.key) == memory.values.ndim:
                axes = zip(fault.stray.key, memory.values.shape, strict=True)
                cell = [i + size * (i < 0) if isinstance(i, int) else -1 for i, size in axes]
                if min(cell) >= 0:
                    yield tuple(cell), access


def _panels(memory: Memory, faults: list[Fault], notes: list[str]) -> Iterator[Panel]:
    """A grid for the readers and one for the writers; of shared memory, for each phase."""
    marks: dict[tuple[int, str], dict[Index, list[Access]]] = {}
    for cell, access in _marks(memory, faults):
        marks.setdefault(_stage(access), {}).setdefault(cell, []).append(access)
    stages = list(dict.fromkeys([*map(_stage, memory.history), *marks]))
    phases = list(dict.fromkeys(phase for phase, _ in [*marks, *sorted(stages)]))
    if left_out := len(phases[MOST_PHASES:]):
        notes.append(
            f"Not drawn: what happens to {memory.name} after {_count(left_out, 'other barrier')}."
        )
    shape = memory.values.shape
    if memory.space == "dynamic":  # Only the part in use.
        shape = (max(memory.accesses, default=(0,))[0] + 1,)
    for stage in sorted(stages, key=lambda stage: stage[0]):
        phase, verb = stage
        if phase not in phases[:MOST_PHASES]:
            continue
        marked = marks.get(stage, {})
        reach = tuple(map(max, zip(shape, *([i + 1 for i in c] for c in marked), strict=True)))
        window, cells = Window(reach, next(iter(marked), None)), {}
        for index in window.indices():
            inside = all(i < size for i, size in zip(index, shape, strict=True))
            if inside or index in marked:
                accesses = memory.accesses.get(index, []) if inside else marked[index]
                during = [each for each in accesses if _stage(each) == stage]
                cells[index] = _cell(during, index in marked, inside)
        when = f"after barrier {phase}" if phase else "at the start"
        details = (
            ["on the device", f"shape {shape}"]
            if memory.block is None
            else [f"shared, block {memory.block}", when]
        )
        yield Panel(f"{memory.name}: {VERBS[verb]}", details, window, cells)


def _drawn_memories(launch: Grid, mistakes: list[Mistake]) -> list[Memory]:
    """Inputs, shared memory and then outputs. Of the blocks, the first, or those that a mistake names."""
    named = [access.memory for each in mistakes for access in each.faults[0].accesses]
    blocks = {memory.block for memory in named} - {None} or {0}
    shared = [memory for memory in launch.shared.values() if memory.block in blocks]
    arrays = [memory for memory in launch.arrays if memory.space == "global" or memory in named]
    outputs = [each for each in arrays if all(access.verb != "reads" for access in each.history)]
    return [*(each for each in arrays if each not in outputs), *shared, *outputs]


def _figure(panel: Panel) -> Figure:
    labels = [svg.label(panel.name, "title"), *(svg.label(each, "dim") for each in panel.details)]
    return svg.column([svg.column(labels, gap=0), grid(panel.window, panel.cells)], gap=4)


def _text(panel: Panel) -> str:
    details = ", ".join(panel.details)
    brief = not details or "shape" in details
    return f"{panel.name}{'' if brief else f' ({details})'}\n{as_text(panel.window, panel.cells)}"


def _mistake(mistake: Mistake) -> Figure:
    """A framed note: the kind, what happened, the lines themselves, and the way out."""
    fault, width = mistake.faults[0], svg.WIDTH - 28
    summary = mistake.summary[0].upper() + mistake.summary[1:]
    parts = [svg.label(fault.kind.capitalize(), "title"), svg.paragraph(summary, width, "ink")]
    for line in (line for line in fault.lines if line.text):
        code, label = Figure(), svg.label(str(line), "dim")
        text = svg.paragraph(line.text, width - label.width - 24, "ink")
        code.body = svg.rect(Box(0, 0, width, text.height + 6), svg.RED, fill_opacity=0.16)
        code.place(label, 6, 3)
        code.place(text, label.width + 18, 3)
        parts.append(Figure(width, text.height + 6, code.body))
    inner = svg.column([*parts, svg.paragraph(fault.remedy, width, "ink")], gap=5)
    box = Box(0, 0, svg.WIDTH, inner.height + 20)
    figure = Figure(box.width, box.height, svg.rect(box, "none", 6, stroke=svg.RED, stroke_width=2))
    figure.place(inner, 14, 10)
    return figure


def _key(launch: Grid, panels: list[Panel]) -> Figure:
    fills = {fill for panel in panels for cell in panel.cells.values() for fill in cell.fills}
    blocks = [block for block in range(math.prod(launch.blocks)) if colour_of(block) in fills]
    key = [svg.swatch(colour_of(block), f"block {block}") for block in blocks[:MOST_IN_KEY]]
    key += [svg.label("…", "dim")] * (len(blocks) > MOST_IN_KEY)
    key += [svg.swatch(MANY_BLOCKS, "many blocks")] * (MANY_BLOCKS in fills)
    crowded = any("×" in cell.text for panel in panels for cell in panel.cells.values())
    key.append(svg.label("numbers are threads" + "; ×n is n threads" * crowded, "dim"))
    return svg.row(key, gap=16)


def picture_of(name: str, launch: Grid, mistakes: list[Mistake]) -> Picture:
    blocks, threads = math.prod(launch.blocks), math.prod(launch.threads)
    title = f"{name}: {_count(blocks, 'block')} of {_count(threads, 'thread')}"
    shown = mistakes[:MOST_MISTAKES]
    notes: list[str] = []
    # The faults that the notes name come first, so that a panel cut short keeps them.
    faults = [each.faults[0] for each in shown] + [f for each in shown for f in each.faults[1:]]
    panels = [_threads(launch, faults)]
    for memory in _drawn_memories(launch, shown):
        panels += _panels(memory, faults, notes)
    if unshown := len(mistakes) - len(shown):
        notes.append(f"Not drawn: {_count(unshown, 'more problem')}. They are all in .problems.")
    figures = list(map(_figure, panels))
    parts = [svg.label(title, "title"), _key(launch, panels), figures[0], svg.row(figures[1:], 20)]
    parts += list(map(_mistake, shown)) or [svg.label(SOUND)]
    parts += [svg.paragraph(note, svg.WIDTH) for note in notes]
    verdicts = [str(each.finding) for each in mistakes] or [SOUND]
    texts = [title, *map(_text, panels)]
    alt = f"Which thread touched which cell in {title}. {' '.join(verdicts[:MOST_MISTAKES])}"
    return Picture(svg.column(parts, gap=14), alt, "\n".join([*texts, *notes, *verdicts]))
