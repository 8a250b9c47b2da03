"""How senses and annotations look on a terminal."""

from collections.abc import Sequence

from rich.padding import Padding
from rich.text import Text

from sensestream.core.messages import Annotation, Example, Mention, Sense
from sensestream.core.usage.messages import Fate
from .output import marked, out, plain, table

_BAR = 10


def bar(share: float, width: int = _BAR) -> Text:
    filled = max(round(share * width), share > 0)
    return Text.assemble(("━" * filled, "cyan"), ("─" * (width - filled), "dim"))


def confidence(value: float | None, *, senses: int) -> str:
    """With one sense there was no choice, and so nothing to be sure of."""
    if value is None or not senses:
        return ""
    return f"{value:4.0%}" if senses > 1 else "only sense"


def show_senses(senses: Sequence[Sense], examples: int = 1) -> None:
    width = max(len(sense.sense) for sense in senses)
    for sense in senses:
        title = [plain(sense.sense.ljust(width), "bold cyan"), "  ", bar(sense.share)]
        title += [f" {sense.share:4.0%}  ", plain(sense.label, "bold")]
        if sense.is_a:
            title.append(plain(f"  ({sense.is_a})", "italic"))
        out.print(Text.assemble(*title))  # type: ignore[arg-type]
        details = [plain(f"near: {', '.join(sense.clues)}", "dim")] if sense.clues else []
        show_indented([*as_in(sense.phrases), *details, *map(quoted, sense.examples[:examples])])


def as_in(phrases: Sequence[str]) -> list[Text]:
    return [plain(f"as in: {', '.join(phrases)}")] if phrases else []


def show_fate(fate: Fate) -> None:
    out.print(Text.assemble(plain(fate.sense, "bold cyan"), "  ", plain(fate.label, "bold")))
    heirs = f"its uses are now {', '.join(fate.into)}" if fate.into else "no sense took its place"
    show_indented([plain(f"retired in model {fate.retired_in}: {heirs}")])


def quoted(example: Example) -> Text:
    return Text.assemble("“", marked(example.text, example.span), "”")


def show_indented(lines: Sequence[Text]) -> None:
    for line in lines:
        out.print(Padding(line, (0, 0, 0, 2), expand=False))


def show_annotation(text: str, annotation: Annotation) -> None:
    line = plain(text)
    for mention in annotation.mentions:
        line.stylize("bold cyan" if mention.sense else "underline", *mention.span)
    out.print(line)
    if not annotation.mentions:
        out.print(Text("  no known word", "dim"))
        return
    rows = table("word", "sense", "confidence", "meaning", right=["confidence"])
    for mention in annotation.mentions:
        rows.add_row(
            plain(text[slice(*mention.span)]),
            plain(mention.sense or "–", "cyan"),
            confidence(mention.confidence, senses=len(mention.scores)),
            _meaning(mention),
        )
    out.print(Padding(rows, (0, 0, 0, 2), expand=False))


def _meaning(mention: Mention) -> Text:
    notes = [f"({mention.reason})"] if mention.reason else []
    notes += [f"← {', '.join(mention.clues)}"] if mention.clues else []
    parts = [plain(mention.label)] if mention.label else []
    return Text("  ").join([*parts, *(plain(note, "dim") for note in notes)])
