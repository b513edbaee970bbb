"""`wakeline clean`"""

from functools import partial
from typing import TYPE_CHECKING

from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, deliver, say

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


@partial(reads_positions, voyage_data=True, single_pass=True)
def command(traffic: Traffic, output: Output = None) -> None:
    """Keep every valid position, in one layout."""
    from wakeline.pipeline.cleaned_file import write_cleaned
    from wakeline.tracks.api import clean_positions

    if output is None:
        shown = "mmsi", "time", "lon", "lat", "sog", "cog", "name"
        deliver((frame.select(shown) for frame in traffic.map(clean_positions)), None)
    else:
        write_cleaned(traffic, output)
        say(f"Wrote {output}")
