"""From the judged parts of an input to every vessel's type, adapting to the input on the way."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from wakeline.ais.ship_types import CLASSES
from wakeline.ais.tally import Tally
from wakeline.vessels import tables
from wakeline.vessels.adaptation.model import FEWEST_VESSELS, Adaptation
from wakeline.vessels.adaptation.undeclared import with_neighbours
from wakeline.vessels.labels import Labels
from wakeline.vessels.model import TypeModel
from wakeline.vessels.profiles import JudgedPart, Profiles


def vessel_types(
    model: TypeModel, parts: Iterable[JudgedPart], tally: Tally, *, adapt: bool = True
) -> tuple[pl.DataFrame, TypeModel]:
    """The table of vessels, and the model with whatever it learned from them.

    An adapted model is not adapted again: through its answers about the other vessels, a vessel's
    earlier declaration would come back to it.
    """
    parts = list(parts)
    vessels = pl.concat(part.vessels for part in parts)
    alone = profiles = Profiles.concat([part.profiles for part in parts])
    if enough := adapt and len(profiles) >= FEWEST_VESSELS:
        profiles = with_neighbours(profiles)
    if model.adaptation is not None:
        tally.note("Types are adapted as saved in the model, and not to this input's declarations.")
    elif enough:
        model = _adapted(model, profiles, vessels.filter("judged"), tally)
    elif adapt:
        tally.note(f"Types are not adapted to an input of under {FEWEST_VESSELS} moving vessels.")
    return tables.per_vessel(vessels, alone, model.verdicts(profiles), model.classes), model


def _adapted(model: TypeModel, profiles: Profiles, judged: pl.DataFrame, tally: Tally) -> TypeModel:
    # Classes of the user's own are not what ships declare, even where one has the same name.
    declared = Labels().sure(judged, model.classes if set(model.classes) <= set(CLASSES) else ())
    adaptation = Adaptation.fit(profiles, declared, model.classes)
    tally.note(
        f"Types are adapted to the {np.count_nonzero(declared >= 0):,} moving vessels that declare "
        "one. No vessel is judged by its own declaration."
        if adaptation.models.learned.any()
        else "Types are adapted to the mix only, for lack of credible declarations of two types."
    )
    return replace(model, adaptation=adaptation)
