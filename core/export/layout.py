"""Places a small graph's nodes so that groups stand together and no two names overlap."""

import numpy as np

from sensestream.core.arrays import Floats, Ints

WIDTH, HEIGHT = 900, 600
_LETTER, _LINE, _PADDING = 7.5, 36, 12
"""A node is a dot above its name, in the same units."""
_STEPS, _NUDGES = 60, 40
_GOLDEN_ANGLE = 2.39996


def lay_out(weights: Floats, groups: Ints, letters: Ints) -> Floats:
    """(nodes, 2) from 0 to 1, by Fruchterman and Reingold (1991), with no randomness. O(nodes²)."""
    count = len(groups)
    if count < 2:
        return np.full((count, 2), 0.5)
    together = (groups[:, None] == groups) & (groups >= 0)
    pull = np.sqrt(weights / max(weights.max(), 1e-9)) * np.where(together, 1, 0.08)
    pull += 1.5 * together / np.maximum(together.sum(axis=1), 1)
    # Points are complex numbers. Each group starts in a sector as wide as its share.
    ranks = np.argsort(np.argsort(groups, kind="stable"))
    points = np.exp(2j * np.pi * ranks / count) + 0.2 * np.exp(1j * _GOLDEN_ANGLE * ranks)
    spacing = 2 / np.sqrt(count)
    for heat in np.linspace(0.15, 0.01, _STEPS):
        apart = points[:, None] - points
        distances = np.abs(apart) + 1e-6
        forces = (apart * ((spacing / distances) ** 2 - pull * distances / spacing)).sum(axis=1)
        forces -= 3 * points
        points += forces * np.minimum(1, heat / (np.abs(forces) + 1e-9))
    halves = np.array([(np.minimum(letters, 40) * _LETTER + _PADDING) / 2, [_LINE / 2] * count])
    places = np.array([points.real, points.imag])
    places -= places.min(axis=1, keepdims=True)
    places /= np.maximum(places.max(axis=1, keepdims=True), 1e-9)
    canvas = np.array([[WIDTH], [HEIGHT]])
    margins = np.array([[60], [30]])
    places = _separate(margins + places * (canvas - 2 * margins), halves, canvas)
    return np.transpose(places / canvas)


def _separate(places: Floats, halves: Floats, canvas: Ints) -> Floats:
    """Push overlapping boxes apart, each pair along the axis where less is needed."""
    reach = halves[:, :, None] + halves[:, None, :]
    others = ~np.eye(places.shape[1], dtype=np.bool_)
    for _ in range(_NUDGES):
        places = places.clip(halves, canvas - halves)
        apart = places[:, :, None] - places[:, None, :]
        overlaps = reach - np.abs(apart)
        least = overlaps.min(axis=0)
        clashing = (least > 0) & others
        if not clashing.any():
            break
        pushes = np.sign(apart) * (0.6 * least + 1) * (clashing & (overlaps == least))
        places = places + pushes.sum(axis=2)
    return places.clip(halves, canvas - halves)
