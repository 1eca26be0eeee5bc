"""One bit a dimension, from which a cosine is estimated with a known error (RaBitQ: Gao and Long, 2024).

An embedder's vectors all lean one way, so their own signs say little. What lies along a few *axes* is therefore kept
as numbers. The rest is rotated, and kept as its signs and one scale. No step looks at any other vector, and the axes
come from the embedder alone, so a hidden chunk has no part in another's estimate.
"""

import hashlib
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.runtime import Floats

AXES = 2
WORD = 64  # bits
PLANES = 3  # bits a dimension of the query
STEP = 0.586  # between the query's levels, in standard deviations: the best for eight levels of a normal variable
ERROR = 0.62  # an estimate's standard error, over the vector's scale and the length of the query's rest
MARGIN = 2.5  # standard errors by which a ceiling lies above the estimate
_GRID = 2.0**24  # every half-precision number is a multiple of its inverse
_HADAMARD = reduce(np.kron, [np.array([[1.0, 1.0], [1.0, -1.0]])] * 6) / 8

Doubles = NDArray[np.float64]


class Signs(NamedTuple):
    """Of many vectors, one in each column."""

    words: NDArray[np.uint64]  # a set bit stands for a positive number
    along: Floats  # a row for each axis
    scale: Floats


class Probe(NamedTuple):
    """A query, as it is compared with signs. For one vector, with `^` and `popcount` over all its words:

    distance = the sum over p of popcount(words ^ planes[p]) << p
    ceiling = along . self.along + scale * (base - step * distance)
    """

    planes: NDArray[np.uint64]  # a row of words for each bit, the lowest first
    along: Floats
    base: float
    step: float

    def ceilings(self, signs: Signs) -> Floats:
        """For each vector, a number that its cosine exceeds less than once in a hundred times."""
        counter = np.min_scalar_type(self.planes.shape[1] * WORD << PLANES)
        distance = np.zeros(len(signs.scale), counter)
        for plane in self.planes[::-1]:
            distance += distance
            distance += np.bitwise_count(signs.words ^ plane[:, None]).sum(axis=0, dtype=counter)
        ceilings: Floats = signs.scale * (np.float32(self.base) - np.float32(self.step) * distance.astype(np.float32))
        for own, theirs in zip(self.along, signs.along, strict=True):  # a matrix product would round by position
            ceilings += own * theirs
        return ceilings


def axes_through(directions: Floats) -> Floats:
    """Orthogonal unit vectors that span these `AXES` directions, in half precision."""
    return np.linalg.qr(directions.T)[0].T.astype(np.float16).astype(np.float32)


def word_count(width: int) -> int:
    return -(-width // WORD)


def encode(vectors: Floats, axes: Floats) -> Signs:
    """The same bits on any machine and in any batch, from a unit vector or from its half-precision copy."""
    along, rest = _split(vectors, axes)
    scale = np.square(_on_grid(rest)).sum(axis=1) / np.maximum(np.abs(rest).sum(axis=1), 1 / _GRID)
    return Signs(_words(rest > 0).T, along.T.astype(np.float32), scale.astype(np.float32))


def probe(query: Floats, axes: Floats) -> Probe:
    [along], [rest] = _split(query[None], axes)
    length, half = float(np.linalg.norm(rest)), 2 ** (PLANES - 1)
    spacing = max(STEP * length / len(rest) ** 0.5, 1 / _GRID)
    levels = np.clip(np.floor(rest / spacing), -half, half - 1).astype(np.int64)
    step = length**2 / max(float((levels + 0.5) @ rest), 1 / _GRID)  # so that rounding shrinks no estimate
    planes = _words((levels + half) >> np.arange(PLANES)[:, None] & 1 > 0)
    base = step * len(rest) * (half - 0.5) + MARGIN * ERROR * length
    return Probe(planes, along.astype(np.float32), base, step)


def _split(vectors: Floats, axes: Floats) -> tuple[Doubles, Doubles]:
    """What lies along the axes, and the rotated rest. Each sum is exact in double precision, whatever its order."""
    halves, directions = vectors.astype(np.float16).astype(np.float64), axes.astype(np.float64)
    along = _on_grid(halves @ directions.T)
    count, width = halves.shape
    rest = np.zeros((count, word_count(width) * WORD))
    rest[:, :width] = _on_grid(halves - along @ directions)
    for flips in _flips(rest.shape[1]):
        mixed = (rest * flips).reshape(-1, WORD) @ _HADAMARD
        rest = mixed.reshape(count, word_count(width), WORD).transpose(0, 2, 1).reshape(rest.shape)
    return along, rest


def _on_grid(numbers: Doubles) -> Doubles:
    return np.rint(numbers * _GRID) / _GRID


@cache
def _flips(width: int) -> Doubles:
    """The random signs of three rounds of rotation. Stored bits depend on them, so no library's generator is used."""
    drawn = np.frombuffer(hashlib.shake_128(b"rotation").digest(3 * width), np.uint8)
    return np.where(drawn & 1, 1.0, -1.0).reshape(3, width)


def _words(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    return np.ascontiguousarray(np.packbits(bits, axis=1, bitorder="little")).view("<u8")
