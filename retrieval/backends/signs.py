"""One bit a dimension, from which a cosine is estimated with a known error (RaBitQ: Gao and Long, 2024).

An embedder's vectors all lean one way, so their own signs say little. What lies along a few *axes* is therefore kept
as numbers. The rest is rotated, and kept as its signs and one scale. No step looks at any other vector, and the axes
come from the embedder alone, so a hidden chunk has no part in another's estimate.

A second bit a dimension halves the error. It is read only for the few vectors that the first cannot rule out.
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
FINE_ERROR = 0.37  # the same with both bits
MARGIN = 2.5  # standard errors by which a ceiling lies above the estimate
_GRID = 2.0**24  # every half-precision number is a multiple of its inverse
_HADAMARD = reduce(np.kron, [np.array([[1.0, 1.0], [1.0, -1.0]])] * 6) / 8

Doubles = NDArray[np.float64]


class Signs(NamedTuple):
    """Of many vectors, one in each column."""

    words: NDArray[np.uint64]  # a set bit stands for a positive number
    along: Floats  # a row for each axis
    scale: Floats
    fine_words: NDArray[np.uint64]  # each adds a half to its sign's 1 or -1, or takes a half from it
    fine_scale: Floats


class Probe(NamedTuple):
    """A query, as it is compared with signs. For one vector, with `^` and `popcount` over all its words:

    distance = the sum over p of popcount(words ^ planes[p]) << p
    ceiling = along . self.along + scale * (base - step * distance)
    """

    planes: NDArray[np.uint64]  # a row of words for each bit, the lowest first
    along: Floats
    base: float
    step: float
    fine_base: float

    def ceilings(self, signs: Signs) -> Floats:
        """For each vector, a number that its cosine exceeds less than once in a hundred times."""
        return self._ceilings(signs.along, signs.scale, self.base, self._distance(signs.words))

    def fine_ceilings(self, signs: Signs) -> Floats:
        """The same from both bits: about half as far above the cosine, for twice the work."""
        distance = self._distance(signs.words) + np.float32(0.5) * self._distance(signs.fine_words)
        return self._ceilings(signs.along, signs.fine_scale, self.fine_base, distance)

    def _distance(self, words: NDArray[np.uint64]) -> Floats:
        counter = np.min_scalar_type(len(words) * WORD << PLANES)
        distance = np.zeros(words.shape[1], counter)
        for plane in self.planes[::-1]:
            distance += distance
            distance += np.bitwise_count(words ^ plane[:, None]).sum(axis=0, dtype=counter)
        return distance.astype(np.float32)

    def _ceilings(self, along: Floats, scale: Floats, base: float, distance: Floats) -> Floats:
        ceilings: Floats = scale * (np.float32(base) - np.float32(self.step) * distance)
        for own, theirs in zip(self.along, along, strict=True):  # a matrix product would round by position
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
    square, sizes = np.square(_on_grid(rest)).sum(axis=1), np.abs(rest)
    large = sizes > np.sqrt(square / rest.shape[1])[:, None]

    def scale(product: Doubles) -> Floats:
        return np.asarray(square / np.maximum(product.sum(axis=1), 1 / _GRID), np.float32)

    fine = _words((rest > 0) == large).T, scale(sizes * (large + 0.5))
    return Signs(_words(rest > 0).T, along.T.astype(np.float32), scale(sizes), *fine)


def probe(query: Floats, axes: Floats) -> Probe:
    [along], [rest] = _split(query[None], axes)
    length, half = float(np.linalg.norm(rest)), 2 ** (PLANES - 1)
    spacing = max(STEP * length / len(rest) ** 0.5, 1 / _GRID)
    levels = np.clip(np.floor(rest / spacing), -half, half - 1).astype(np.int64)
    step = length**2 / max(float((levels + 0.5) @ rest), 1 / _GRID)  # so that rounding shrinks no estimate
    planes = _words((levels + half) >> np.arange(PLANES)[:, None] & 1 > 0)
    most, margin = step * len(rest) * (half - 0.5), MARGIN * length
    return Probe(planes, along.astype(np.float32), most + ERROR * margin, step, 1.5 * most + FINE_ERROR * margin)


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
