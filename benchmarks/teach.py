"""The accuracy and speed of taught senses.

    python -m benchmarks.teach DATA DIR [--parts ...]

DATA holds gold/, formats/ and corpus/. DIR has learnt the background text, and is not changed.
"""

import argparse
import json
import lzma
import random
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace as altered
from functools import cache
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from benchmarks.cost import typical
from sensestream import Document, learn
from sensestream.core.evaluate.cross_validation import cross_validate, tagger_for
from sensestream.core.messages import Mention
from sensestream.core.pipeline.teach import FirstModel, open_teacher
from sensestream.core.reading.labelled.files import read_labelled
from sensestream.core.reading.labelled.instances import Instance
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.teaching.lessons import Lesson
from sensestream.core.teaching.material import Material
from sensestream.core.teaching.settings import TeachSettings
from sensestream.core.teaching.teacher import Teacher
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import SenseId

COLLOCATES = Path(__file__).with_name("collocates.toml")
DRAWS, EXAMPLES, SHORT_TEXTS = 5, 3, 5000
DEFAULT, LIST = TeachSettings(), TeachSettings(classifier="list")
ABLATIONS = {
    f"{base.classifier}, {name}": altered(base, bootstrap=grown, one_sense_per_discourse=spread)
    for base in (DEFAULT, LIST)
    for name, grown, spread in (
        ("seeds alone", False, False),
        ("bootstrapped", True, False),
        ("and one sense per discourse", True, True),
    )
}


class Task:
    """Lessons from a training file, and a test file that is parsed once."""

    def __init__(self, teacher: Teacher, train: Path, test: Path) -> None:
        self.lessons = lessons_in(teacher, train)
        self._tests: dict[str, list[tuple[Instance, bytes]]] = {}
        instances = read_labelled(test).instances
        parses = teacher.parser.parse([use.context.text for use in instances])
        for use, parse in zip(instances, parses, strict=True):
            self._tests.setdefault(use.item.removesuffix(".n"), []).append((use, parse))

    def tag(self, teacher: Teacher, lesson: Lesson) -> list[tuple[Instance, Mention]]:
        uses, parses = zip(*self._tests[lesson.word], strict=True)
        tagger = tagger_for(teacher, [lesson], TagSettings())
        tagged = tagger.tag_parsed(Passages.unpack(parses), [use.context for use in uses])
        return [(use, annotation.mentions[0]) for use, annotation in zip(uses, tagged, strict=True)]

    def hits(self, teacher: Teacher, lesson: Lesson, settings: TeachSettings) -> list[bool]:
        tagged = self.tag(teacher, replace(lesson, settings=settings))
        return [mention.label in use.senses for use, mention in tagged]

    def accuracy(
        self, teacher: Teacher, lessons: Sequence[Lesson], settings: TeachSettings
    ) -> float:
        """The mean over lessons."""
        return fmean(fmean(self.hits(teacher, lesson, settings)) for lesson in lessons)

    def draws(self) -> list[Lesson]:
        return [few(lesson, draw) for lesson in self.lessons for draw in range(DRAWS)]


def lessons_in(teacher: Teacher, path: Path) -> list[Lesson]:
    material = Material()
    material.read(path, ReadSettings())
    teacher.parse(material.seeds)
    return material.lessons()


def few(lesson: Lesson, draw: int) -> Lesson:
    rng = random.Random(draw)
    by_sense = ([seed for seed in lesson.seeds if sense in seed.senses] for sense in lesson.senses)
    return replace(lesson, seeds=[seed for own in by_sense for seed in rng.sample(own, EXAMPLES)])


def report(name: str, *values: float) -> None:
    print(f"{name:64}", *(f"{value:7.1%}" for value in values), flush=True)


@cache
def coarsewsd(teacher: Teacher, data: Path) -> Task:
    return Task(teacher, data / "gold/coarsewsd-train.jsonl", data / "gold/coarsewsd-test.jsonl")


