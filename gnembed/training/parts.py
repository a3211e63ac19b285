"""A bank's parts as arrays, the form in which they are trained."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gnembed.arrays import Bools, Floats, Ints
from gnembed.neuron.activations import ACTIVATIONS
from gnembed.neuron.bank import Aggregation, Part

SUM, PRODUCT, SQUARES = range(3)
KINDS: list[tuple[Aggregation, str]] = [("sum", "sigmoid"), ("product", "gaussian"), ("squares", "decay")]


def _nets(kind: int, terms: Floats) -> Floats:
    if terms.shape[1] == 1 and kind != SQUARES:
        return terms[:, 0]
    if kind == SQUARES:
        return np.asarray(np.einsum("kin,kin->kn", terms, terms))
    return np.asarray(terms.sum(axis=1) if kind == SUM else terms.prod(axis=1))


def _net_slopes(kind: int, terms: Floats) -> Floats | float:
    """The net's derivative by each term."""
    if kind == SQUARES:
        return 2 * terms
    if kind == SUM or terms.shape[1] == 1:
        return 1.0
    others = np.ones_like(terms)
    before, after = terms[:, 0], terms[:, -1]
    for i in range(1, terms.shape[1]):
        others[:, i] *= before
        others[:, -1 - i] *= after
        before, after = before * terms[:, i], after * terms[:, -1 - i]
    return others


@dataclass(frozen=True)
class Parts:
    """A term is `gain * (x - anchor) + offset`; all three are parts x inputs, and `x` is inputs x rows.

    The anchor is not trained. Near the part, it keeps gain and offset from standing in for each other.
    """

    kinds: Ints
    anchors: Floats
    gains: Floats
    offsets: Floats

    @classmethod
    def none(cls, inputs: int) -> Self:
        return cls(np.zeros(0, np.int64), *np.zeros((3, 0, inputs)))

    def __len__(self) -> int:
        return len(self.kinds)

    def __add__(self, other: "Parts") -> "Parts":
        return Parts(
            np.concatenate([self.kinds, other.kinds]),
            np.concatenate([self.anchors, other.anchors]),
            np.concatenate([self.gains, other.gains]),
            np.concatenate([self.offsets, other.offsets]),
        )

    @property
    def parameters(self) -> Floats:
        """Part by part: its gains, then its offsets."""
        return np.concatenate([self.gains, self.offsets], axis=1).ravel()

    def with_parameters(self, parameters: Floats) -> "Parts":
        gains, offsets = parameters.reshape(len(self), 2, self.gains.shape[1]).swapaxes(0, 1)
        return Parts(self.kinds, self.anchors, gains, offsets)

    def anchored_at(self, anchors: Floats) -> Self:
        """The same functions, written about other anchors."""
        return replace(self, anchors=anchors, offsets=self.offsets + self.gains * (anchors - self.anchors))

    def values(self, x: Floats) -> Floats:
        """Parts x rows."""
        values = np.empty((len(self), x.shape[1]))
        for kind, chosen in self._groups:
            if kind == SUM:
                nets = self.gains[chosen] @ x + self._intercepts[chosen].sum(axis=1, keepdims=True)
            else:
                nets = _nets(kind, self._terms(chosen, x))
            values[chosen] = ACTIVATIONS[KINDS[kind][1]].value(nets)
        return values

    def tangents(self, x: Floats) -> Floats:
        """Parameters x rows: the derivative of each part's value by each of its parameters."""
        tangents = np.empty((len(self), 2, *x.shape))
        for kind, chosen in self._groups:
            terms = self._terms(chosen, x)
            slopes = ACTIVATIONS[KINDS[kind][1]].slope(_nets(kind, terms))
            tangents[chosen, 1] = slopes[:, None] * _net_slopes(kind, terms)
        np.multiply(tangents[:, 1], x - self.anchors[:, :, None], out=tangents[:, 0])
        return tangents.reshape(-1, x.shape[1])

    def for_bank(self, used: Bools) -> list[Part]:
        """As parts over a wider set of inputs, of which these parts read those marked in `used`."""
        parts = []
        for kind, own_gains, own_offsets in zip(self.kinds, self.gains, self._intercepts, strict=True):
            gains, offsets = np.zeros(len(used)), np.full(len(used), float(kind == PRODUCT))
            gains[used], offsets[used] = own_gains, own_offsets
            aggregation, activation = KINDS[kind]
            parts.append(Part(aggregation, activation, gains.tolist(), offsets.tolist()))
        return parts

    @cached_property
    def _groups(self) -> list[tuple[int, Bools]]:
        return [(kind, self.kinds == kind) for kind in set(self.kinds.tolist())]

    @cached_property
    def _intercepts(self) -> Floats:
        return self.offsets - self.gains * self.anchors

    def _terms(self, chosen: Bools, x: Floats) -> Floats:
        terms = self.gains[chosen, :, None] * x
        terms += self._intercepts[chosen, :, None]
        return terms
