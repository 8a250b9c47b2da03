"""The interface between the pipeline and a way of inducing senses and tagging with them.

The command line reads every method's settings, so neither this module nor a subclass's imports
NumPy until it is called.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from sensestream.core.errors import UsageError
from sensestream.core.settings import Checked, setting
from sensestream.core.text.words import CLASSES

if TYPE_CHECKING:
    from sensestream.core.arrays import Floats
    from .classifier import Classifier
    from .induced import Induced, InductionJob
    from .inventory import Inventory

ONLY_TAUGHT = "taught"
"""The method of a model that holds nothing but lessons."""


@dataclass(frozen=True, kw_only=True)
class InductionSettings(Checked):
    """Rebuilding."""

    seed: int = setting(0, "The same store and seed give the same first model.")
    pos: str = setting("noun", "The parts of speech that get senses: any of noun,verb,adj.")
    min_uses: int = setting(20, "A word needs this many uses to get senses.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := sorted({name.strip() for name in self.pos.split(",")} - set(CLASSES)):
            raise UsageError(f'--pos has "{unknown[0]}"; choose among {", ".join(CLASSES)}.')
        self.require_at_least(0, "seed")
        self.require_at_least(2, "min_uses")

    @property
    def classes(self) -> list[int]:
        return sorted({CLASSES[name] for name in CLASSES if name in self.pos})


S = TypeVar("S", bound=InductionSettings)
T = TypeVar("T")


class Method(ABC, Generic[S, T]):
    settings: type[S]
    """Its settings of a rebuild. A model records them, and other values mean new senses."""
    tag_settings: type[T] | None = None
    family: str
    """Methods of one family pass their sense ids on to one another."""
    pacing: tuple[str, ...] = ()
    """Those of its settings that only say which words to work on, so that senses outlast them."""
    shares: str
    """Tells users what the shares of its senses are shares of."""

    @abstractmethod
    def induce(self, job: "InductionJob", settings: S) -> "Induced":
        """Find each word's senses in the store, and the arrays that `load` will need."""

    @abstractmethod
    def load(self, inventory: "Inventory", settings: T) -> "Classifier":
        """What tags with a model that this method induced."""

    def centres(self, inventory: "Inventory") -> "Floats | None":
        """A unit vector for each induced sense, if the method has such."""
        return None

    def is_current(self, inventory: "Inventory", settings: S) -> bool:
        """Whether a model of the same store and settings needs no rebuild."""
        return True