def supervised(teacher: Teacher, data: Path, dir: Path) -> None:
    uses, task = read_labelled(data / "gold/line.jsonl").instances, coarsewsd(teacher, data)
    folder = data / "formats/senseval3-lexical-sample"
    senseval = Task(teacher, folder / "EnglishLS.train", folder / "EnglishLS.test")
    for settings in (DEFAULT, LIST):
        tagged = zip(
            uses, cross_validate(teacher, uses, 5, settings, tagging=TagSettings()), strict=True
        )
        line = fmean(annotation.mentions[0].label in use.senses for use, annotation in tagged)
        report(f"line, 5-fold: {settings.classifier}", line)
        whole = task.accuracy(teacher, task.lessons, settings)
        report(f"CoarseWSD, whole training file: {settings.classifier}", whole)
        hits = [hit for own in senseval.lessons for hit in senseval.hits(teacher, own, settings)]
        report(f"SENSEVAL-3 lexical sample, fine: {settings.classifier}", fmean(hits))


def seeded(teacher: Teacher, data: Path, dir: Path) -> None:
    task = coarsewsd(teacher, data)
    kinds = task.draws(), lessons_in(teacher, COLLOCATES)
    print("CoarseWSD, from 3 examples and from 2 collocates a sense")
    for name, settings in ABLATIONS.items():
        report(name, *(task.accuracy(teacher, lessons, settings) for lessons in kinds))


def one_sense(teacher: Teacher, data: Path, dir: Path) -> None:
    """Each sense in turn is taught alone. Precision and recall are means over the senses."""
    task = coarsewsd(teacher, data)
    judged = []
    for lesson in (few(lesson, 0) for lesson in task.lessons):
        for sense in lesson.senses:
            alone = replace(lesson, seeds=[seed for seed in lesson.seeds if sense in seed.senses])
            id = str(SenseId.taught(lesson.word, sense))
            tagged = task.tag(teacher, alone)
            judged.append([(sense in u.senses, m.confidence * (m.sense == id)) for u, m in tagged])
    print("One sense from 3 examples against other: precision, recall")
    for least in (0.5, 0.7, 0.8, 0.9, 0.95):
        kept = [[right for right, confidence in own if confidence >= least] for own in judged]
        recalls = (sum(k) / sum(r for r, _ in own) for k, own in zip(kept, judged, strict=True))
        report(f"--min-confidence {least}", fmean(fmean(k) for k in kept if k), fmean(recalls))


def little_text(teacher: Teacher, data: Path, dir: Path) -> None:
    """The short texts are sentences of the corpus, drawn at random."""
    task = coarsewsd(teacher, data)
    kinds = task.lessons, task.draws()
    with lzma.open(data / "corpus/part-000.jsonl.xz", "rt") as lines:
        texts = (json.loads(line)["text"] for line in lines)
        sentences = [s for text in texts for s in re.split(r"(?<=[.!?])\s+", text) if len(s) > 40]
    print("CoarseWSD, from the whole training file and from 3 examples a sense")
    with tempfile.TemporaryDirectory() as scratch:
        for size in (0, SHORT_TEXTS):
            if size:
                learn(map(Document, random.Random(0).sample(sentences, size)), dir=scratch)
            with open_teacher(Home(Path(scratch)), first=FirstModel()) as small:
                values = (task.accuracy(small, lessons, DEFAULT) for lessons in kinds)
                report(f"{size:,} short texts in the store", *values)


@contextmanager
def writable(dir: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "store").symlink_to(dir.resolve() / "store")
        shutil.copytree(dir / "models", Path(scratch, "models"))
        yield Path(scratch)


def speed(teacher: Teacher, data: Path, dir: Path) -> None:
    """The whole command, from start to exit: the median of three runs."""
    with writable(dir) as scratch:
        seeds, examples = scratch / "seeds.toml", scratch / "examples.jsonl"
        seeds.write_text('bank.money.collocates = ["loan"]\nbank.land.collocates = ["river"]')
        lines = (data / "gold/coarsewsd-train.jsonl").read_text().splitlines(keepends=True)
        spring = [line for line in lines if json.loads(line)["word"] == "spring"]
        examples.write_text("".join(random.Random(0).sample(spring, 9)))
        for name, arguments in {
            "bank, from collocates": [seeds],
            "spring, from 9 examples": [examples],
            "bass, --auto": ["--auto", "bass"],
            "line, from 4,146 examples": [data / "gold/line.jsonl"],
        }.items():
            cost = typical(3, "teach", *arguments, "--dir", scratch)
            print(f"{name:64} {cost.wall:5.1f} s, {cost.cpu:.1f} s of CPU", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (supervised, seeded, one_sense, little_text, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("dir", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    with open_teacher(Home(arguments.dir)) as teacher:
        for name in arguments.parts:
            parts[name](teacher, arguments.data, arguments.dir)


if __name__ == "__main__":
    main()
