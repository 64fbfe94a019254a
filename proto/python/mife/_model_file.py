"""Reads and checks a model file, which model.proto specifies."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _schema
from ._errors import BadModelFile

_KIND = "mife model"
_FORMAT_VERSION = 1
_MAX_KNOTS = 33


@dataclass(frozen=True, eq=False)
class Tag:
    name: str  # As a caller must give it: rate(NAME) for a counter.
    left_out: bool
    is_rate: bool
    centre: float
    gain: float
    linear: bool
    knots: NDArray[np.float64]
    scores: NDArray[np.float64]
    loadings: NDArray[np.float64]
    reconstruction: NDArray[np.float64]
    weight: float


@dataclass(frozen=True, eq=False)
class SavedModel:
    method: str
    width: int
    tags: list[Tag]
    stream: str
    version: int


def read_model(content: bytes) -> SavedModel:
    # Before parsing, so that a model cut short is told from a file of another kind.
    if _KIND.encode() not in content:
        raise BadModelFile("not a mife model file")
    file = _parse(_schema.ModelFile, content)
    _require(file.kind == _KIND and file.format_version > 0, "its header is wrong")
    if file.format_version > _FORMAT_VERSION:
        raise BadModelFile(f"the model file has format {file.format_version}, which is newer than this package's "
                           f"{_FORMAT_VERSION}. Upgrade the package")
    _require(zlib.crc32(file.model) == file.crc32, "its checksum is wrong")
    model = _parse(_schema.Model, file.model)
    _require(model.width > 0 and len(model.tags) > 0, "it has no tags or no components")
    _require(len({tag.name for tag in model.tags}) == len(model.tags), "two tags have one name")
    return SavedModel(model.method, model.width, [_tag_of(tag, model.width) for tag in model.tags],
                      model.stream, model.version)


def _tag_of(tag: Any, width: int) -> Tag:
    knots, scores, loadings, reconstruction = map(_floats, (tag.knots, tag.scores, tag.loadings, tag.reconstruction))
    if not tag.left_out:
        numbers = np.concatenate([knots, scores, loadings, reconstruction, [tag.centre, tag.gain, tag.weight]])
        has_curve = 1 <= len(knots) == len(scores) <= _MAX_KNOTS and (np.diff(knots) > 0).all()
        _require(np.isfinite(numbers).all(), f"tag {tag.name!r} has a number that is not finite")
        _require(tag.linear or has_curve, f"tag {tag.name!r} has wrong knots")
        _require(len(loadings) == width == len(reconstruction) - 1, f"tag {tag.name!r} has the wrong width")
    return Tag(f"rate({tag.name})" if tag.is_rate else tag.name, tag.left_out, tag.is_rate, tag.centre, tag.gain,
               tag.linear, knots, scores, loadings, reconstruction, tag.weight)


def _floats(packed: bytes) -> NDArray[np.float64]:
    _require(len(packed) % 4 == 0, "a list of numbers is incomplete")
    return np.frombuffer(packed, "<f4").astype(np.float64)


def _parse(message_class: Any, content: bytes) -> Any:
    try:
        return message_class.FromString(content)
    except _schema.DecodeError:
        raise _damaged("it cannot be parsed") from None


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise _damaged(otherwise)


def _damaged(reason: str) -> BadModelFile:
    return BadModelFile(f"the model file is damaged or cut short: {reason}")
