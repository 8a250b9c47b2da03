"""The contextual method, as the pipeline calls it."""

from typing import TYPE_CHECKING

from sensestream.core.encoding.settings import DeviceSettings
from sensestream.core.methods.grounded.method import Grounded
from sensestream.core.model.method import Method
from .settings import ContextualSettings

if TYPE_CHECKING:
    from sensestream.core.arrays import Floats
    from sensestream.core.model.classifier import Classifier
    from sensestream.core.model.induced import Induced, InductionJob
    from sensestream.core.model.inventory import Inventory


class Contextual(Method[ContextualSettings, DeviceSettings]):
    settings = ContextualSettings
    family, shares = Grounded.family, Grounded.shares
    pacing = ("watch", "budget")

    def induce(self, job: "InductionJob", settings: ContextualSettings) -> "Induced":
        from .induce import induce_contextual

        return induce_contextual(job, settings)

    def load(self, inventory: "Inventory", settings: DeviceSettings) -> "Classifier":
        from .classifier import ContextualClassifier

        return ContextualClassifier(inventory, settings.device)

    def centres(self, inventory: "Inventory") -> "Floats":
        return Grounded().centres(inventory)

    def is_current(self, inventory: "Inventory", settings: ContextualSettings) -> bool:
        from .tables import ContextualArrays
        from .watching import read_watched

        recorded = ContextualArrays(inventory.arrays).watched
        return read_watched(settings.watch, recorded) == recorded
