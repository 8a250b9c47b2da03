"""Runs a converted encoder with CTranslate2."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from sensestream.core.arrays import Array, Floats
from sensestream.core.batching import batched
from sensestream.core.errors import EncoderError
from sensestream.core.process import usable_cores
from .files import SHAPE, TOKENIZER, Shape
from .records import pack_vectors
from .settings import Device
from .windows import Window

_PIECES_AT_ONCE = {"cpu": 1024, "cuda": 16_384}
_STEP = 8


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
    tokenizer.no_padding()
    tokenizer.enable_truncation(Shape.read(folder / SHAPE).positions)
    tokenizer.encode_special_tokens = True  # a user's "[SEP]" is text
    return tokenizer


def runtime_of(folder: Path, device: Device) -> "Runtime":
    """One a process, whatever models come and go. Its threads do not outlive a fork."""
    return _runtime_of(folder, device, os.getpid())


@cache
def _runtime_of(folder: Path, device: Device, process: int) -> "Runtime":
    return Runtime(folder, device)


class Runtime:
    """Thread-safe. Each core runs a batch of its own, and they share the weights."""

    def __init__(self, folder: Path, device: Device) -> None:
        self._tokenizer, self._batch = load_tokenizer(folder), _PIECES_AT_ONCE[device]
        self._positions = Shape.read(folder / SHAPE).positions
        self._cores = usable_cores() if device == "cpu" else 1
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise EncoderError("--device is cuda, but no GPU with a CUDA driver is found.")
        try:
            self._network = ctranslate2.Encoder(
                str(folder), device, inter_threads=self._cores, intra_threads=1
            )
        except (RuntimeError, ValueError) as error:
            raise EncoderError(f"The encoder in {folder} cannot be loaded: {error}.") from None

    def encode(self, windows: Sequence[Window]) -> Iterator[tuple[int, Array]]:
        """Each window's index and the records of its kept tokens, longest window first."""
        pieces = [self._tokenizer.encode(window.text) for window in windows]
        lengths = list(map(len, pieces))
        each = sum(lengths) // self._cores + 1
        size = each // -(-each // self._batch)  # as many batches for every core
        # Rounding depends on a batch's width and on nothing else, so a window always has the same.
        widths = [min(-(-length // _STEP) * _STEP, self._positions) for length in lengths]
        by_width = groupby(sorted(range(len(widths)), key=widths.__getitem__), widths.__getitem__)
        batches = [
            own for _, group in by_width for own in batched(group, lengths.__getitem__, size)
        ]

        def run(batch: list[int]) -> list[tuple[int, Array]]:
            states = self._forward([pieces[index].ids for index in batch], widths[batch[0]])
            pooled = map(_pool, states, (windows[i] for i in batch), (pieces[i] for i in batch))
            return list(zip(batch, pooled, strict=True))

        yield from _in_threads(run, batches[::-1], self._cores)

    def _forward(self, ids: list[list[int]], width: int) -> Floats:
        padded = np.array([own + [0] * (width - len(own)) for own in ids], np.int32)
        lengths = np.array(list(map(len, ids)), np.int32)
        inputs = map(ctranslate2.StorageView.from_array, (padded, lengths))
        states = self._network.forward_batch(*inputs).last_hidden_state
        if states.device != "cpu":
            states = states.to(ctranslate2.DataType.float32).to_device(ctranslate2.Device.cpu)
        return np.array(states)


def _in_threads(
    run: Callable[[list[int]], list[tuple[int, Array]]], batches: list[list[int]], threads: int
) -> Iterator[tuple[int, Array]]:
    pool = ThreadPoolExecutor(threads)
    try:
        for results in pool.map(run, batches):
            yield from results
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C waits for one batch, not for all


def _pool(states: Floats, window: Window, pieces: Any) -> Array:
    """A token's vector is the mean of its pieces'. One that was cut off has zeros."""
    ends = np.array(pieces.offsets)[:, 1]  # the markers around the text end at 0
    owners = np.searchsorted(window.starts, ends, "left") - 1
    members = (owners == window.kept[:, None]).astype(np.float32)
    sums = np.einsum("tp,pw->tw", members, states[: len(ends)])
    return pack_vectors(window.kept, sums / np.maximum(members.sum(axis=1, keepdims=True), 1))
