"""The method on the demo's sample, against the paper's formulas worked out on strings."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from importlib.resources import files
from math import log, log2
from types import SimpleNamespace

import numpy as np
import pytest

from sensestream.core.arrays import find
from sensestream.core.methods.paper.classifier import NaiveBayes
from sensestream.core.methods.paper.clusters import Clusters
from sensestream.core.methods.paper.settings import FEATURE_TYPES
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.pipeline.learn import add_documents
from sensestream.core.pipeline.rebuild import rebuild
from sensestream.core.pipeline.settings import LearnSettings, RebuildSettings
from sensestream.core.reading.documents import read_documents
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.core.store.versions import parses_of
from sensestream.core.text import features
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets

MIN_COUNT, ALPHA = 2, 1e-5
SETTINGS = RebuildSettings(method="paper", min_count=MIN_COUNT, ego_connectivity=3)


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
def store_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    sample = files("sensestream") / "sample" / "sample.jsonl"
    store = Store.open(folder, create=True)
    add_documents(store, read_documents([sample]), LearnSettings(workers=1))
    yield folder


@pytest.fixture(scope="module")
def text(store_dir):
    with Store.open(store_dir).snapshot() as snapshot:
        versions = [version for batch in snapshot.batches() for version in batch.versions]
        return Text(Passages.unpack(parses_of(versions)))


@pytest.fixture(scope="module", params=["lmi", "count"])
def model(store_dir, text, tmp_path_factory, request):
    home = Home(store_dir, models=str(tmp_path_factory.mktemp("models")))
    rebuild(home, replace(SETTINGS, weights=request.param))
    inventory = Inventory(ModelRepository(home).choose())
    rows = find(inventory.stored.ids, text.passages.words)
    tokens = np.flatnonzero((rows >= 0) & (inventory.sizes[rows] > 1))
    tokens = tokens[:: len(tokens) // 40]

    def classify(kinds, how=None, explain=False):
        targets = Targets(tokens, tokens, rows[tokens].astype(np.int64))
        classifier = NaiveBayes(inventory.arrays, features=kinds, combine=how)
        return classifier.classify(text.passages, targets, explain=explain)

    return SimpleNamespace(
        home=home,
        inventory=inventory,
        clusters=Clusters.load(inventory.arrays),
        ids=inventory.stored.ids,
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
        neighbours = model.inventory.neighbours(row)
        assert joined == {model.inventory.row(near.word): near.score for near in neighbours}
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


def test_senses_show_their_clusters_and_quote_their_word(model):
    quoted = []
    for _, row in model.targets:
        senses, clusters = model.inventory.senses(model.inventory.name(row)), senses_of(model, row)
        for sense, cluster in zip(senses, clusters, strict=True):
            assert sense.share == pytest.approx(len(cluster) / sum(map(len, clusters)), abs=1e-4)
            assert sense.label.startswith(model.inventory.name(max(cluster, key=cluster.get)))
            assert len({example.text for example in sense.examples}) == len(sense.examples)
            quoted += [(sense.word, e.text[slice(*e.span)].lower()) for e in sense.examples]
    assert quoted
    assert all(word[0] == written[0] for word, written in quoted)


def test_a_second_rebuild_keeps_the_senses_and_their_ids(model):
    rebuild(model.home, replace(SETTINGS, weights=model.weights))
    later = Inventory(ModelRepository(model.home).choose())
    assert later.notice.model > model.inventory.notice.model
    assert list(later.stored.senses) == list(model.inventory.stored.senses)


@pytest.mark.parametrize("changed", [{"thesaurus_features": "trigram"}, {"min_count": 10_000}])
def test_other_settings_give_another_thesaurus(store_dir, tmp_path, changed):
    home, sizes = Home(store_dir, models=str(tmp_path)), []
    for settings in SETTINGS, replace(SETTINGS, **changed):
        rebuild(home, settings)
        sizes.append(len(ModelRepository(home).choose()["thesaurus.neighbours"]))
    assert sizes[0] != sizes[1]


@pytest.mark.parametrize("model", ["lmi"], indirect=True)
def test_evaluate_scores_a_paper_model_and_its_thesaurus(model, run, tmp_path):
    def evaluate(text, *flags):
        (tmp_path / "file").write_text(text)
        output = run("evaluate", "file", "--json", "--models", model.home.models, *flags).stdout
        return json.loads(output.splitlines()[0])

    word = model.inventory.name(model.targets[0][1])
    records = [{"text": f"We saw the {w}.", "word": w, "gold": "a"} for w in (word, "quokka")]
    flags = "--features", "cluster,dep-all", "--combine", "ranks"
    scores = evaluate("\n".join(map(json.dumps, records)), *flags)
    assert (scores["system"], scores["coverage"]) == ("model", 0.5)
    near = model.inventory.similar(word, 200)
    rated = f"{word},{near[0].word},9\n{word},{word},10\n{word},quokka,1\n"
    assert evaluate(rated) == {"pairs": 3, "known": 2, "linked": 2, "spearman": pytest.approx(1)}
