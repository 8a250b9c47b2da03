"""What simplemma's table knows of English words: their lemmas, and which are words at all.

The table has no parts of speech, so it only corrects what a pipeline's rules get wrong. It takes
a quarter of a second to load, and each function here first looks whether it is needed.
"""

import re
from collections.abc import Mapping
from functools import cache

_MAY_BE_PLURAL = re.compile(r"..[^s']s$|men$|children$|^(mice|lice|feet|teeth|geese|oxen)$")
_SURE_ENDINGS = [
    (re.compile(ending), replacement)
    for ending, replacement in [
        (r"(li|kni|wi)ves$", r"\1fe"),
        (r"(lea|hal|cal|el|wol|loa|thie|shea|[wc]ar|hoo)ves$", r"\1f"),
        (r"(?<=..)(?<!mov)(?<!cook)(?<!calor)(?<!hipp)(?<!coll)ies$", "y"),
        (r"(^ax|[yo]s|hes|cris)es$", r"\1is"),
        (r"(x|ss|sh)es$", r"\1"),
    ]
]
"""Where the table would give the verb (leaves, skies) or an old spelling (fixe)."""
_PLURALS = frozenset(
    ["burns", "dives", "falls", "marbles", "peanuts", "sales", "states", "teams", "times", "tours"]
)
"""The table also lists these as names or as words of their own, but they are mostly plurals."""


@cache
def _table() -> Mapping[str, str]:
    from simplemma.strategies import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")


def is_common_word(form: str) -> bool:
    """Whether the table has it in lower case, and not as a true name such as Wales."""
    name = form.capitalize()
    return form in _table() and not (_is_true_name(form) or _table()[form] == name)


def _is_true_name(form: str) -> bool:
    name = form.capitalize()
    return _table().get(name) == name and _table().get(form, form) != form and form not in _PLURALS


def singular(noun: str, *, name: bool = False) -> str | None:
    """That of a plural; the noun itself if it only looks like one (species); else None.

    A `name` that the table knows as such (Wales) is no plural.
    """
    if not _MAY_BE_PLURAL.search(noun):
        return None
    if (listed := _table().get(noun)) is None:
        return noun[:-1] if noun.endswith("ians") else None  # Gaussians
    if name and _is_true_name(noun):
        return noun
    if listed == noun and noun not in _PLURALS:
        people = _table().get(noun.capitalize(), "").lower()  # Germans, whom it lists twice
        return people if people == noun[:-1] and noun != "jeans" else noun
    for ending, replacement in _SURE_ENDINGS:
        if (guess := ending.sub(replacement, noun)) != noun and guess in _table():
            return guess
    regular = [noun.removesuffix(ending) for ending in ("s", "es") if noun.endswith(ending)]
    if listed.lower() in regular or not regular:
        return listed.lower()
    if noun.endswith("ices") or not (regular[0] in _table() or name):
        return listed.lower()
    return regular[0] if regular[0] in _table() else None


def correct_lemma(form: str, lemma: str, *, noun: bool) -> str:
    """The table's lemma where a pipeline's is no word, or the noun is a word of its own (data)."""
    if lemma == form:
        return lemma
    listed = _table().get(form, lemma).lower()
    return listed if lemma not in _table() or (noun and listed == form) else lemma


def is_one_word(left: str, right: str) -> bool:
    """Whether a hyphen between these only broke a word, as in capabili-ties."""
    table, hyphenated = _table(), f"{left}-{right}".lower()
    if hyphenated in table or hyphenated.removesuffix("s") in table:
        return False
    neither = left.islower() and left not in table and right not in table
    return neither or (left + right).lower() in table


def is_listed(form: str) -> bool:
    return form in _table()


def listed_lemma(form: str, language: str) -> str:
    """In any language. Raises ValueError for an empty word, or a language that has no table."""
    import simplemma

    return simplemma.lemmatize(form, language).lower()
