"""The speed of the contextual method.

    python -m benchmarks.encoding TEXT [--stock PYTHON]

TEXT is a JSON Lines file of articles, of which 250,000 words are read. PYTHON is an interpreter
that has transformers and PyTorch, which are too large to install with the other peers.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.cost import cpu, sensestream
from sensestream import Model
from sensestream.core.encoding.checkpoints import default_encoder, find_checkpoint
from sensestream.core.encoding.runtime import load_tokenizer, runtime_of
from sensestream.core.encoding.windows import Window, Windows
from sensestream.core.reading.documents import Read, read_documents
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN

WORDS, FOR_STOCK, FOR_TAGGING = 250_000, 400, 500
STOCK = """
import json, sys, time, torch
from transformers import AutoModel, AutoTokenizer
name, revision, texts = json.load(sys.stdin)
torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
model = AutoModel.from_pretrained(name, revision=revision).eval()
for ordered in (texts, sorted(texts, key=len)):
    started = time.process_time()
    with torch.inference_mode():
        for at in range(0, len(texts), 32):
            model(**tokenizer(ordered[at : at + 32], padding=True, return_tensors="pt"))
    print(time.process_time() - started)
"""


def articles(path: Path) -> tuple[list[str], str]:
    """Those to learn, and some text that follows them."""
    texts, words = (item.value.text for item in read_documents([path]) if isinstance(item, Read)), 0
    learnt = []
    while words < WORDS:
        learnt.append(next(texts))
        words += len(learnt[-1].split())
    return learnt, "\n\n".join(next(texts) for _ in range(50))


def windows_of(parser: Parser, texts: list[str]) -> list[Window]:
    passages = Passages.unpack(parser.parse(texts, threads=2))
    windows = Windows(passages, np.arange(len(passages)))
    return list(windows.read(np.arange(len(windows)), passages.classes == NOUN))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("text", type=Path)
    options.add_argument("--stock", type=Path)
    arguments, parser = options.parse_args(), Parser()
    checkpoint, (texts, unseen) = find_checkpoint(default_encoder("en")), articles(arguments.text)
    runtime, tokenizer = (
        runtime_of(checkpoint.converted(), "cpu"),
        load_tokenizer(checkpoint.converted()),
    )

    def pieces(windows: list[Window]) -> int:
        return sum(len(tokenizer.encode(window.text)) for window in windows)

    windows, started = windows_of(parser, texts), time.perf_counter()
    ours = pieces(windows) / cpu(lambda: list(runtime.encode(windows)))
    alone = time.perf_counter() - started
    print(f"encoding: {ours:,.0f} pieces a CPU-second; {WORDS:,} words take {alone:.0f} s")
    if arguments.stock:
        some = windows[:: len(windows) // FOR_STOCK]
        job = json.dumps([checkpoint.name, checkpoint.revision, [window.text for window in some]])
        said = subprocess.run(
            [arguments.stock, "-c", STOCK], input=job, text=True, capture_output=True, check=True
        )
        for how, seconds in zip(
            ("as they come", "sorted by length"), said.stdout.split(), strict=True
        ):
            stock = pieces(some) / float(seconds)
            print(f"stock, 32 sentences {how}: {stock:,.0f}; ours is {ours / stock:.1f}x")
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "text.jsonl")).write_text(
            "\n".join(json.dumps({"text": text}) for text in texts)
        )
        cost = sensestream("learn", file, "--dir", scratch)
        print(f"learn: {cost.wall:.0f} s, {cost.wall / alone:.2f}x that; {cost.megabytes:,.0f} MB")
        sentences = [window.text for window in windows_of(parser, [unseen])][: 2 * FOR_TAGGING]
        for method in ("contextual", "grounded"):
            time_tagging(method, Path(scratch), sentences)


def time_tagging(method: str, dir: Path, sentences: list[str]) -> None:
    sensestream("rebuild", "--method", method, "--dir", dir)
    model, batch, singles = Model.open(dir), sentences[:FOR_TAGGING], sentences[FOR_TAGGING:]
    model.tag_many(singles[-20:])
    rate = sum(len(text.split()) for text in batch) / cpu(lambda: model.tag_many(batch))
    started = time.perf_counter()
    for text in singles[:200]:
        model.tag(text)
    each = (time.perf_counter() - started) / 200
    print(f"tagging, {method}: {rate:,.0f} words a CPU-second; {1000 * each:.1f} ms a sentence")


if __name__ == "__main__":
    main()
