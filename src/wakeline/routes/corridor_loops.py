"""The compiled loops of a corridor, over one table with a row for each station."""

import math

from wakeline.compiled import Floats, Ints, kernel

ALIGNED = math.cos(math.radians(45))  # a course within this of the line's runs along it
_NEARLY_STRAIGHT = 1.1  # a line's length, over the distance between its ends

# Columns 0 to 2 are the position. The rest are metres:
LEFT, RIGHT = 3, 4
ALONG = 5  # from the start
SPAN = 6  # to the next station
RADIUS = 7  # a point in the corridor is no further from its nearest station
# and unit vectors, of three columns each:
FORWARD, STARBOARD, TO_NEXT = 8, 11, 14
COLUMNS = 17


@kernel
def complete(stations: Floats) -> None:
    """Fill in all columns from the positions and widths."""
    last = len(stations) - 1
    for j in range(last + 1):
        here, before, after = stations[j], stations[j - (j > 0)], stations[j + (j < last)]
        x, y, z = after[0] - here[0], after[1] - here[1], after[2] - here[2]
        span = math.sqrt(x * x + y * y + z * z) + 1e-9
        here[TO_NEXT], here[TO_NEXT + 1], here[TO_NEXT + 2] = x / span, y / span, z / span
        here[ALONG] = before[ALONG] + before[SPAN]
        here[SPAN] = span
        here[RADIUS] = max(here[LEFT], here[RIGHT]) + max(span, before[SPAN]) / 2
        x, y, z = after[0] - before[0], after[1] - before[1], after[2] - before[2]
        chord = math.sqrt(x * x + y * y + z * z) + 1e-9
        x, y, z = x / chord, y / chord, z / chord
        here[FORWARD], here[FORWARD + 1], here[FORWARD + 2] = x, y, z
        up = math.sqrt(here[0] * here[0] + here[1] * here[1] + here[2] * here[2])
        here[STARBOARD] = (y * here[2] - z * here[1]) / up
        here[STARBOARD + 1] = (z * here[0] - x * here[2]) / up
        here[STARBOARD + 2] = (x * here[1] - y * here[0]) / up


@kernel
def _locate(
    stations: Floats, x: float, y: float, z: float, j: int, clear: float, reach: float, span: float
) -> tuple[int, float, float, float, float]:
    """The nearest station, the new `clear`, and the three values of a `Place`.

    The search walks from station `j`. It takes in the whole line only if the point may be in the
    corridor elsewhere: `clear` is a lower bound on its distance from any station, and `reach` and
    `span` are the greatest radius and span.
    """
    last, nearest = len(stations) - 1, math.inf
    start, k, step = j, j, 1
    while 0 <= k <= last or step > 0:
        apart = math.inf
        if k <= last:
            a, b, c = x - stations[k, 0], y - stations[k, 1], z - stations[k, 2]
            apart = a * a + b * b + c * c
        if apart < nearest:
            j, nearest, k = k, apart, k + step
        elif (step > 0) & (j == start):
            k, step = start - 1, -1
        else:
            break
    radius = stations[j, RADIUS]
    if (clear == -math.inf) | ((clear <= reach) & (nearest > radius * radius)):
        k, clear = 0, math.sqrt(nearest)
        while k <= last:
            a, b, c = x - stations[k, 0], y - stations[k, 1], z - stations[k, 2]
            apart = math.sqrt(a * a + b * b + c * c)
            if apart < clear:
                j, clear = k, apart
            # A station d further off than the best rules out the next d metres of line.
            step, until = 1 + int((apart - clear) / span), stations[k, ALONG] + apart - clear
            while (k + 2 * step <= last) and (stations[k + 2 * step, ALONG] <= until):
                step *= 2
            k += step

    nearest, station, offset, beyond = math.inf, 0.0, 0.0, 0.0
    for k in range(j - (j > 0), j + (j < last)):
        a, b, c = x - stations[k, 0], y - stations[k, 1], z - stations[k, 2]
        ahead = a * stations[k, TO_NEXT] + b * stations[k, TO_NEXT + 1]
        ahead += c * stations[k, TO_NEXT + 2]
        foot = min(max(ahead, 0.0), stations[k, SPAN])
        apart = abs(a * a + b * b + c * c + foot * (foot - 2 * ahead))
        if apart < nearest:
            nearest, station = apart, k + foot / stations[k, SPAN]
            offset = a * stations[j, STARBOARD] + b * stations[j, STARBOARD + 1]
            offset += c * stations[j, STARBOARD + 2]
            past = ((k == 0) & (ahead < foot)) | ((k == last - 1) & (ahead > foot))
            beyond = (ahead - foot) * past
    if beyond == 0:
        offset = math.copysign(math.sqrt(nearest), offset)
    return j, clear, station, offset, beyond


