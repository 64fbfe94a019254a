"""The arithmetic that model.proto specifies."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._model_file import SavedModel

_POSITION_CAP, _LINEAR_SCORE_CAP, _SCORE_CAP = 1e30, 1e4, 5.0
_CELLS_PER_BLOCK = 1 << 20  # Bounds the temporary arrays.


class Projection(NamedTuple):
    vectors: NDArray[np.float32]
    coverage: NDArray[np.float32]
    residual: NDArray[np.float32]


class Transform:
    """Its arrays have a row for each tag that is not left out."""

    def __init__(self, model: SavedModel) -> None:
        self._columns = [column for column, tag in enumerate(model.tags) if not tag.left_out]
        self._tags = tags = [model.tags[column] for column in self._columns]
        self._centres = np.array([tag.centre for tag in tags]).reshape(-1, 1)
        self._gains = np.array([tag.gain for tag in tags]).reshape(-1, 1)
        self._caps = np.array([_LINEAR_SCORE_CAP if tag.linear else _SCORE_CAP for tag in tags]).reshape(-1, 1)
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
            vectors = self._loadings.T @ scores
            unexplained = scores - self._reconstruction[:, :1] - self._reconstruction[:, 1:] @ vectors
            unexplained[absent] = 0
            present = len(self._tags) - absent.sum(axis=0)
            result.vectors[block] = vectors.T
            result.coverage[block] = present / max(len(self._tags), 1)
            result.residual[block] = self._weights @ unexplained**2 / np.maximum(present, 1)
        return result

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
        np.clip(scores, -self._caps, self._caps, out=scores)
        scores[~np.isfinite(values)] = np.nan
        return scores
