"""Chooses the method of a store's first model, where the user has not."""

from dataclasses import replace

from sensestream.core.encoding.checkpoints import default_encoder, find_checkpoint
from sensestream.core.errors import EncoderError
from sensestream.core.process import usable_cores
from sensestream.core.progress import Progress
from sensestream.core.store.layout import Totals
from sensestream.core.text.pipelines import language_of
from .settings import RebuildSettings

SMALL_WORDS = 2_000_000
_TOKENS_A_WORD = 1.16
_GROUNDED_TOKENS_A_SECOND = 200_000


def is_large(totals: Totals) -> bool:
    return totals.tokens / _TOKENS_A_WORD >= SMALL_WORDS


def choose_method(settings: RebuildSettings, totals: Totals, progress: Progress) -> RebuildSettings:
    """Says which, why and for how long. A setting of the contextual method asks for it."""
    seconds = 2 + totals.tokens / _GROUNDED_TOKENS_A_SECOND
    asked = settings.asks_for_contextual
    if not asked and is_large(totals):
        progress.note(
            f"Method: grounded, since there are over {SMALL_WORDS:,} words. "
            f"It takes about {_spelt(seconds)}. --method contextual is slower, with better senses."
        )
        return replace(settings, method="grounded")
    try:
        shape = find_checkpoint(
            settings.encoder or default_encoder(language_of(totals.pipeline))
        ).shape()
    except EncoderError as error:
        if asked:
            raise
        progress.warn(f"{error} So the method is grounded; --method contextual tries again.")
        return replace(settings, method="grounded")
    encoding = min(totals.tokens / shape.tokens_a_second, settings.budget_seconds)
    why = "its settings were given" if asked else f"there are under {SMALL_WORDS:,} words"
    progress.note(
        f"Method: contextual, with a pretrained encoder, since {why}. It takes about "
        f"{_spelt(seconds + encoding * 2 / usable_cores())}. --method grounded is quicker, with "
        "poorer senses."
    )
    return replace(settings, method="contextual")


def _spelt(seconds: float) -> str:
    return (
        f"{seconds / 60:.0f} minutes"
        if seconds >= 90
        else f"{max(round(seconds, -1), 5):.0f} seconds"
    )
