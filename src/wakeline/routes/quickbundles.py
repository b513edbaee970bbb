"""QuickBundles (Garyfallidis and others, 2012): one-pass clustering of lines."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from wakeline.compiled import Floats, Ints, kernel
from wakeline.errors import WakelineError
from wakeline.routes.distances import pairwise, pointwise
from wakeline.tracks.resample import Polylines


@dataclass
class QuickBundles:
    """Each line joins the nearest centroid closer than `threshold` metres, or founds a bundle.

    The result depends on the order of the lines. The `directed` distance keeps opposite lanes
    apart; `mdf` is the original's and gives DIPY's clusters.

    The distance between two lines' mean points is a lower bound on both distances, so a line is
    compared only with centroids whose mean is near its own. The clusters are exact.

    After `fit`: `labels_` (lines,), `centroids_` (bundles, points, 3) and `sizes_` (bundles,).
    """

    threshold: float
    metric: Literal["directed", "mdf"] = "directed"

    def fit(self, lines: Polylines) -> Self:
        """Cluster lines of shape (lines, points, 3)."""
        if not self.threshold > 0:
            raise WakelineError(f"The threshold must be above 0 metres, not {self.threshold}.")
        if self.metric not in ("directed", "mdf"):
            raise WakelineError(
                "QuickBundles averages lines, so it needs the directed or mdf distance."
            )
        lines = np.ascontiguousarray(lines, dtype=np.float64)
        points = lines.shape[1]
        means = lines.reshape(-1, points * 3) @ np.tile(np.eye(3) / points, (points, 1))
        self.labels_ = np.empty(len(lines), np.int64)
        centroids, sizes = np.zeros(lines.shape), np.zeros(len(lines), np.int64)
        if len(lines):
            # Slabs across the widest axis, at least a threshold thick: three hold every candidate.
            widest = means[:, np.argmax([np.ptp(axis) for axis in means.T])]
            depth = (widest - widest.min()) / max(self.threshold, np.ptp(widest) / len(lines))
            flip = self.metric == "mdf"
            centre, (head, following) = np.zeros((len(lines), 4)), np.full((2, len(lines) + 4), -1)
            _cluster(
                lines,
                means,
                depth,
                float(self.threshold),
                flip,
                self.labels_,
                centroids,
                sizes,
                centre,
                head,
                following,
            )
        count = np.count_nonzero(sizes)
        self.centroids_, self.sizes_ = centroids[:count].copy(), sizes[:count]
        return self

    def predict(self, lines: Polylines) -> Ints:
        """The nearest bundle of each line, however far."""
        return np.asarray(pairwise(lines, self.centroids_, self.metric).argmin(axis=1))


@kernel
def _cluster(
    lines: Polylines,
    means: Floats,
    depth: Floats,
    threshold: float,
    flip: bool,
    labels: Ints,
    centroids: Polylines,
    sizes: Ints,
    centre: Floats,  # a centroid's mean point, then its depth
    head: Ints,  # one linked list of bundles for each slab, with an empty slab at either end
    following: Ints,
) -> None:
    count, points = 0, lines.shape[1]
    for i in range(len(lines)):
        best, nearest, flipped = count, threshold, False
        for slab in range(int(depth[i]), int(depth[i]) + 3):
            j = head[slab]
            while j >= 0:
                x, y, z = (
                    means[i, 0] - centre[j, 0],
                    means[i, 1] - centre[j, 1],
                    means[i, 2] - centre[j, 2],
                )
                if x * x + y * y + z * z <= nearest * nearest:
                    for way in range(2 if flip else 1):
                        apart = pointwise(lines, i, centroids, j, way == 1, nearest)
                        if apart < nearest or (apart == nearest and j < best < count):
                            best, nearest, flipped = j, apart, way == 1
                j = following[j]

        if best == count:
            count += 1
        else:
            slab = int(centre[best, 3]) + 1
            if head[slab] == best:
                head[slab] = following[best]
            else:
                j = head[slab]
                while following[j] != best:
                    j = following[j]
                following[j] = following[best]

        labels[i] = best
        sizes[best] += 1
        weight = 1 / sizes[best]
        for p in range(points):
            q = points - 1 - p if flipped else p
            for axis in range(3):
                centroids[best, p, axis] += weight * (lines[i, q, axis] - centroids[best, p, axis])
        for axis in range(3):
            centre[best, axis] += weight * (means[i, axis] - centre[best, axis])
        centre[best, 3] += weight * (depth[i] - centre[best, 3])
        slab = int(centre[best, 3]) + 1
        following[best] = head[slab]
        head[slab] = best
