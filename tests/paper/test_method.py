"""The method on the demo's sample, against the paper's formulas worked out on strings."""

from collections import Counter, defaultdict
from datetime import UTC, datetime
from importlib.resources import files
from math import log, log2
from types import SimpleNamespace

import numpy as np
import pytest

from sensestream.core.learn.intake import take_in
from sensestream.core.learn.settings import LearnSettings
from sensestream.core.messages import ModelNotice
from sensestream.core.model.folder import Basis, Folder, write_folder
from sensestream.core.model.targets import Targets
from sensestream.core.paper.classifier import PaperClassifier
from sensestream.core.paper.induce import induce
from sensestream.core.paper.settings import FEATURE_TYPES, PaperSettings
from sensestream.core.reading.documents import read_documents
from sensestream.core.senses.vocabulary import count_words
from sensestream.core.store.store import Store
from sensestream.core.store.versions import parses_of
from sensestream.core.text import features
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN

MIN_COUNT, ALPHA = 2, 1e-5


class Text:
    """Every content word's features of each family, as strings."""

    def __init__(self, passages):
        self.passages = passages
        self.lemmas = passages.strings("lemma", np.arange(len(passages)))
        self.of = {
            "dep": defaultdict(list),
            "trigram": defaultdict(list),
            "word": defaultdict(list),
        }
        self.filler = {}
        found = features.dependency_features(passages)
        names = features.dependency_names(passages)
        for token, other, name in zip(found.tokens, found.others, names, strict=True):
            self.of["dep"][token].append(name)
            self.of["word"][token].append(self.lemmas[other])
            if passages.classes[other]:
                self.filler[name] = self.lemmas[other]
        content = np.flatnonzero(passages.classes)
        for token, name in zip(content, features.trigram_names(passages), strict=True):
            self.of["trigram"][token].append(name)

    def probabilities(self, family, weights):
        pairs = Counter(
            (self.passages.words[token], name)
            for token, names in self.of["dep" if family == "word" else family].items()
            for name in names
        )
        of_word, of_feature, total = Counter(), Counter(), pairs.total()
        for (word, name), count in pairs.items():
            of_word[word] += count
            of_feature[name] += count
        table = defaultdict(Counter)
        for (word, name), count in pairs.items():
            lmi = count * log2(count * total / of_word[word] / of_feature[name])
            if count >= MIN_COUNT:
                table[word][name] = max(lmi, 0) if weights == "lmi" else count
        result = defaultdict(Counter)
        for word, row in table.items():
            whole = row.total() if weights == "lmi" else of_word[word]
            for name, weight in (+row).items():
                result[word][self.filler.get(name) if family == "word" else name] += weight / whole
        return result

    def context(self, kind, target):
        bounds = self.passages.passage_bounds
        start, end = bounds[bounds <= target][-1], bounds[bounds > target][0]
        around = range(max(start, target - 100), min(end, target + 101))
        if kind == "cluster":
            return [self.lemmas[token] for token in around if self.passages.classes[token]]
        tokens = around if kind.endswith("all") else [target]
        return [name for token in tokens for name in self.of[family_of(kind)].get(token, ())]


def family_of(kind):
    return "word" if kind == "dep-word" else kind.partition("-")[0]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    store = Store.open(tmp_path_factory.mktemp("paper"), create=True)
    sample = files("sensestream") / "sample" / "sample.jsonl"
    take_in(store, read_documents([sample]), LearnSettings(workers=1))
    return store


@pytest.fixture(scope="module")
def text(store):
    with store.snapshot() as snapshot:
        versions = [version for batch in snapshot.batches() for version in batch.versions]
        return Text(Passages(parses_of(versions)))


