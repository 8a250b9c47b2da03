"""Commands that fill the store and make models."""

from typing import TYPE_CHECKING, Annotated, get_args

import typer

import sensestream
from sensestream.cli.app import Json, command, open_model, option, refuse
from sensestream.cli.output import Bars, note, out, print_json
from sensestream.cli.trends import show_news
from sensestream.core.messages import ModelNotice, NewsKind
from sensestream.core.pipeline.settings import LearnSettings, PoolSettings, RebuildSettings
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import ModelChoice

if TYPE_CHECKING:
    from sensestream.core.pipeline.learn import Learnt

_FEW_WORDS, _NEWS = 30, 5


@command("Learn")
def learn(
    paths: Annotated[list[str], typer.Argument(help="Files, folders, globs, URLs, or - .")],
    home: Home,
    settings: LearnSettings,
    reading: ReadSettings,
    rebuilding: RebuildSettings,
    rebuild: bool = option(True, "Publish a model afterwards."),
    json: Json = False,
) -> None:
    """Parse and count files on all cores, then make a model."""
    from sensestream.core.pipeline.remembering import remember, remembered_settings
    from sensestream.core.store.store import Store

    if not rebuild:
        refuse("does not go with --no-rebuild", "--keep", "--keep-models", "--full")
        rebuilding = remembered_settings(home, rebuilding)
    learnt = sensestream.learn(
        paths,
        dir=home,
        rebuild=rebuild and rebuilding,
        reading=reading,
        settings=settings,
        progress=Bars(),
    )
    if not rebuild:
        remember(Store.open(home.dir), rebuilding)
    if json:
        print_json([learnt])
    else:
        show_learnt(learnt, home)
    if not learnt.read and not learnt.rejected:
        note("There was no text to learn from.", "red")
    if learnt.rejected or not learnt.read:
        raise typer.Exit(1)


@command("Learn")
def rebuild(home: Home, settings: RebuildSettings, json: Json = False) -> None:
    """Make a new model from the store."""
    notice = sensestream.rebuild(home, settings, progress=Bars())
    if json:
        print_json([notice])
    else:
        _show_model(notice, home)


@command("Maintain")
def reparse(home: Home, pool: PoolSettings, json: Json = False) -> None:
    """Parse the stored text again after an upgrade, then make a model."""
    from sensestream.core.pipeline import rebuild, reparse
    from sensestream.core.store.store import Store

    changed = reparse.reparse(Store.open(home.dir), pool.workers, Bars())
    note(f"Documents that now have another parse: {changed:,}.")
    notice = rebuild.rebuild(home, RebuildSettings(), Bars(), only_if_changed=True)
    if json:
        print_json([notice] if notice else [])
    elif notice:
        _show_model(notice, home)


def show_learnt(learnt: "Learnt", home: Home, *, news: bool = True) -> None:
    counts = {"new": learnt.added, "replaced": learnt.replaced, "unchanged": learnt.unchanged}
    counts["erased and left out"] = learnt.erased
    fates = ", ".join(f"{count:,} {fate}" for fate, count in counts.items() if count)
    out.print(f"Documents: {learnt}.", soft_wrap=True)
    if fates:
        out.print(f"Store: {fates}; {learnt.tokens:,} tokens parsed.", soft_wrap=True)
    if learnt.model:
        _show_model(learnt.model, home, news=news)


def _show_model(notice: ModelNotice, home: Home, *, news: bool = True) -> None:
    from sensestream.core.usage.events import with_new_ids

    out.print(f"Model {notice.model}: {notice.senses:,} senses of {notice.words:,} words.")
    model = open_model(home, ModelChoice(notice.model))
    if notice.method == "contextual":
        from sensestream.core.model.encoded import contextual_words

        done = len(contextual_words(model.inventory))
        if rest := int((model.inventory.induced.sizes > 0).sum()) - done:
            note(f"Contextual words: {done:,}. The other {rest:,} are grounded until their turn.")
    corpus = sensestream.Corpus(home, model)
    if news and (events := corpus.changes(notice.time, kind=get_args(NewsKind), top=_NEWS)):
        out.print('The strongest news; "sensestream changes" has more:')
        show_news([with_new_ids(event, model.inventory) for event in events])
    if notice.words < _FEW_WORDS:
        from sensestream.core.usage.notes import too_little_text

        note(too_little_text(model.inventory), "yellow")
