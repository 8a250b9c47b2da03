"""`evaluate`: a model, or another system's answers, against labelled data."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import astuple

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.output import Bars, complain, note, out, plain, print_json, table
from sensestream.core.errors import UsageError
from sensestream.core.evaluate.settings import EvaluationSettings
from sensestream.core.messages import Annotation, Context
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.teaching.settings import TeachSettings

if TYPE_CHECKING:
    from sensestream.core.evaluate.evaluation import Evaluation
    from sensestream.core.evaluate.scoring import Scores, System
    from sensestream.core.model.inventory import Inventory


@command("Maintain")
def evaluate(
    file: Annotated[
        Path, typer.Argument(help="Labelled contexts, a SENSEVAL file, a key or rated word pairs.")
    ],
    settings: EvaluationSettings,
    tagging: TagSettings,
    teaching: TeachSettings,
    reading: ReadSettings,
    home: Home,
    per_word: bool = option(False, "Score each word too.", "--per-word"),
    write_key: Path | None = option(None, "Save the answers as a SENSEVAL key."),
    json: Json = False,
) -> None:
    """Score senses against labelled data, or the thesaurus against rated word pairs."""
    from sensestream.core.evaluate.evaluation import Evaluation
    from sensestream.core.reading.labelled.files import kind_of, no_senses
    from sensestream.core.reading.labelled.keys import key_lines

    def tag_many(contexts: list[Context]) -> Iterator[Annotation]:
        with Bars().stage("Tagging", len(contexts), "contexts") as advance:
            for annotation in sensestream.Model.open(home, tagging).tag_stream(contexts):
                advance(1)
                yield annotation

    def cross_validated(_: list[Context]) -> list[Annotation]:
        from sensestream.core.evaluate.cross_validation import cross_validate
        from sensestream.core.pipeline.teach import FirstModel, open_teacher

        with open_teacher(
            home, number=tagging.model, first=FirstModel(), progress=Bars()
        ) as teacher:
            uses, folds = evaluation.instances, settings.folds or 0
            return cross_validate(teacher, uses, folds, teaching, tagging=tagging, progress=Bars())

    refuse("does not change a score", "--enrich", "--explain")
    if settings.folds is None:
        refuse("goes with --folds", TeachSettings)
    if kind_of(file, reading) == "similarity":
        refuse("does not go with rated word pairs", EvaluationSettings, "--per-word", "--write-key")
        _similarity(file, reading, open_model(home, tagging).inventory, json=json)
        return
    evaluation = Evaluation(file, settings, reading)
    for rejected in evaluation.labelled.rejected:
        complain(str(rejected))
    if write_key and write_key.is_file() and any(map(write_key.samefile, evaluation.files)):
        raise UsageError(f"--write-key would overwrite {write_key}, which this evaluation reads.")
    if not (evaluation.has_gold or (write_key and settings.folds is None)):
        raise no_senses(file)
    system = evaluation.answers(tag_many if settings.folds is None else cross_validated)
    if write_key:
        lines = key_lines(evaluation.instances, system.answers)
        write_key.write_text("".join(lines), encoding="utf-8")
    if evaluation.has_gold:
        (own, *words), *baselines = evaluation.scores(system)
        rows = [*(words if per_word else []), own, *(baseline[0] for baseline in baselines)]
        if json:
            print_json(rows)
        else:
            _show(rows, f"{own.uses:,} uses of {len(words):,} word{'s' * (len(words) > 1)}")
        _remark(evaluation, system)
    raise typer.Exit(bool(evaluation.labelled.rejected))


def _show(rows: "Sequence[Scores]", title: str) -> None:
    def print_table(heading: str, columns: list[str], values: list[list[float | None]]) -> None:
        shown = table(heading, *columns, right=columns)
        shown.columns[0].overflow = "ellipsis"
        for row, numbers in zip(rows, values, strict=True):
            if any(number is not None for number in numbers):
                cells = ("–" if number is None else f"{number:.4f}" for number in numbers)
                style = "" if row.system == rows[0].system else "dim"
                shown.add_row(plain(row.word or row.system), *cells, style=style)
        out.print()
        out.print(shown)

    out.print(title, style="bold")
    print_table(
        "as clusters",
        ["ARI", "fuzzy NMI", "B-cubed P", "B-cubed R", "B-cubed F"],
        [[row.ari, row.fuzzy_nmi, *astuple(row.fuzzy_bcubed)] for row in rows],
    )
    grains = [grain for grain in ("fine", "mixed", "coarse") if getattr(rows[0], grain)]
    for grain in grains or ["mapped"]:
        print_table(
            "mapped to gold" if grain == "mapped" else f"exact, {grain}",
            ["precision", "recall", "F", "by word", "coverage"],
            [
                [*astuple(rates), row.coverage] if (rates := getattr(row, grain)) else []
                for row in rows
            ],
        )


def _remark(evaluation: "Evaluation", system: "System") -> None:
    if evaluation.train:
        note(f"The most frequent senses are those of {evaluation.train}.", "dim")
    if unlabelled := evaluation.labelled.unlabelled:
        note(f"{unlabelled:,} uses are not in the key, and were left out.", "yellow")
    if system.surplus:
        note(
            f"{len(system.surplus):,} answers are for uses with no gold sense. As in SemEval's "
            "scorers, they count in the fuzzy measures.",
            "dim",
        )


def _similarity(file: Path, reading: ReadSettings, inventory: "Inventory", *, json: bool) -> None:
    from sensestream.core.evaluate.similarity import nouns_of, score_similarity
    from sensestream.core.reading.labelled.pairs import read_pairs

    report = score_similarity(read_pairs(file, reading.encoding), nouns_of(inventory))
    if json:
        print_json([report])
        return
    columns = ["noun pairs", "both known", "neighbours", "Spearman's ρ"]
    shown = table(*columns, right=columns)
    counts = (f"{count:,}" for count in (report.pairs, report.known, report.linked))
    shown.add_row(*counts, "–" if report.spearman is None else f"{report.spearman:.4f}")
    out.print(shown)
