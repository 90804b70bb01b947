"""A part of the progressions that has the whole set's mix of severities and demographics."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from annotation.reports.stop.sheets import Scenario

Cell = tuple[str, str]  # a row and a column of a table


def stratified_part(scenarios: Sequence[Scenario], size: int, *, seed: int) -> list[int]:
    """The positions of `size` of them, in order; all, if there are no more.

    Each has the same chance, so the part needs no weights. Each severity, demographic and pairing of the two gets its
    share to within one, and within a pairing the part is spread over the seeds.
    """
    if size >= len(scenarios):
        return list(range(len(scenarios)))
    rng = Random(seed)
    cells: dict[Cell, list[int]] = defaultdict(list)
    for n, one in enumerate(scenarios):
        cells[f"severity {one['severity']}", f"demographic {one['demographic']}"].append(n)
    quotas = _rounded({cell: size * len(rows) for cell, rows in cells.items()}, len(scenarios), rng)
    places = {one["seed"]: rng.random() for one in scenarios}
    chosen = []
    for cell, rows in cells.items():
        rows.sort(key=lambda n: (places[scenarios[n]["seed"]], rng.random()))
        start = rng.randrange(len(rows))
        chosen += [rows[(start + step * len(rows)) // quotas[cell]] for step in range(quotas[cell])]
    return sorted(chosen)


def _rounded(amounts: Mapping[Cell, int], unit: int, rng: Random) -> dict[Cell, int]:
    """Each amount in whole units, by unbiased controlled rounding (Cox, 1987), which also rounds the margins."""
    table = Counter(amounts)
    for (row, column), amount in amounts.items():  # a spare row and column make every margin whole
        table[row, "spare column"] -= amount
        table["spare row", column] -= amount
    while cycle := _cycle([cell for cell in table if table[cell] % unit]):
        signs = {cell: (-1) ** n for n, cell in enumerate(cycle)}
        up, down = (min(way * sign * table[cell] % unit for cell, sign in signs.items()) for way in (-1, 1))
        shift = up if rng.randrange(up + down) < down else -down
        table.update({cell: sign * shift for cell, sign in signs.items()})
    return {cell: table[cell] // unit for cell in amounts}


def _cycle(cells: Sequence[Cell]) -> list[Cell]:
    """Cells that share a column and a row by turns. There is a cycle, as no line holds just one of these cells."""
    if not cells:
        return []
    path, lines = [cells[0]], [cells[0][0]]
    while (line := path[-1][len(path) % 2]) not in lines:
        lines.append(line)
        path.append(next(cell for cell in cells if line in cell and cell != path[-1]))
    return path[lines.index(line) :]