@pytest.fixture(scope="module", params=["lmi", "count"])
def model(store, text, tmp_path_factory, request):
    settings = PaperSettings(min_count=MIN_COUNT, ego_connectivity=3, weights=request.param)
    with store.snapshot() as snapshot:
        vocabulary = count_words(snapshot)
        wanted = (vocabulary.classes == NOUN) & (vocabulary.counts >= 20)
        induced = induce(snapshot, vocabulary, wanted, settings, seed=0)
    path = tmp_path_factory.mktemp("model") / "1"
    write_folder(
        path, ModelNotice(1, datetime.now(UTC), "paper", 0, 0), Basis("", {}), induced.parts
    )
    rows = vocabulary.index.find(text.passages.words)
    tokens = np.flatnonzero((rows >= 0) & (np.diff(induced.clusters.senses)[rows] > 1))
    tokens = tokens[:: len(tokens) // 40]

    def classify(kinds, how=None, explain=False):
        inventory = SimpleNamespace(folder=Folder(path))
        targets = Targets(tokens, tokens, rows[tokens].astype(np.int64))
        classifier = PaperClassifier(inventory, features=kinds, combine=how)
        return classifier.classify(text.passages, targets, explain=explain)

    return SimpleNamespace(
        **induced._asdict(),
        ids=vocabulary.ids,
        weights=request.param,
        targets=list(zip(tokens, rows[tokens], strict=True)),
        classify=classify,
    )


def senses_of(model, row):
    senses, bounds, words, similarities = model.clusters
    spans = [slice(*bounds[sense : sense + 2]) for sense in range(*senses[row : row + 2])]
    return [dict(zip(words[s].tolist(), similarities[s].tolist(), strict=True)) for s in spans]


def test_a_words_clusters_share_out_its_neighbours_the_largest_first(model):
    for _, row in model.targets:
        senses = senses_of(model, row)
        joined = {word: score for sense in senses for word, score in sense.items()}
        assert joined == dict(zip(*model.thesaurus.entry(row), strict=True))
        assert sum(map(len, senses)) == len(joined)
        assert senses == sorted(senses, key=len, reverse=True)


@pytest.mark.parametrize("kind", FEATURE_TYPES)
def test_the_posterior_is_the_papers_naive_bayes(model, text, kind):
    if kind == "cluster":
        lemmas = zip(text.passages.words, text.lemmas, strict=True)
        table = {word: Counter([lemma]) for word, lemma in dict(lemmas).items()}
    else:
        table = text.probabilities(family_of(kind), model.weights)
    expected, informed = [], []
    for token, row in model.targets:
        logs, seen = [], False
        for sense in senses_of(model, row):
            logs.append(log(len(sense)))
            for name in text.context(kind, token):
                mixed = sum(score * table[model.ids[word]][name] for word, score in sense.items())
                logs[-1] += log((1 - ALPHA) * mixed / sum(sense.values()) + ALPHA)
                seen |= mixed > 0
        odds = np.exp(np.array(logs) - max(logs))
        expected += list(odds / odds.sum())
        informed.append(seen)
    verdicts = model.classify(kind)
    assert any(informed)
    assert verdicts.informed.tolist() == informed
    assert verdicts.probabilities == pytest.approx(expected, abs=1e-4)


def test_a_union_of_types_has_each_feature_once(model):
    both, wider = model.classify("dep-target,dep-all"), model.classify("dep-all")
    assert both.probabilities.tolist() == wider.probabilities.tolist()


def test_sum_is_the_mean_of_the_types_confidences(model):
    each = [model.classify(kind).probabilities for kind in FEATURE_TYPES]
    summed = model.classify(",".join(FEATURE_TYPES), "sum").probabilities
    assert summed == pytest.approx(np.mean(each, axis=0))


def test_clues_are_words_of_the_context(model, text):
    clues = model.classify("dep-target", explain=True).clues
    assert any(clues)
    for (token, _), own in zip(model.targets, clues, strict=True):
        assert set(own) <= set(text.context("dep-word", token))
    holes = [clue for own in model.classify("trigram-target", explain=True).clues for clue in own]
    assert holes
    assert all("_" in clue.split() for clue in holes)
