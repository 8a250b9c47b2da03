"""Tries lessons out with the real tagger, and publishes nothing."""

import random
from collections.abc import Sequence

from msgspec.structs import replace

from sensestream.core.errors import UsageError
from sensestream.core.messages import Annotation, Context
from sensestream.core.model.inventory import Inventory
from sensestream.core.progress import SILENT, Progress
from sensestream.core.reading.labelled.instances import Instance
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.tagging.tagger import Tagger
from sensestream.core.teaching.lessons import Lesson
from sensestream.core.teaching.material import Material
from sensestream.core.teaching.overlay import with_lessons
from sensestream.core.teaching.settings import TeachSettings
from sensestream.core.teaching.teacher import Teacher
from sensestream.core.text.passages import Passages


def tagger_for(teacher: Teacher, lessons: Sequence[Lesson], settings: TagSettings) -> Tagger:
    """The teacher's model, with these lessons and no others."""
    packed = {lesson.word: lesson.pack() for lesson in lessons}
    return Tagger(Inventory(with_lessons(teacher.model, packed, {}, teacher.train)), settings)


def cross_validate(
    teacher: Teacher,
    instances: Sequence[Instance],
    folds: int,
    teaching: TeachSettings,
    *,
    tagging: TagSettings,
    progress: Progress = SILENT,
) -> list[Annotation]:
    """Tag each use after teaching its word from the other folds. A lone use gets no answer."""
    if folds < 2:
        raise UsageError(f"--folds is {folds}; it must be 2 or more.")
    material, contexts = Material(), [use.context or Context("") for use in instances]
    for use, context in zip(instances, contexts, strict=True):
        material.add_example(context, use.senses, f"Line {use.line}")
    with progress.stage("Parsing"):
        teacher.parse(material.seeds)
    places = {id(seed): place for place, seed in enumerate(material.seeds)}
    answers = [Annotation(context.id, 0, {}, [], []) for context in contexts]
    with progress.stage("Teaching and tagging", len(instances), "uses") as advance:
        for lesson in material.lessons():
            seeds = random.Random(0).sample(lesson.seeds, len(lesson.seeds))
            for fold in range(min(folds, len(seeds)) if len(seeds) > 1 else 0):
                known = [seed for at, seed in enumerate(seeds) if at % folds != fold]
                taught = replace(lesson, seeds=known, settings=teaching)
                tagger = tagger_for(teacher, [taught], tagging)
                hidden = [places[id(seed)] for seed in seeds[fold::folds]]
                passages = Passages.unpack([seed.parse for seed in seeds[fold::folds]])
                tagged = tagger.tag_parsed(passages, [contexts[place] for place in hidden])
                for place, annotation in zip(hidden, tagged, strict=True):
                    answers[place] = annotation
                advance(len(hidden))
    return answers
