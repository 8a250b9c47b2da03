"""Greedy non-monotonic arc-eager parsing (Honnibal and Johnson, 2015) on spaCy's weights."""

from typing import Any

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel
from .encoder import Affine, layers_named

_SHIFT, _REDUCE, _LEFT, _RIGHT, _BREAK = range(5)
_ROOT = 0


class ArcEager:
    """Two transitions a token, each a sum of eight precomputed vectors and one small product."""

    def __init__(self, parser: Any) -> None:
        model = parser.model
        (reduce,) = layers_named(model.get_ref("tok2vec"), "linear")
        lower, upper = model.get_ref("lower"), Affine(model.get_ref("upper"))
        weights = lower.get_param("W")  # (slot, out, piece, in)
        if weights.shape[0] != 8 or weights.shape[2] != 2 or model.attrs["unseen_classes"]:
            raise ValueError("not the standard parser")
        self._reduce = Affine(reduce)
        self._slots = np.ascontiguousarray(
            weights.transpose(3, 0, 2, 1).reshape(weights.shape[3], -1)
        )
        self._empty = np.ascontiguousarray(lower.get_param("pad")[0].transpose(0, 2, 1))
        self._empty = self._empty.reshape(8, -1)
        self._bias = lower.get_param("b").T.flatten()
        self._upper, self._upper_bias = np.ascontiguousarray(upper.weights.T), upper.bias

        moves = [name.partition("-") for name in parser.move_names]
        self._kinds = np.array(["SDLRB".index(kind) for kind, _, _ in moves], np.int64)
        arcs = [label or "ROOT" for _, _, label in moves]
        parts = [part for arc in arcs for part in arc.split("||")]
        self.labels = list(dict.fromkeys(["ROOT", *arcs, *parts]))
        self._arcs = np.array([self.labels.index(arc) for arc in arcs], np.int64)
        # An arc lifted to make the tree projective is labelled "own||its true head's".
        halves = [(label.split("||")[0], label.split("||")[-1]) for label in self.labels]
        self._halves = np.array([[self.labels.index(half) for half in two] for two in halves])

    def parse(self, encoded: Floats, starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
        """The relative head and the index into `labels` of each token of these passages."""
        slots = (self._reduce(encoded) @ self._slots).reshape(len(encoded), 8, -1)
        heads, labels = np.empty((2, sizes.sum()), np.int64)
        network = self._empty, self._bias, self._upper, self._upper_bias
        _parse_all(
            slots, starts, sizes, network, self._kinds, self._arcs, self._halves, heads, labels
        )
        return heads, labels


@kernel
def _parse_all(
    slots: Array,
    starts: Array,
    sizes: Array,
    network: tuple[Array, Array, Array, Array],
    kinds: Array,
    arcs: Array,
    halves: Array,
    all_heads: Array,
    all_labels: Array,
) -> None:
    at = 0
    for passage in range(len(sizes)):
        start, n = starts[passage], sizes[passage]
        heads, labels = all_heads[at : at + n], all_labels[at : at + n]
        _parse(slots[start : start + n], network, kinds, arcs, heads, labels)
        for i in range(n):
            if halves[labels[i], 0] != labels[i]:
                heads[i] = _true_head(i, halves[labels[i], 1], heads, labels)
                labels[i] = halves[labels[i], 0]
        for i in range(n):
            heads[i] = heads[i] - i if heads[i] >= 0 else 0
        at += n


@kernel
def _parse(
    slots: Array,
    network: tuple[Array, Array, Array, Array],
    kinds: Array,
    arcs: Array,
    heads: Array,
    labels: Array,
) -> None:
    n = len(heads)
    # Index -1 stands for "no token", so each table has a spare last entry that stays -1.
    tables = np.full((7, n + 3), -1, np.int64)
    stack, buffer, last_left, last_right = tables[0], tables[1], tables[2], tables[3]
    sibling, sentence_start, returned = tables[4], tables[5], tables[6]
    for i in range(n):
        buffer[i], heads[i], labels[i] = n - 1 - i, -1, _ROOT
    depth, left = 0, n
    focus, valid = np.empty(8, np.int64), np.empty(5, np.bool_)
    scratch = np.empty(slots.shape[2], np.float32)
    while left:
        s0, b0, b1 = stack[depth - 1], buffer[left - 1], buffer[left - 2]
        focus[0], focus[1], focus[2] = b0, b1, s0
        focus[3], focus[4] = stack[depth - 2], stack[depth - 3]
        focus[5], focus[6], focus[7] = last_left[b0], last_left[s0], last_right[s0]
        valid[_REDUCE] = depth > 0
        valid[_LEFT] = valid[_RIGHT] = depth > 0 and sentence_start[b0] < 0
        valid[_SHIFT] = depth == 0 or (left > 1 and valid[_LEFT] and returned[b0] < 0)
        valid[_BREAK] = b1 == b0 + 1 and sentence_start[b1] < 0
        move = _best_move(slots, focus, network, kinds, valid, scratch)
        kind = kinds[move]
        if kind == _BREAK:
            sentence_start[b1] = 1
        elif kind == _LEFT:
            if heads[s0] >= 0:
                last_right[heads[s0]] = sibling[s0]
            heads[s0], labels[s0], last_left[b0], returned[b0] = b0, arcs[move], s0, -1
            depth -= 1
        elif kind == _REDUCE:
            depth -= 1
        else:
            if kind == _RIGHT:
                heads[b0], labels[b0] = s0, arcs[move]
                sibling[b0], last_right[s0] = last_right[s0], b0
            stack[depth] = b0
            depth, left = depth + 1, left - 1
        # With the buffer empty, reducing is the only move, and needs no scores.
        reduced = kind == _REDUCE
        while depth and (reduced or not left):
            if not reduced:
                depth -= 1
                s0 = stack[depth]
            if depth and heads[s0] < 0:  # a headless word gets another chance
                buffer[left], returned[s0] = s0, 1
                left += 1
            reduced = False


@kernel
def _best_move(
    slots: Array,
    focus: Array,
    network: tuple[Array, Array, Array, Array],
    kinds: Array,
    valid: Array,
    hidden: Array,
) -> int:
    empty, bias, upper, upper_bias = network
    width = upper.shape[1]
    for j in range(2 * width):
        hidden[j] = bias[j]
    for slot in range(8):
        vector = slots[focus[slot], slot] if focus[slot] >= 0 else empty[slot]
        for j in range(2 * width):
            hidden[j] += vector[j]
    second = hidden[width:]
    for j in range(width):
        hidden[j] = np.maximum(hidden[j], second[j])
    best, best_score = -1, np.float32(0)
    for move in range(len(kinds)):
        if valid[kinds[move]]:
            score = upper_bias[move]
            for j in range(width):
                score += upper[move, j] * hidden[j]
            if best < 0 or score > best_score:
                best, best_score = move, score
    return best


@kernel
def _true_head(token: int, label: int, heads: Array, labels: Array) -> int:
    """The nearest token with this label below the lifted token's head, breadth first."""
    queue = np.empty(len(heads), np.int64)
    queue[0] = heads[token]
    read, written = 0, 1
    while read < written:
        for child in range(len(heads)):
            if heads[child] == queue[read] and child != token:
                if labels[child] == label:
                    return child
                queue[written] = child
                written += 1
        read += 1
    return queue[0]  # type: ignore[no-any-return]
