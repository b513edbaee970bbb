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
    """The table of vessels, and the model with whatever it learned from them."""
    parts = list(parts)
    vessels = pl.concat(part.vessels for part in parts)
    profiles = Profiles.concat([part.profiles for part in parts])
    if not adapt or len(profiles) < FEWEST_VESSELS:
        if adapt:
            tally.note(
                f"Types are not adapted to an input of under {FEWEST_VESSELS} moving vessels."
            )
        return tables.per_vessel(vessels, profiles, model.verdicts(profiles), model.classes), model

    # Classes of the user's own are not what ships declare, even where one has the same name.
    declarable = model.classes if set(model.classes) <= set(CLASSES) else ()
    declared = Labels().sure(vessels.filter("judged"), declarable)
    verdicts = model.verdicts(with_neighbours(profiles))
    adaptation = Adaptation.fit(
        replace(profiles, log_p=verdicts.log_p), declared, verdicts.mix.mean(axis=0), model.classes
    )
    tally.note(
        f"Types are adapted to the {np.count_nonzero(declared >= 0):,} moving vessels that declare "
        "one. No vessel is judged by its own declaration."
        if adaptation.learned_from_declarations
        else "Types are adapted to the mix only, for lack of credible declarations of two types."
    )
    table = tables.per_vessel(
        vessels, profiles, verdicts.adapted(adaptation, profiles), model.classes
    )
    return table, replace(model, adaptations=(*model.adaptations, adaptation))
