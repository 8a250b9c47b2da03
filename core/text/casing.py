"""Puts English headlines and text in capitals into sentence case, which the tagger knows best."""

import re

from .lemma_table import is_common_word

_MINOR = "a|an|and|as|at|but|by|for|from|in|into|nor|of|on|or|over|than|the|to|up|vs|with"
_CAPITALS = re.compile(r"[A-Z](?<![\w@#].)[A-Z']*+(?:[-,.:;!?\"()\d ]++[A-Z][A-Z']*+\b){3,}")
_SHOUT = re.compile(r"[A-Z']++(?: [A-Z']++){1,2}[.!?]*")
_HEADLINE = re.compile(
    rf"[\"']?[A-Z][\w']*+(?:(?:-|[,\"'&$% ]++)(?:[A-Z\d][\w']*+|(?:{_MINOR})\b)){{2,40}}+"
    r"[\"']?(?=$|(?<=\w\w\w)\.(?: |$)|[:!?](?: |$)| [-–—] | [#@][A-Za-z])"
)
_SENTENCE_END = re.compile(r"[.:!?] (?=[\"']?[A-Z])")
_SENTENCE_START = re.compile(r"(?:^|[.!?] )[\"'(]?$")
_WORD = re.compile(r"[A-Z](?<![\w@#].)[A-Za-z]*+(?:'[A-Z]{1,2}\b)?(?!\w)")
_LEAST_WORDS = 3


def sentence_case(passage: str) -> str:
    """Only common words lose their capitals, and no character moves."""
    if _SHOUT.fullmatch(passage):
        return _lowered(passage, 0, len(passage), capitals=True)
    for found in _CAPITALS.finditer(passage):
        if _is_prose(found[0]):
            passage = _lowered(passage, *found.span(), capitals=True)
    for start in (0, *(end.end() for end in _SENTENCE_END.finditer(passage))):
        headline = _HEADLINE.match(passage, start)
        # After a full stop, a short run of capitalised words is mostly the rest of a name.
        if headline and len(_WORD.findall(headline[0])) >= _LEAST_WORDS + bool(start):
            passage = _lowered(passage, *headline.span(), capitals=False)
    return passage


def _is_prose(capitals: str) -> bool:
    """As against a list of abbreviations."""
    words = re.findall("[a-z]{2,}", capitals.lower())
    return 2 * sum(map(is_common_word, words)) > max(len(words), _LEAST_WORDS)


def _lowered(passage: str, start: int, end: int, *, capitals: bool) -> str:
    """In a headline, what is all in capitals is an abbreviation, and stays."""

    def recase(found: re.Match[str]) -> str:
        word, at = found[0], start + found.start()
        if word == "I" or not (capitals or word.istitle()):
            return word
        if _SENTENCE_START.search(passage, max(at - 3, 0), at):
            return word.capitalize()
        if is_common_word(word.lower().partition("'")[0]):
            return word.lower()
        return word.capitalize() if len(word) > 4 else word

    return passage[:start] + _WORD.sub(recase, passage[start:end]) + passage[end:]
