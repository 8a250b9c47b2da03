"""One file's evaluation: its gold, one system's answers, and the baselines beside them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import Annotation, Context
from sensestream.core.reading.labelled.files import bare_name, beside, kind_of, read_labelled
from sensestream.core.reading.settings import ReadSettings
from . import systems
from .credit import read_sense_map
from .scoring import Scores, System, score
from .settings import EvaluationSettings

TagMany = Callable[[list[Context]], Iterable[Annotation]]


class Evaluation:
    """Reads every file at once, so that a fault shows before any tagging."""

    def __init__(self, path: Path, settings: EvaluationSettings, reading: ReadSettings) -> None:
        if settings.answers and settings.answers_field:
            raise UsageError("Give --answers or --answers-field, not both.")
        if settings.folds is not None and (settings.answers or settings.answers_field):
            raise UsageError("--folds teaches and tags by itself, so it takes no answers.")
        if kind_of(path, reading) == "key" and not settings.answers:
            if not settings.key:
                raise UsageError(
                    f"{path} is a key, with no text to tag. If it is the gold, add --answers FILE; "
                    "if it holds answers, add --key GOLD."
                )
            path, settings = settings.key, replace(settings, key=None, answers=path)
        self._path, self._settings = path, settings
        self.labelled = read_labelled(
            path, reading, key=settings.key, answers_field=settings.answers_field, need_senses=False
        )
        self.instances = self.labelled.instances
        # SENSEVAL ships NAME.test, NAME.train and NAME.sensemap together.
        stem, test, rest = bare_name(path).partition(".test")
        self.train = settings.train or (beside(path, f"{stem}.train{rest}") if test else None)
        self._training = read_labelled(self.train, reading) if self.train else self.labelled
        sense_map = settings.sense_map or beside(path, f"{stem}.sensemap")
        self._sense_map = read_sense_map(sense_map, reading.encoding) if sense_map else None
        read = path, settings.answers, sense_map, self.train, self.labelled.key, self._training.key
        self.files = [file for file in read if file and file.exists()]

    @property
    def has_gold(self) -> bool:
        return bool(self.instances[0].senses)

    def answers(self, tag_many: TagMany) -> System:
        """Those in a key or in the file itself, if there are any; else the model's."""
        settings = self._settings
        if settings.answers:
            return systems.from_key(self.instances, settings.answers, exact=settings.exact)
        own = [instance.answer or {} for instance in self.instances]
        if any(own) and settings.folds is None:
            name = settings.answers_field or "predict_sense_ids"
            return systems.system(name, self.instances, own, exact=settings.exact)
        if settings.answers_field:
            raise InputError(f'No record of {self._path} has a field "{settings.answers_field}".')
        return systems.from_model(self.instances, tag_many, exact=settings.exact)

    def scores(self, system: System) -> list[list[Scores]]:
        """For the system and then each baseline: the whole set's scores, then each word's."""
        compared = [system, *systems.baselines(self.instances, self._training.instances)]
        return [score(self.instances, each, self._sense_map) for each in compared]
