"""One page, from raw files, that works offline."""

import base64
import gzip
import json
import os
from pathlib import Path
from typing import Unpack

from wakeline.atomic import atomic_output, check_page_path
from wakeline.pipeline.answers import Answers
from wakeline.pipeline.everything import answer_everything
from wakeline.pipeline.route_map import RouteMap, as_route_map
from wakeline.report.contents import contents, points_per_track
from wakeline.tracks.traffic import Reading, Source, opened
from wakeline.vessels.api import Model, as_classifier

_ASSETS = Path(__file__).with_name("assets")


def write_report(
    source: Source,
    path: str | os.PathLike[str],
    *,
    routes: RouteMap | str | os.PathLike[str] | None = None,
    model: Model = None,
    title: str = "AIS traffic",
    credit: str = "",
    **reading: Unpack[Reading],
) -> Answers:
    """Write types, routes and anomalies as a map with tables, and return the tables.

    Without `routes`, they are learned from the positions. `credit` says where those came from.
    """
    import jinja2
    from bokeh.resources import Resources

    from wakeline.report.plots import STREET_MAP, plots

    check_page_path(path)
    classifier, route_map = as_classifier(model), None if routes is None else as_route_map(routes)
    with opened(source, **reading) as traffic:
        answers, drawing = answer_everything(traffic, classifier, route_map, points_per_track)
    data, omissions = contents(answers, drawing)
    data |= {"plots": plots(), "streets": STREET_MAP, "aboutRoutes": answers.about_routes}
    # Packed, the user's text cannot be taken for markup, and the page is a third of the size.
    packed = gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 4, mtime=0)
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(_ASSETS), autoescape=True)
    page = templates.get_template("page.html").render(
        title=title,
        credit=credit,
        summary=answers.summary(),
        accounts=[*answers.tally.lines(), *answers.tally.notes],
        omissions=omissions,
        street_map=STREET_MAP,
        bokeh=Resources("inline", components=["bokeh"], log_level="warn").js_raw,
        data=base64.b64encode(packed).decode(),
    )
    with atomic_output(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return answers
