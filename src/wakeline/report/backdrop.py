"""Pictures of all the traffic, for the map to stand on without a street map."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from wakeline.compiled import Floats
from wakeline.geo.mercator import Mercator
from wakeline.geo.open_sea import at_sea
from wakeline.pipeline.density import Box, Density, Raster
from wakeline.report.colours import LAND, TRAFFIC

_SHADES = 15
_DARKEST_FROM = 0.98  # quantile of the counts in the pixels that have any
_COAST_FROM = 600_000.0  # metres across; nearer, the open-sea mask is too coarse for a coast


def backdrop(density: Density, mercator: Mercator, extent: Box) -> list[dict[str, Any]]:
    """A picture of each raster with its place on the map; under a wide extent, the land."""
    pictures = list(map(_traffic, density.rasters, density.counts, strict=True))
    left, bottom, right, top = extent
    if (margin := max(right - left, top - bottom) / 2) >= _COAST_FROM / 2:
        wide = Raster.over((left - margin, bottom - margin, right + margin, top + margin))
        pictures.insert(0, _land(wide, mercator))
    return pictures


def _traffic(raster: Raster, counts: NDArray[np.uint32]) -> dict[str, Any]:
    shades = np.zeros(len(counts), np.uint8)
    if len(sailed := np.flatnonzero(counts > 0)):
        share = np.log1p(counts[sailed]) / np.log1p(np.quantile(counts[sailed], _DARKEST_FROM))
        shades[sailed] = np.ceil(_SHADES * np.minimum(share, 1))
    return _picture(raster, shades, TRAFFIC, np.linspace(0, 0.7, _SHADES + 1))


def _land(raster: Raster, mercator: Mercator) -> dict[str, Any]:
    x = raster.left + (np.arange(raster.width) + 0.5) * raster.pixel
    y = raster.top - (np.arange(raster.height) + 0.5) * raster.pixel
    land = ~at_sea(*mercator.invert(x[None, :], y[:, None]))
    return _picture(raster, land.astype(np.uint8), LAND, np.array([0.0, 1.0]))


def _picture(
    raster: Raster, shades: NDArray[np.uint8], colour: str, opacities: Floats
) -> dict[str, Any]:
    image = Image.fromarray(shades.reshape(raster.height, raster.width))
    image.putpalette(ImageColor.getrgb(colour) * len(opacities))
    transparency = bytes((255 * opacities).astype(np.uint8))
    image.save(png := io.BytesIO(), "PNG", transparency=transparency, compress_level=3)
    return {
        "url": f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}",
        "x": raster.left,
        "y": raster.top,
        "w": raster.width * raster.pixel,
        "h": raster.height * raster.pixel,
        "pixel": raster.pixel,
    }
