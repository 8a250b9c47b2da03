"""How change over time looks on a terminal."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from sensestream.core.messages import OF_WORDS, Prevalence, SenseEvent, subject_of
from sensestream.core.usage.messages import Candidate, History, Period, took_off
from .output import out, plain, table
from .views import as_in, bar, quoted, show_indented

_LEVELS = "▁▂▃▄▅▆▇█"
_STYLES = {"emerged": "bold green", "faded": "bold red", "rose": "green", "fell": "red"}
_STYLES |= dict.fromkeys(OF_WORDS, "green")
_SENSE_COLUMNS = 34


def show_event(event: SenseEvent, labels: Mapping[str, str] | None = None) -> None:
    """`labels` are those of its heirs."""
    _headline(event.event, _subject(event), event.label, event.nature)
    details = as_in(event.phrases)
    details += [plain(f"into {id}  {(labels or {}).get(id, '')}") for id in event.into or ()]
    details.append(_movement(event))
    when = f"began {began.date()}, " if (began := took_off(event)) else ""
    details.append(Text(f"{when}raised by model {event.model} on {event.time.date()}", "dim"))
    show_indented([*details, *map(quoted, event.examples[:2])])


def show_news(events: Sequence[SenseEvent]) -> None:
    """A line each."""
    rows = table("began", "word", "", "share", "as in")
    for column in rows.columns:
        column.no_wrap, column.overflow = True, "ellipsis"
    rows.expand, rows.columns[-1].ratio = True, 1
    for event in events:
        what = f"new {event.nature}" if event.nature else event.event
        rows.add_row(
            Text(str((took_off(event) or event.time).date()), "dim"),
            plain(_subject(event), "bold cyan"),
            Text(what, _STYLES.get(event.event, "yellow")),
            Text(" → ".join(_percent(side.share) for side in _own_sides(event))),
            plain(", ".join(event.phrases) or event.label),
        )
    out.print(rows)


def _subject(event: SenseEvent) -> str:
    return subject_of(event.event, event.word, event.sense)


def _own_sides(event: SenseEvent) -> list[Prevalence]:
    """After a split or a merge, the share is that of the heirs."""
    return [event.before] if event.into else [event.before, event.after]


def _movement(event: SenseEvent) -> Text:
    if event.into:
        return Text(f"it had {event.before.share:.0%} of sampled uses")
    if event.event not in OF_WORDS:
        return _shift(event.before, event.after)
    sides = (f"{side.documents:,} of {side.of_documents:,}" for side in (event.before, event.after))
    return Text(f"in {' → '.join(sides)} documents")


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 or not share else f"{share:.2%}"


def show_candidate(candidate: Candidate) -> None:
    _headline(candidate.change, candidate.sense, candidate.label)
    chance = f"p = {candidate.p:.1g}" if candidate.p > 1e-99 else "p < 1e-99"
    details = as_in(candidate.phrases)
    details.append(_shift(candidate.before, candidate.after).append(f"  {chance}", "dim"))
    if first := candidate.earliest:
        when = f"first on {first.time.date()}: " if first.time else ""
        details.append(Text.assemble((when, "dim"), quoted(first)))
    show_indented(details)


def _headline(kind: str, sense: str, label: str, nature: str | None = None) -> None:
    word = f"{kind} as a {nature}" if nature else kind, _STYLES.get(kind, "bold yellow")
    out.print(Text.assemble(plain(sense, "bold cyan"), " ", word, "  ", plain(label, "bold")))


def _shift(before: Prevalence, after: Prevalence) -> Text:
    counts = [f"{p.documents:,} of {p.of_documents:,}" for p in (before, after) if p.of_documents]
    documents = f", in {' → '.join(counts)} documents" if counts else ""
    return Text(f"{before.share:.0%} → {after.share:.0%} of sampled uses{documents}")


def show_sparklines(history: History) -> None:
    """Each sense's share in each period, a character a period."""
    periods, width = history.periods, max(len(name.sense) for name in history.senses)
    for index, name in enumerate(history.senses):
        levels = "".join(_level(period.senses[index].share) for period in periods)
        sense = plain(name.sense.ljust(width), "bold cyan")
        out.print(Text.assemble(sense, "  ", (levels, "cyan"), "  ", plain(name.label, "bold")))
    span = f"{periods[0].name} to {periods[-1].name}"
    out.print(Text(f"{'':{width}}  share of uses by {history.period}, {span}", "dim"))


def _level(share: float | None) -> str:
    if share is None:
        return " "
    return _LEVELS[round(share * (len(_LEVELS) - 1))] if share else "·"


def show_history(history: History) -> None:
    show_sparklines(history)
    abreast = max((out.width - len(history.periods[0].name) - 1) // _SENSE_COLUMNS, 1)
    for start in range(0, len(history.senses), abreast):
        out.print()
        _show_counts(history.periods, slice(start, start + abreast))


def _show_counts(periods: Sequence[Period], senses: slice) -> None:
    rows = table("period")
    rows.collapse_padding = True
    for count in periods[0].senses[senses]:
        rows.add_column(plain(count.sense, "cyan"))
        rows.add_column("count", justify="right")
        rows.add_column("per M", justify="right")
    for period in periods:
        cells, about = [Text(period.name)], "≈" * period.estimated
        for count in period.senses[senses]:
            share = count.share
            cells.append(Text() if share is None else bar(share).append(f" {share:4.0%}"))
            rate = f"{count.per_million:,.{int(0 < count.per_million < 100)}f}"
            cells += [Text(f"{about}{count.count:,}"), Text(rate, "dim")]
        rows.add_row(*cells)
    out.print(rows)
