"""The paper's method, as the pipeline calls it."""

from typing import TYPE_CHECKING

from sensestream.core.model.method import Method
from .settings import PaperSettings, PaperTagSettings

if TYPE_CHECKING:
    from sensestream.core.model.classifier import Classifier
    from sensestream.core.model.induced import Induced, InductionJob
    from sensestream.core.model.inventory import Inventory


class Paper(Method[PaperSettings, PaperTagSettings]):
    settings, tag_settings = PaperSettings, PaperTagSettings
    family = "paper"
    shares = "Shares are of the word's neighbours in the thesaurus, and not of its uses."

    def induce(self, job: "InductionJob", settings: PaperSettings) -> "Induced":
        from .induce import induce_paper

        return induce_paper(job, settings)

    def load(self, inventory: "Inventory", settings: PaperTagSettings) -> "Classifier":
        from .classifier import NaiveBayes

        return NaiveBayes(inventory.arrays, features=settings.features, combine=settings.combine)
