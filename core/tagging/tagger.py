"""Contexts in, annotations out."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, bounds_of, runs
from sensestream.core.messages import MAX_TEXT, Annotation, Context, Mention, Score, Span
from sensestream.core.methods.registry import method_of, refuse_others
from sensestream.core.model.classifier import Classifier
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.text.targets import NO_TARGETS, Targets
from sensestream.core.text.words import CLASSES, SenseId
from .discourse import share_discourse
from .finder import Finder, Request
from .settings import TagSettings

NO_EVIDENCE = "no evidence"
LOW_CONFIDENCE = "low confidence"
UNKNOWN_WORD = "unknown word"
TOO_RARE = "too few uses"
NO_WORD = "no word at the span"
OVERRULED = "its other mentions in this text"
_DISCOURSE_CHARACTERS = MAX_TEXT // 1000


class Tagger:
    """Not thread-safe. The parser loads on first need; hand it on to the next model's tagger."""

    def __init__(
        self,
        inventory: Inventory,
        settings: TagSettings | None = None,
        parser: Parser | None = None,
    ) -> None:
        self.inventory, self.settings = inventory, settings or TagSettings()
        same = parser and parser.pipeline == inventory.provenance.pipeline
        self._parser = parser if same else None
        self.finder = Finder(inventory)
        self._classifier = _classifier(inventory, self.settings)
        self._shares = inventory.priors
        wanted = list(filter(None, map(SenseId.parse, self.settings.only)))
        self._only = {heir for id in wanted for heir in inventory.successors(str(id))}
        self._only_rows = [inventory.row(id.word) for id in wanted]
        self._word = lru_cache(50_000)(
            lambda row: (inventory.name(row), inventory.entry(row).outline())
        )

    @property
    def number(self) -> int:
        """That of its model."""
        return self.inventory.notice.model

    @property
    def parser(self) -> Parser:
        if self._parser is None:
            self._parser = Parser(self.inventory.provenance.locate_pipeline())
        return self._parser

    def tag_many(self, contexts: Sequence[Context], *, threads: int = 1) -> list[Annotation]:
        parses = self.parser.parse([context.text for context in contexts], threads=threads)
        return self.tag_parsed(Passages.unpack(parses), contexts)

    def tag_parsed(self, passages: Passages, contexts: Sequence[Context]) -> list[Annotation]:
        """`passages` holds one document a context."""
        found: list[list[Mention]] = [[] for _ in contexts]
        for context, mention in self._mentions(passages, contexts):
            if not self.settings.only or mention.sense in self._only:
                found[context].append(mention)
        return list(map(self._annotation, contexts, found))

    def _annotation(self, context: Context, mentions: list[Mention]) -> Annotation:
        senses = list(dict.fromkeys(mention.sense for mention in mentions if mention.sense))
        return Annotation(context.id, self.number, context.meta, senses, mentions)

    def _mentions(
        self, passages: Passages, contexts: Sequence[Context]
    ) -> Iterator[tuple[int, Mention]]:
        requests = list(self.finder.requests(passages, contexts))
        answerable = [r for r in requests if self.inventory.has_senses(r.row)]
        asked = Targets(*np.array([r[3:] for r in answerable], np.int64).reshape(-1, 3).T)
        unasked = self._unasked(passages, contexts)
        company = self._company(passages, asked)
        targets = Targets(*map(np.concatenate, zip(unasked, asked, company, strict=True)))
        starts, ends = passages.spans(unasked.first, unasked.last).T.tolist()
        spans = [*zip(starts, ends, strict=True), *(r.span for r in answerable)]
        owners = passages.documents[targets.last[: len(spans)]].tolist()
        yield from zip(owners, self.judge(passages, targets, spans), strict=True)
        for request in requests:
            if not self.inventory.has_senses(request.row):
                yield request.context, _unanswered(request)

    def _unasked(self, passages: Passages, contexts: Sequence[Context]) -> Targets:
        """Every known word of the contexts that name no span and no word."""
        named = [bool(context.span) or context.word is not None for context in contexts]
        classes = np.where(named, -1, [CLASSES[c.pos] if c.pos else 0 for c in contexts])
        if not (classes >= 0).any():
            return NO_TARGETS
        known = self.finder.known_words(passages)
        wanted = classes[passages.documents[known.last]]
        kept = (wanted == 0) | (wanted == self.inventory.ids[known.rows] & CLASS_BITS)
        if self.settings.only:
            kept &= np.isin(known.rows, self._only_rows)
        return known.among(kept)

    def _company(self, passages: Passages, asked: Targets) -> Targets:
        """The other uses of the asked words in the same texts, which are evidence too."""
        if not self.settings.discourse or not len(asked.rows):
            return NO_TARGETS
        known = self.finder.known_words(passages, phrases=False)
        kept = np.isin(_groups(passages, known), _groups(passages, asked))
        kept &= ~np.isin(known.last, asked.last)
        return known.among(kept)

    def weigh(
        self, passages: Passages, targets: Targets
    ) -> tuple[Floats, Ints, Mask, dict[int, list[str]]]:
        """The targets' probabilities and their bounds; which had evidence; and the clues."""
        starts = self.inventory.sense_bounds[targets.rows]
        sizes = self.inventory.sizes[targets.rows]
        bounds = bounds_of(sizes)
        shares = self._shares[runs(starts, sizes)]
        probabilities, informed = shares.astype(np.float64), sizes == 1
        ambiguous = np.flatnonzero(sizes > 1)
        if not len(ambiguous):
            return probabilities, bounds, informed, {}
        explain = self.settings.explain
        verdicts = self._classifier.classify(passages, targets.among(ambiguous), explain=explain)
        informed[ambiguous] = verdicts.informed
        judged = np.repeat(verdicts.informed, sizes[ambiguous])
        probabilities[np.repeat(informed & (sizes > 1), sizes)] = verdicts.probabilities[judged]
        clues = dict(zip(ambiguous.tolist(), verdicts.clues or (), strict=False))
        if self.settings.discourse:
            alone = {at: probabilities[bounds[at] : bounds[at + 1]].argmax() for at in clues}
            groups = _groups(passages, targets)
            informed |= share_discourse(probabilities, bounds, shares, groups, informed)
            for at, best in alone.items():
                if probabilities[bounds[at] : bounds[at + 1]].argmax() != best:
                    clues[at] = [OVERRULED]
        return probabilities, bounds, informed, clues

    def judge(self, passages: Passages, targets: Targets, spans: Sequence[Span]) -> list[Mention]:
        """A mention for each span. Targets past the last span only lend their evidence."""
        weighed, bounds, informed, clues = self.weigh(passages, targets)
        probabilities, at = weighed.round(4).tolist(), bounds.tolist()
        mentions = []
        rows = zip(spans, targets.rows.tolist(), informed.tolist(), strict=False)
        for index, (span, row, has_evidence) in enumerate(rows):
            word, senses = self._word(row)
            own = zip(probabilities[at[index] : at[index + 1]], senses, strict=True)
            ranked = sorted(own, key=itemgetter(0), reverse=True)
            confidence, (sense, label) = ranked[0]
            scores = [Score(id, probability) for probability, (id, _) in ranked]
            mention = Mention(span, word, sense, label, confidence, scores)
            if not has_evidence:
                mention.reason = NO_EVIDENCE
            if confidence < self.settings.min_confidence:
                mention.sense, mention.label, mention.reason = None, None, LOW_CONFIDENCE
            if self.settings.explain:
                mention.clues = clues.get(index, [])
            mentions.append(mention)
        return mentions


def _groups(passages: Passages, targets: Targets) -> Ints:
    """Equal for the targets of one word in one text, or in a few pages of a long one."""
    parts = passages.tokens["start"][targets.last] // _DISCOURSE_CHARACTERS
    texts: Ints = passages.documents[targets.last].astype(np.int64) << 10 | parts
    return texts << 32 | targets.rows


def _unanswered(request: Request) -> Mention:
    reason = NO_WORD if request.first < 0 else UNKNOWN_WORD if request.row < 0 else TOO_RARE
    return Mention(request.span, request.word, None, None, 0.0, [], reason)


def _classifier(inventory: Inventory, settings: TagSettings) -> Classifier:
    """The method's own, but for the words that have lessons."""
    induced = None
    if method := method_of(inventory.notice):
        refuse_others(settings, vars(settings), inventory.notice.method)
        induced = method.load(inventory.induced, settings)
    if induced and not (inventory.taught or inventory.renamed):
        return induced
    from sensestream.core.teaching.classifier import TaughtClassifier  # SciPy is slow to import

    return TaughtClassifier(inventory, induced, settings.device)
