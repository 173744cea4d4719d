"""The same two rules with no messages and no memory: all is worked out from the grid each time."""

DIGITS = set(range(1, 10))
UNITS = (
    [[9 * row + column for column in range(9)] for row in range(9)]
    + [[9 * row + column for row in range(9)] for column in range(9)]
    + [
        [9 * (top + row) + left + column for row in range(3) for column in range(3)]
        for top in (0, 3, 6)
        for left in (0, 3, 6)
    ]
)
SEEN_BY = [{other for unit in UNITS if cell in unit for other in unit} for cell in range(81)]


def candidates(grid, cell):
    return [] if grid[cell] else sorted(DIGITS - {grid[other] for other in SEEN_BY[cell]})


def survey(grid):
    """The forced placements and the contradictions, `(cell,)` or `(unit, digit)`, each in order."""
    options = [candidates(grid, cell) for cell in range(81)]
    forced = {(cell, left[0]) for cell, left in enumerate(options) if len(left) == 1}
    contradictions = [(cell,) for cell in range(81) if not grid[cell] and not options[cell]]
    for number, unit in enumerate(UNITS):
        for digit in sorted(DIGITS - {grid[cell] for cell in unit}):
            places = [cell for cell in unit if digit in options[cell]]
            if not places:
                contradictions.append((number, digit))
            elif len(places) == 1:
                forced.add((places[0], digit))
    return sorted(forced), contradictions


def settle(grid, placements, deductions=True):
    """The grid afterwards, the placements of each wave, and the first contradiction."""
    grid, waves = list(grid), []
    while True:
        waves.append([])
        for cell, digit in placements:
            if digit in candidates(grid, cell):
                grid[cell] = digit
                waves[-1].append((cell, digit))
        placements, contradictions = survey(grid)
        if contradictions or not placements or not deductions:
            return tuple(grid), waves, contradictions[0] if contradictions else None


def settle_one_by_one(grid, move, chance):
    """With no waves: a forced placement at a time, in any order. None for a contradiction."""
    grid, forced = list(grid), [move]
    while forced:
        cell, digit = chance.choice(forced)
        grid[cell] = digit
        forced, contradictions = survey(grid)
        if contradictions:
            return None
    return tuple(grid)
