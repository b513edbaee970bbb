"""Pictures of all the traffic, for the map to stand on without a street map."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from PIL import Image, ImageColor

from wakeline.compiled import Floats, Ints, Mask
from wakeline.geo.mercator import Mercator
from wakeline.geo.open_sea import at_sea
from wakeline.report.colours import LAND, TRAFFIC
from wakeline.tracks.fleet import Fleet
from wakeline.tracks.traffic import Traffic

_PIXELS = 1400  # on the longer side
_SHADES = 15
_COAST_FROM = 600_000.0  # metres across; nearer, the open-sea mask is too coarse for a coast

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class _Canvas:
    left: float
    top: float
    pixel: float
    width: int
    height: int

    @classmethod
    def over(cls, box: Box) -> Self:
        left, bottom, right, top = box
        pixel = max(right - left, top - bottom) / _PIXELS
        return cls(
            left, top, pixel, int((right - left) / pixel) + 1, int((top - bottom) / pixel) + 1
        )

    def pixels(self, x: Floats, y: Floats) -> Ints:
        column, row = (x - self.left) / self.pixel, (self.top - y) / self.pixel
        inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        return row[inside].astype(np.int64) * self.width + column[inside].astype(np.int64)

    def picture(self, shades: Ints | Mask, colour: str, opacities: Floats) -> dict[str, Any]:
        image = Image.fromarray(shades.astype(np.uint8).reshape(self.height, self.width))
        image.putpalette(ImageColor.getrgb(colour) * len(opacities))
        image.save(
            png := io.BytesIO(), "PNG", transparency=bytes((255 * opacities).astype(np.uint8))
        )
        return {
            "url": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}",
            "x": self.left,
            "y": self.top,
            "w": self.width * self.pixel,
            "h": self.height * self.pixel,
            "pixel": self.pixel,
        }


def backdrop(traffic: Traffic, mercator: Mercator, boxes: Sequence[Box]) -> list[dict[str, Any]]:
    """A picture of each box with its place on the map; under a wide first one, the land."""
    canvases = [_Canvas.over(box) for box in boxes]
    counts = [np.zeros(canvas.width * canvas.height, np.int64) for canvas in canvases]
    for part in traffic.map(partial(_pixels, mercator, canvases)):
        for count, pixels in zip(counts, part, strict=True):
            np.add.at(count, pixels, 1)
    pictures = []
    for canvas, count in zip(canvases, counts, strict=True):
        busy = np.quantile(count[count > 0], 0.98) if count.any() else 1
        shades = np.ceil(_SHADES * np.minimum(np.log1p(count) / np.log1p(busy), 1)).astype(np.int64)
        pictures.append(canvas.picture(shades, TRAFFIC, np.linspace(0, 0.7, _SHADES + 1)))
    left, bottom, right, top = boxes[0]
    if (margin := max(right - left, top - bottom) / 2) >= _COAST_FROM / 2:
        wide = _Canvas.over((left - margin, bottom - margin, right + margin, top + margin))
        rows, columns = np.indices((wide.height, wide.width)) + 0.5
        place = mercator.invert(wide.left + columns * wide.pixel, wide.top - rows * wide.pixel)
        pictures.insert(0, wide.picture(~at_sea(*place), LAND, np.array([0.0, 1.0])))
    return pictures


def _pixels(mercator: Mercator, canvases: Sequence[_Canvas], fleet: Fleet) -> list[Ints]:
    """Ships at rest would outshine the lanes, so a fix counts only if it lies in a new spot."""
    lon, lat = fleet.tracks.lon, fleet.tracks.lat
    moved = np.abs(np.diff(lon, prepend=0)) + np.abs(np.diff(lat, prepend=0)) > 2e-4
    x, y = mercator.project(lon[moved], lat[moved])
    return [canvas.pixels(x, y) for canvas in canvases]
