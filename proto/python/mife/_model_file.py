"""Reads and checks a model file, which model.proto specifies."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _schema
from ._errors import BadModelFile

_KIND = "mife model"
_FORMAT_VERSION = 2
_MAX_KNOTS, _MAX_PARTNERS = 33, 12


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
    limits: NDArray[np.float64]
    partners: list[int]
    fill: NDArray[np.float64]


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
    return SavedModel(model.method, model.width, [_tag_of(tag, model) for tag in model.tags],
                      model.stream, model.version)


def _tag_of(tag: Any, model: Any) -> Tag:
    width, limits, fill, partners = model.width, _floats(tag.limits), _floats(tag.fill), list(tag.partners)
    knots, scores, loadings, reconstruction = map(_floats, (tag.knots, tag.scores, tag.loadings, tag.reconstruction))
    if not tag.left_out:
        numbers = np.concatenate([knots, scores, loadings, reconstruction, limits, fill,
                                  [tag.centre, tag.gain, tag.weight]])
        has_curve = 1 <= len(knots) == len(scores) <= _MAX_KNOTS and (np.diff(knots) > 0).all()
        _require(np.isfinite(numbers).all(), f"tag {tag.name!r} has a number that is not finite")
        _require(tag.linear or has_curve, f"tag {tag.name!r} has wrong knots")
        _require(len(loadings) == width == len(reconstruction) - 1, f"tag {tag.name!r} has the wrong width")
        _require(len(limits) == 0 or len(limits) == 4 and limits[0] <= limits[3] and limits[1] <= limits[2],
                 f"tag {tag.name!r} has wrong limits")
        _require((len(fill) == 1 + 3 * len(partners) or len(fill) == len(partners) == 0)
                 and len(partners) <= _MAX_PARTNERS and max(partners, default=0) < len(model.tags),
                 f"tag {tag.name!r} has a wrong fill")
    return Tag(f"rate({tag.name})" if tag.is_rate else tag.name, tag.left_out, tag.is_rate, tag.centre, tag.gain,
               tag.linear, knots, scores, loadings, reconstruction, tag.weight, limits, partners, fill)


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