@kernel
def follow(
    stations: Floats,
    points: Floats,
    legs: Floats,
    offsets: Ints,
    length: Floats,
    chosen: Ints,
    most_inside: Floats,
    share: float,
    of_at_most: float,
    share_alongside: float,
    kept: Ints,
    totals: Floats,
    rows: Ints,
    columns: Floats,
) -> int:
    """Fill the last four with a `Passage`, and count its paths.

    A path is given up as soon as the rest of it cannot meet the demand.
    """
    reach = span = 0.0
    last = len(stations) - 1
    for j in range(last + 1):
        reach, span = max(reach, stations[j, RADIUS]), max(span, stations[j, SPAN])
    x, y = stations[last, 0] - stations[0, 0], stations[last, 1] - stations[0, 1]
    z = stations[last, 2] - stations[0, 2]
    if stations[last, ALONG] <= _NEARLY_STRAIGHT * math.sqrt(x * x + y * y + z * z):
        reach = -math.inf  # only a path's first point, and the first after a gap, are searched for
    count = 0
    for n in range(len(chosen)):
        path = chosen[n]
        least, to_go = share * min(length[path], of_at_most), length[path]
        out, j, clear = kept[1, count], last // 2, 0.0
        inside = alongside = moment = was_beyond = 0.0
        was_within, before, possible = False, j, True
        for i in range(offsets[path], offsets[path + 1]):
            x, y, z, leg = points[i, 0], points[i, 1], points[i, 2], legs[i]
            clear = clear - leg if leg > 0 else -math.inf
            j, clear, station, offset, beyond = _locate(stations, x, y, z, j, clear, reach, span)
            here, sailed = int(station + 0.5), 0.0
            left, right = stations[here, LEFT], stations[here, RIGHT]
            within = (-left <= offset) & (offset <= right)
            # Only the part of the leg between the two ends counts.
            between = leg - abs(beyond - was_beyond)
            if (between > 0) & (beyond * was_beyond <= 0):
                alongside += between
                moment += between * abs(offset)
                if within & was_within:
                    ahead = 0.0
                    for axis in range(3):
                        way = stations[here, FORWARD + axis] + stations[before, FORWARD + axis]
                        ahead += (points[i, axis] - points[i - 1, axis]) * way / 2
                    # A long leg may cut a bend: then its progress along the line speaks for it.
                    progress = stations[here, ALONG] - stations[before, ALONG]
                    onward = (ahead >= ALIGNED * leg) | ((here > before + 2) & (progress >= leg))
                    sailed = between * (onward & (progress <= 1.5 * leg + left + right))
            inside, to_go = inside + sailed, to_go - leg
            at_best = max(min(inside + to_go, most_inside[n]), inside) + 1e-3
            outside = alongside - inside
            possible = (at_best >= least) & (at_best >= share_alongside * (at_best + outside))
            if not possible:
                break
            rows[0, out], rows[1, out] = i, here
            columns[0, out], columns[1, out], columns[2, out] = station, offset, beyond
            columns[3, out], columns[4, out] = left if offset < 0 else right, sailed
            out += 1
            was_within, was_beyond, before = within, beyond, here
        if possible:
            totals[0, count], totals[1, count] = inside, alongside
            totals[2, count] = moment / max(alongside, 1.0)
            kept[0, count], kept[1, count + 1] = path, out
            count += 1
    return count


@kernel
def at_stations(
    offsets: Ints, station: Floats, sailed: Floats, values: Floats, table: Floats
) -> None:
    for path in range(len(offsets) - 1):
        for i in range(offsets[path] + 1, offsets[path + 1]):
            start, end = station[i - 1], station[i]
            if (sailed[i] > 0) & (end > start):
                slope = (values[i] - values[i - 1]) / (end - start)
                for row in range(math.ceil(start), int(end + 1e-6) + 1):
                    table[row, path] = values[i - 1] + (row - start) * slope
