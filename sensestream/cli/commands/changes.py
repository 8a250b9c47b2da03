"""The `changes` command."""

from pathlib import Path
from typing import Any, get_args

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.output import Bars, note, print_json
from sensestream.cli.trends import show_candidate, show_event, show_news
from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import EventKind, NewsKind
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice
from sensestream.core.text.words import SenseId

_TOP, _KINDS = 20, ", ".join(get_args(EventKind))


@command("Look")
def changes(
    home: Home,
    choice: ModelChoice,
    word: str | None = option(None, "Only this word or sense, in full."),
    watch: Path | None = option(
        None, "Only the words in this file, one a line, and their phrases."
    ),
    kind: list[str] | None = option(None, f"Only this kind, and may be repeated: {_KINDS}."),
    began: str | None = option(None, "News that began in these documents' dates: 2020..2023."),
    since: str | None = option(None, "Events raised from this time on: 2025-03-01, or 30d (ago)."),
    top: int | None = option(
        None, f"The strongest so many. By default {_TOP}; as JSON, all.", min=1
    ),
    before: str | None = option(None, "Compare this time range, such as 2020..2024-06, …"),
    after: str | None = option(None, "… with this one, such as 2025."),
    field: str | None = option(None, "Compare two values of this field of meta, and not times."),
    json: Json = False,
) -> None:
    """Show the news: words that took off, and senses that came or went. Or compare two parts."""
    if (before is None) != (after is None) or (field and before is None):
        raise UsageError("To compare, give both --before and --after.")
    corpus = sensestream.Corpus(home, open_model(home, choice))
    if before is not None and after is not None:
        refuse("does not go with --before and --after", "--since", "--began", "--kind", "--watch")
        found = corpus.compare(
            before, after, field=field, word=word, limit=top or _TOP, progress=Bars()
        )
        if json:
            print_json(found)
        for candidate in () if json else found:
            show_candidate(candidate)
        if not found:
            note("No sense's share differs much between these.", "dim")
        return
    refuse("goes with --before and --after", ModelChoice)
    from sensestream.core.reading.word_lists import read_word_list
    from sensestream.core.usage.events import labels_of_heirs, strongest, with_new_ids

    kinds: Any = kind or (() if json or word else get_args(NewsKind))
    watched = read_word_list(watch) if watch else []
    if watch and not watched:
        raise InputError(f"{watch} lists no word.")
    events = corpus.changes(since, word, kind=kinds, watch=watched, began=began)
    shown = events if json and not top else strongest(events, top or _TOP)
    inventory = corpus.model.inventory
    named = [with_new_ids(event, inventory) for event in shown]
    if json:
        print_json(shown)
    elif word:
        for event in named:
            show_event(event, labels_of_heirs([event], inventory))
    elif shown:
        show_news(named)
    if not events and word and not SenseId.parse(word) and not inventory.look_up(word):
        note(f'No news: the model has not seen "{word}".{inventory.did_you_mean(word)}', "dim")
    elif not events:
        note("No news. To see smaller changes, compare with --before and --after.", "dim")
    elif len(shown) < len(events) and not json:
        note(f"The strongest {len(shown):,} of {len(events):,}. --word gives the evidence.", "dim")
