"""The default method, as the pipeline calls it."""

from typing import TYPE_CHECKING

from sensestream.core.model.method import Method
from .settings import GroundedSettings

if TYPE_CHECKING:
    from sensestream.core.arrays import Floats
    from sensestream.core.model.classifier import Classifier
    from sensestream.core.model.induced import Induced, InductionJob
    from sensestream.core.model.inventory import Inventory


class Grounded(Method[GroundedSettings, object]):
    settings, family = GroundedSettings, "grounded"
    shares = (
        "Shares are of a sample of at most 3 uses a document, or part of a long one, so a sense "
        "that fills a few documents has more of the concordance."
    )

    def induce(self, job: "InductionJob", settings: GroundedSettings) -> "Induced":
        from .induce import induce_grounded

        return induce_grounded(job, settings)

    def load(self, inventory: "Inventory", settings: object) -> "Classifier":
        from .classifier import GroundedClassifier

        return GroundedClassifier(inventory)

    def centres(self, inventory: "Inventory") -> "Floats":
        from sensestream.core.arrays import unit
        from .tables import SenseTables

        return unit(SenseTables.load(inventory.arrays).centres.values.astype("f4"))
