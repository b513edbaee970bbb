"""`wakeline clean`"""

from functools import partial
from typing import TYPE_CHECKING

from wakeline.cli.inputs import reads_positions
from wakeline.cli.printing import Output, deliver

if TYPE_CHECKING:
    from wakeline.tracks.traffic import Traffic


@partial(reads_positions, voyage_data=True)
def command(traffic: "Traffic", output: Output = None) -> None:
    """Keep every valid position, in one layout."""
    from wakeline.tracks.api import clean_positions

    frames = traffic.map(clean_positions)
    if output is None:
        frames = (
            frame.select("mmsi", "time", "lon", "lat", "sog", "cog", "name") for frame in frames
        )
    deliver(frames, output)
