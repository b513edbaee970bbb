"""The units of a table's coordinates, speeds and courses, by what its rows show."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from wakeline.ais.options import Hints
from wakeline.ais.schema.columns import speed_unit_in
from wakeline.ais.schema.layout import Layout
from wakeline.ais.schema.movement import AMPLE_LEGS, FEWEST_LEGS, SEVERAL_SHIPS, Movement
from wakeline.ais.schema.units import PER_KNOT
from wakeline.errors import WakelineError

_CLEAR_AGREEMENT = 0.9  # the share of its legs, for one ship's table to overrule others like it
# The steady legs, and their share, that show a second unit. Winding tracks mimic the nearer ones.
_SECOND_UNIT, _SECOND_UNIT_IF_TENTHS = (FEWEST_LEGS, 0.15), (1, 0.01)
_FAR_EAST_SHARE, _FEWEST_PAST_180 = 0.05, 3
_PLAUSIBLE_RATIO = (0.6, 1.6)  # of reported to implied speed
_GIVE_UNIT = f"give --speed-unit ({', '.join(PER_KNOT)})."


@dataclass(frozen=True)
class UnitChoice:
    layout: Layout
    hints: Hints
    own: Movement
    own_rows: Counter[str]
    pooled: Movement  # of all tables under this header, here and in the next
    pooled_rows: Counter[str]
    say: Callable[[str], None]

    def settled(self) -> Layout:
        self._check_coordinates()
        if missing := [role.upper() for role in ("sog", "cog") if role not in self.layout.columns]:
            self.say(f"No {' or '.join(missing)} column: derived from the positions.")
        return replace(
            self.layout,
            east_to_360=self._runs_to_360(),
            speed_unit=self._speed_unit() if "sog" in self.layout.columns else "knots",
            course_unit=self._course_unit() if "cog" in self.layout.columns else "degrees",
        )

    def _check_coordinates(self) -> None:
        own, columns = self.own, self.layout.columns
        sound = own.speed_unit and own.course_unit
        misreading = own.misreading or (None if sound else self.pooled.misreading)
        if misreading is None or self.hints.position_unit:
            return
        if misreading == "radians":
            cause, remedy = "if those are in radians", "give --position-unit radians"
        elif {"lon", "lat"} <= self.hints.columns.keys():
            return
        else:
            cause, remedy = "with longitude and latitude swapped", swap_remedy(columns)
        raise WakelineError(
            f"the speeds and courses fit the positions only {cause}; {remedy}, or give "
            "--position-unit degrees to take them as they are."
        )

    def _runs_to_360(self) -> bool:
        """Far from the Pacific and the Americas, a lone longitude over 180 is only a mistake."""
        rows = self.own_rows
        far_east = rows["far east"] > _FAR_EAST_SHARE * rows["all"]
        likely = far_east or self.pooled_rows["past 180"] >= _FEWEST_PAST_180
        return likely and rows["past 180"] > rows["west"] and not self.layout.provider.units_known

    def _speed_unit(self) -> str | None:
        name, own, pooled = self.layout.columns["sog"], self.own, self.pooled
        if self._says_nothing(name, "with speed"):
            return None
        if self.hints.speed_unit:
            return self.hints.speed_unit
        self._check_one_speed_unit(name)
        clear = own.agreement >= _CLEAR_AGREEMENT or own.ships >= SEVERAL_SHIPS
        stated = speed_unit_in(name)
        implied = (own.speed_unit if clear else None) or pooled.speed_unit
        if stated and implied and not 0.8 < PER_KNOT[stated] / PER_KNOT[implied] < 1.25:
            raise WakelineError(
                f"'{name}' says {stated} but the positions imply {implied}; {_GIVE_UNIT}"
            )
        unit = stated or implied or self.layout.provider.speed_unit
        if unit is None and pooled.too_fast:
            raise WakelineError(f"the speeds in '{name}' are too high to be knots; {_GIVE_UNIT}")
        if unit is None and (
            pooled.ratio < _PLAUSIBLE_RATIO[0] or pooled.ratio > _PLAUSIBLE_RATIO[1]
        ):
            self.say(
                f"'{name}' is read as knots, yet is {pooled.ratio:.2g} times the speed that the "
                f"positions imply; if it is in another unit, {_GIVE_UNIT}"
            )
        if unit not in (None, "knots"):
            witness = "the positions show" if implied else "its provider says"
            self.say(
                f"Converted '{name}' to knots: {'its name says' if stated else witness} that it is "
                f"in {'tenths of a knot' if unit == 'tenths' else unit}."
            )
        return unit or "knots"

    def _check_one_speed_unit(self, name: str) -> None:
        if len(units := (+self.own.steady).most_common(2)) < 2 or self.own.misreading:
            return
        (first, _), (second, legs) = units
        fewest, share = _SECOND_UNIT_IF_TENTHS if "tenths" in (first, second) else _SECOND_UNIT
        if legs >= max(fewest, share * self.own.steady.total()):
            raise WakelineError(
                f"the positions show that the speeds in '{name}' are partly {first} and partly "
                f"{second}; split the file by unit, or {_GIVE_UNIT}"
            )

    def _course_unit(self) -> str | None:
        name, own = self.layout.columns["cog"], self.own
        clear = own.legs >= AMPLE_LEGS or own.ships >= SEVERAL_SHIPS
        unit = (own.course_unit if clear else None) or self.pooled.course_unit or own.course_unit
        if unit is None and self._says_nothing(name, "with course"):
            return None
        if unit in (None, "degrees") or self.layout.provider.signed_bits:
            return "degrees"
        self.say(f"Converted '{name}' to degrees: the positions imply {unit}.")
        return unit

    def _says_nothing(self, name: str, filled: str) -> bool:
        """Whether a column is never above zero though ships move. One faulty ship is not enough."""
        if self.own.ships >= SEVERAL_SHIPS:
            empty = not self.own_rows[filled]
        else:
            empty = self.pooled.legs >= FEWEST_LEGS and not self.pooled_rows[filled]
        if empty:
            self.say(f"'{name}' is 0 or empty while ships move: derived from the positions.")
        return empty


def swap_remedy(columns: dict[str, str]) -> str:
    if "lon" not in columns:
        return "swap them and save it again"
    return f"give --column 'lon={columns['lat']}' --column 'lat={columns['lon']}'"
