"""A saved model as a scikit-learn transformer, with no need of scikit-learn."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._batch import component_names
from ._errors import BadModelFile
from ._model_file import read_model
from ._tables import Table, is_pandas, names_in, rows_of
from ._transform import Projection, Transform


class Model:
    """Gives rows the vectors that the daemon gives them with the same model. `content` is a model file's."""

    def __init__(self, content: bytes) -> None:
        self._read(content)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Model:
        """Reads a file written by `mife model export` or `mife reduce --save-model`."""
        try:
            return cls(Path(path).read_bytes())
        except BadModelFile as error:
            raise BadModelFile(f"{os.fspath(path)}: {error}") from None

    def project(self, X: Table) -> Projection:
        """Each row's vector, coverage and residual. NaN and infinity mean missing.

        Named columns are matched by name. Others must be in the order of `feature_names_in_`.
        """
        if self._rates and names_in(X) is None:
            raise ValueError(f"this model takes {self._rates[0]}, not the counter itself, so columns must have names")
        rows = rows_of(X, self.feature_names_in_.tolist(), self._left_out)
        if rows.ndim == 1 and names_in(X) is None:
            raise ValueError("expected a 2-D array. For a single row, use reshape(1, -1)")
        return self._transform.project(np.atleast_2d(rows))

    def transform(self, X: Table) -> Any:
        """The vectors of `project`: an array, or after `set_output(transform="pandas")` a DataFrame."""
        vectors = self.project(X).vectors
        if self._output() != "pandas":
            return vectors
        import pandas

        return pandas.DataFrame(vectors, X.index if is_pandas(X, "DataFrame") else None, self.get_feature_names_out())

    def fit(self, X: Table = None, y: object = None) -> Model:
        """Learns nothing: the model stays as it was saved."""
        return self

    def fit_transform(self, X: Table, y: object = None) -> Any:
        return self.transform(X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        return np.array(component_names(self.n_components_), object)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"content": self.content}

    def set_params(self, **parameters: Any) -> Model:
        if unknown := parameters.keys() - self.get_params().keys():
            raise ValueError(f"a Model has no parameter {min(unknown)!r}")
        if parameters:
            self._read(**parameters)
        return self

    def set_output(self, *, transform: Literal["default", "pandas"] | None = None) -> Model:
        if transform not in ("default", "pandas", None):
            raise ValueError(f"the output is 'default' or 'pandas', not {transform!r}")
        if transform:
            self._sklearn_output_config = {"transform": transform}  # Under this name, scikit-learn's clone keeps it.
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is loaded."""
        utils = sys.modules["sklearn.utils"]
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=False), requires_fit=False,
                          transformer_tags=utils.TransformerTags(preserves_dtype=["float32"]),
                          input_tags=utils.InputTags(allow_nan=True))

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the file, whose format is stable, and none of this package's inner classes."""
        output = getattr(self, "_sklearn_output_config", None)
        return type(self), (self.content,), output and {"_sklearn_output_config": output}

    def __repr__(self) -> str:
        return f"<mife.Model by {self.method}, {self.n_features_in_} tags to {self.n_components_} components>"

    def _read(self, content: bytes) -> None:
        if not isinstance(content, bytes):
            raise TypeError("Model takes the bytes of a model file. For a path, use Model.load")
        saved = read_model(content)
        self.content = content
        self.method, self.stream, self.version = saved.method, saved.stream, saved.version
        self.n_features_in_, self.n_components_ = len(saved.tags), saved.width
        self.feature_names_in_: NDArray[np.object_] = np.array([tag.name for tag in saved.tags], object)
        self._left_out = {tag.name for tag in saved.tags if tag.left_out}
        self._rates = [tag.name for tag in saved.tags if tag.is_rate and not tag.left_out]
        self._transform = Transform(saved)

    def _output(self) -> Any:
        if hasattr(self, "_sklearn_output_config"):
            return self._sklearn_output_config["transform"]
        sklearn = sys.modules.get("sklearn")
        return sklearn and sklearn.get_config().get("transform_output")
