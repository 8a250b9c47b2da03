"""Tells a sense id from a word, in what a user typed."""

from sensestream.core.text.words import NOUN, spell, unspell


def split_sense(typed: str) -> tuple[str, str | None]:
    """The word as we spell it, a noun unless it has a suffix; and the sense id, if any."""
    word, _, number = typed.strip().rpartition("#")
    lemma, word_class = unspell(word if word and number else typed)
    name = spell(lemma, word_class or NOUN)
    return name, f"{name}#{number}" if word and number else None
