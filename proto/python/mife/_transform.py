"""The arithmetic that model.proto specifies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._model_file import SavedModel, Tag

_POSITION_CAP, _LINEAR_SCORE_CAP, _SCORE_CAP, _BEND = 1e30, 1e4, 5.0, 0.5
_CELLS_PER_BLOCK = 1 << 20  # Bounds the temporary arrays.


class Projection(NamedTuple):
    vectors: NDArray[np.float32]
    coverage: NDArray[np.float32]
    residual: NDArray[np.float32]


def _limits_of(tag: Tag) -> NDArray[np.float64]:
    cap = _LINEAR_SCORE_CAP if tag.linear else _SCORE_CAP
    return tag.limits if len(tag.limits) else np.array([-np.inf, -cap, cap, np.inf])


class Transform:
    """Its arrays have a row for each tag that is not left out."""

    def __init__(self, model: SavedModel) -> None:
        self._columns = [column for column, tag in enumerate(model.tags) if not tag.left_out]
        self._tags = tags = [model.tags[column] for column in self._columns]
        self._centres = np.array([tag.centre for tag in tags]).reshape(-1, 1)
        self._gains = np.array([tag.gain for tag in tags]).reshape(-1, 1)
        self._lowest_sound, self._lowest, self._highest, self._highest_sound = np.hsplit(
            np.array([_limits_of(tag) for tag in tags]).reshape(-1, 4), 4)
        self._places = {column: place for place, column in enumerate(self._columns)}
        ends = np.array([(-np.inf, np.inf) if tag.linear else tag.knots[[0, -1]] for tag in tags]).reshape(-1, 2)
        self._first_knots, self._last_knots = ends[:, :1], ends[:, 1:]
        self._loadings = np.array([tag.loadings for tag in tags]).reshape(-1, model.width)
        self._reconstruction = np.array([tag.reconstruction for tag in tags]).reshape(-1, model.width + 1)
        self._weights = np.array([tag.weight for tag in tags])

    def project(self, rows: NDArray[np.float64]) -> Projection:
        result = Projection(np.empty((len(rows), self._loadings.shape[1]), np.float32),
                            np.empty(len(rows), np.float32), np.empty(len(rows), np.float32))
        step = max(1, _CELLS_PER_BLOCK // rows.shape[1])
        for block in (slice(first, first + step) for first in range(0, len(rows), step)):
            scores = self._scores(rows[block].T[self._columns])
            absent = np.isnan(scores)
            scores[absent] = 0
            vectors = self._loadings.T @ self._filled(scores, absent)
            unexplained = scores - self._reconstruction[:, :1] - self._reconstruction[:, 1:] @ vectors
            unexplained[absent] = 0
            present = len(self._tags) - absent.sum(axis=0)
            result.vectors[block] = vectors.T
            result.coverage[block] = present / max(len(self._tags), 1)
            result.residual[block] = self._weights @ unexplained**2 / np.maximum(present, 1)
        return result

    def _filled(self, scores: NDArray[np.float64], absent: NDArray[np.bool_]) -> NDArray[np.float64]:
        wild = (scores < self._lowest) | (scores > self._highest)
        gaps = (absent & ~absent.all(axis=0)) | (wild & (wild.sum(axis=0) <= max(1, len(self._tags) // 10)))
        if not gaps.any():
            return scores
        filled = np.where(gaps, 0, scores)
        for _ in range(2):
            before = filled.copy()
            for place in np.flatnonzero(gaps.any(axis=1)):
                tag, rows = self._tags[place], np.flatnonzero(gaps[place])
                estimate = np.full(len(rows), tag.fill[0] if len(tag.fill) else 0.0)
                for partner, (whole, below, above) in zip(tag.partners, tag.fill[1:].reshape(-1, 3)):
                    if partner in self._places:
                        score = before[self._places[partner], rows]
                        estimate += (whole * score + below * np.minimum(score + _BEND, 0)
                                     + above * np.maximum(score - _BEND, 0))
                filled[place, rows] = np.clip(estimate, self._lowest[place], self._highest[place])
        return filled

    def _scores(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Tags by rows, with NaN where a value is missing."""
        with np.errstate(over="ignore", invalid="ignore"):
            positions = np.clip((values - self._centres) * self._gains, -_POSITION_CAP, _POSITION_CAP)
        # Rounded as the daemon rounds them, which matters between knots that lie close together.
        positions = positions.astype(np.float32).astype(np.float64)
        scores: NDArray[np.float64] = np.clip(positions, self._first_knots, self._last_knots)
        beyond = positions - scores
        for place, tag in enumerate(self._tags):
            if not tag.linear:
                scores[place] = np.interp(scores[place], tag.knots, tag.scores)
        scores += np.copysign(np.log1p(np.abs(beyond)), beyond)
        np.clip(scores, self._lowest, self._highest, out=scores)
        np.copyto(scores, self._lowest - 1, where=positions < self._lowest_sound)
        np.copyto(scores, self._highest + 1, where=positions > self._highest_sound)
        scores[~np.isfinite(values)] = np.nan
        return scores
