"""What a use shows of its sense: collocations, dependencies, nearby words and use vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import (
    Array,
    Floats,
    Ids,
    Ints,
    Mask,
    bounds_of,
    first_places,
    kernel,
    runs,
)
from sensestream.core.methods.grounded.contexts import (
    CONTEXT,
    REACH,
    Stream,
    content_stream,
    contexts_of,
)
from sensestream.core.methods.grounded.space import Space
from sensestream.core.methods.grounded.vectors import embed
from sensestream.core.text.collapse import Edges, collapse, relation_names
from sensestream.core.text.features import Dependencies, dependency_features, general_forms
from sensestream.core.text.hashing import hash_strings, mix
from sensestream.core.text.packing import CAPITALISED, RECASED, SENTENCE_START, UPPER_CASE, WORDLIKE
from sensestream.core.text.passages import CLASS_BITS, Passages, lemma_ids
from .spaces import Spaces

RULE_REACH = 10
"""Content words each side that a rule can test. The regression sees further, more faintly."""

_REACH = 3
_COLLOCATIONS: list[tuple[str, str, tuple[int, ...]]] = [
    ("@ = {}", "form", (0,)),
    ("{} @", "form", (-1,)),
    ("@ {}", "form", (1,)),
    ("{} _ @", "form", (-2,)),
    ("@ _ {}", "form", (2,)),
    ("{} {} @", "form", (-2, -1)),
    ("{} @ {}", "form", (-1, 1)),
    ("@ {} {}", "form", (1, 2)),
    ("{} {} {} @", "form", (-3, -2, -1)),
    ("@ {} {} {}", "form", (1, 2, 3)),
    ("{}* @", "lemma", (-1,)),
    ("@ {}*", "lemma", (1,)),
    ("@ = <{}>", "tag", (0,)),
    ("<{}> @", "tag", (-1,)),
    ("@ <{}>", "tag", (1,)),
    ("<{}> _ @", "tag", (-2,)),
    ("@ _ <{}>", "tag", (2,)),
    ("<{}> <{}> @", "tag", (-2, -1)),
    ("<{}> @ <{}>", "tag", (-1, 1)),
    ("@ <{}> <{}>", "tag", (1, 2)),
]
_PATTERNS = [pattern for pattern, _, _ in _COLLOCATIONS]
_PATTERNS += ["@ is {}", "{}(@,{})", "{}({},@)", "{}(@,_)", "{}(_,@)", "near {}"]
CASE, _LINK, _, _RELATION, _, NEARBY = range(len(_COLLOCATIONS), len(_PATTERNS))
FAMILIES = [column if offsets != (0,) else "own" for _, column, offsets in _COLLOCATIONS]
FAMILIES += ["case", "link", "link", "relation", "relation", "nearby"]
"""Of each kind of feature."""

_CASES = ["in lower case", "capitalised", "in capitals"]
_WORDS = [*_CASES, "<s>", "<number>", "NNP", "NN", "NNPS", "NNS"]
_IDS = dict(zip(_WORDS, hash_strings(_WORDS), strict=True))
_OBJECTS = hash_strings(["dobj", "obj", "oa", "nsubjpass", "nsubj:pass"])

FEATURE = np.dtype(
    [("use", "<i4"), ("kind", "u1"), ("distance", "u1"), ("id", "<u8"), ("parts", "<u8", 3)]
)
"""`parts` are the ids of the strings that fill the kind's pattern."""


@dataclass
class Evidence:
    """Of some uses."""

    features: Array
    """FEATUREs, each once a use."""
    vectors: Floats
    """(uses, views, width). There is no view without a space."""
    encoded: Floats
    """(uses, width), which is 0 without an encoder."""
    spellings: dict[int, str]

    def __len__(self) -> int:
        return len(self.vectors)

    def near(self, reach: int = RULE_REACH) -> Array:
        """The features that are a content word so close. Their first part is its lemma."""
        features = self.features
        return features[(features["kind"] == NEARBY) & (features["distance"] <= reach)]  # type: ignore[no-any-return]

    def names(self, places: Ints) -> list[str]:
        """How these entries of `features` read: `@ pie`, `dobj(eat,@)`, `near orchard`."""
        chosen = self.features[places]
        return [
            _PATTERNS[kind].format(*(self.spellings.get(part) for part in parts))
            for kind, parts in zip(chosen["kind"].tolist(), chosen["parts"].tolist(), strict=True)
        ]

    def only(self, kept: Mask) -> "Evidence":
        features = self.features[kept[self.features["use"]]]
        features["use"] = (np.cumsum(kept) - 1)[features["use"]]
        return Evidence(features, self.vectors[kept], self.encoded[kept], self.spellings)

    @classmethod
    def join(cls, parts: Sequence["Evidence"]) -> "Evidence":
        features = np.concatenate([part.features for part in parts])
        starts = bounds_of([len(part) for part in parts])[:-1]
        features["use"] += np.repeat(starts, [len(part.features) for part in parts])
        spellings = {id: name for part in parts for id, name in part.spellings.items()}
        vectors = np.concatenate([part.vectors for part in parts])
        return cls(features, vectors, np.concatenate([part.encoded for part in parts]), spellings)


def evidence_at(
    passages: Passages, first: Ints, last: Ints, own: Ids, spaces: Spaces, *, spelt: bool
) -> Evidence:
    """The evidence of the runs from `first` to `last`, whose words have the ids `own`.

    Only `spelt` evidence can name its features. O(tokens + uses * context * width).
    """
    wanted = np.zeros(len(passages), np.bool_)
    wanted[last] = True
    edges, stream, own = collapse(passages), content_stream(passages), own & ~CLASS_BITS
    dependencies = dependency_features(passages, edges, wanted=wanted)
    contexts = contexts_of(passages, stream, dependencies, first, last)
    window, (linked, links) = _window(passages, first, last), _links(dependencies, first, last)
    nearby, places = _nearby(stream, contexts, own)
    local = *_collocations(passages, window), _capitalisation(passages, first)
    syntax = _dependencies(passages, edges, dependencies, linked, links)
    features = np.concatenate([*local, *syntax, nearby])
    features["id"] = _feature_ids(features)
    keys = features["id"] + features["use"].astype(np.uint64)
    features = features[first_places(keys)]
    vectors: Floats = np.zeros((len(first), 0, 0), np.float32)
    if space := spaces.grounded:
        partners = _partners(passages, edges, dependencies, linked, links, n=len(first))
        vectors = _vectors(space, stream, contexts, own, partners)
    spellings = {}
    if spelt:
        tokens = np.concatenate([window[window >= 0], dependencies.others[links]])
        spellings = _spellings(passages, tokens, stream.tokens[places])
        spellings |= relation_names(passages, edges, dependencies.edges[links])
    return Evidence(features, vectors, spaces.encode(passages, last), spellings)


def pseudo_use(lemmas: Sequence[str], own: Ids, spaces: Spaces) -> Evidence:
    """One use that shows nothing but these words beside it."""
    ids = lemma_ids(lemmas)
    features = _features(np.zeros(len(ids), np.int64), NEARBY, ids)
    features["distance"], features["id"] = 1, _feature_ids(features)
    vectors: Floats = np.zeros((1, 0, 0), np.float32)
    if space := spaces.grounded:
        context, stream = np.zeros(1, CONTEXT), Stream(np.arange(len(ids)), ids)
        context["left"] = context["before"] = min(len(ids) // 2, REACH)
        context["after"] = min(len(ids) - context["left"][0], REACH)
        vectors = _vectors(space, stream, context, own & ~CLASS_BITS, np.full((2, 1), -1))
    encoded = np.zeros((1, spaces.encoded_width), np.float32)
    return Evidence(features, vectors, encoded, dict(zip(ids.tolist(), lemmas, strict=True)))


def _features(uses: Ints, kinds: Ints | int, *parts: Ids) -> Array:
    features = np.zeros(len(uses), FEATURE)
    features["use"], features["kind"] = uses, kinds
    for column, part in enumerate(parts):
        features["parts"][:, column] = part
    return features


def _window(passages: Passages, first: Ints, last: Ints) -> Ints:
    """The tokens around each run, with its own last one in the middle; -1 past the sentence."""
    offsets = np.arange(-_REACH, _REACH + 1)
    tokens = np.where(offsets < 0, first[:, None], last[:, None]) + offsets
    opening, closing = passages.sentence_edges(first, last)
    return np.where((tokens >= opening[:, None]) & (tokens <= closing[:, None]), tokens, -1)


def _collocations(passages: Passages, window: Ints) -> Iterator[Array]:
    tokens = passages.tokens[window]
    columns = {name: passages.string_ids[tokens[name]] for name in ("lemma", "tag")}
    columns["form"] = general_forms(passages)[window]
    for proper, common in (("NNP", "NN"), ("NNPS", "NNS")):  # these only repeat the case
        columns["tag"][columns["tag"] == _IDS[proper]] = _IDS[common]
    for column in columns.values():
        column[window < 0] = _IDS["<s>"]
    uses = np.arange(len(window))
    for kind, (_, name, offsets) in enumerate(_COLLOCATIONS):
        yield _features(uses, kind, *(columns[name][:, _REACH + offset] for offset in offsets))


def _capitalisation(passages: Passages, first: Ints) -> Array:
    """Case says nothing in a text that is all in one case, nor does a sentence's first capital."""
    flags, documents = passages.flags[first], passages.documents[first]
    words, capitals = passages.flagged(WORDLIKE), passages.flagged(CAPITALISED)
    cases = np.where(flags & UPPER_CASE, 2, (flags & CAPITALISED) > 0)
    counts = np.bincount(
        2 * passages.documents[words] + capitals[words], minlength=2 * len(passages.document_bounds)
    )
    mixed = counts.reshape(-1, 2)[documents].all(axis=1) & (flags & RECASED == 0)
    uses = np.flatnonzero(mixed & ((cases != 1) | (flags & SENTENCE_START == 0)))
    return _features(uses, CASE, np.array([_IDS[case] for case in _CASES])[cases[uses]])


def _links(dependencies: Dependencies, first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """Pairs of a use and one of its dependencies."""
    order = np.argsort(dependencies.tokens, kind="stable")
    starts, ends = (np.searchsorted(dependencies.tokens[order], last + n) for n in (0, 1))
    uses = np.repeat(np.arange(len(last)), ends - starts)
    links = order[runs(starts, ends - starts)]
    outward = (dependencies.others[links] < first[uses]) | (dependencies.others[links] > last[uses])
    return uses[outward], links[outward]


def _dependencies(
    passages: Passages, edges: Edges, dependencies: Dependencies, uses: Ints, links: Ints
) -> Iterator[Array]:
    own, others = dependencies.edges[links], dependencies.others[links]
    upward, relations = edges.heads[own] == others, edges.relations[own]
    lemmas = passages.string_ids[passages.tokens["lemma"][others]]
    yield _features(uses, _LINK + upward, relations, lemmas)
    yield _features(uses, _RELATION + upward, relations)


def _nearby(stream: Stream, contexts: Array, own: Ids) -> tuple[Array, Ints]:
    """Each use's content words, nearest first, and their places in the stream."""
    sides = np.stack([contexts["before"], contexts["after"]], axis=1)
    uses, steps, right = np.nonzero(np.arange(sides.max(initial=0))[:, None] < sides[:, None, :])
    left = contexts["left"][uses]
    places = np.where(right, left + contexts["width"][uses] + steps, left - 1 - steps)
    kept = stream.lemmas[places] != own[uses]
    features = _features(uses[kept], NEARBY, stream.lemmas[places[kept]])
    features["distance"] = steps[kept] + 1
    return features, places[kept]


def _partners(
    passages: Passages, edges: Edges, dependencies: Dependencies, uses: Ints, links: Ints, *, n: int
) -> Ints:
    """(2, uses): the content word that each use hangs on, and its object or else a dependent."""
    own, others = dependencies.edges[links], dependencies.others[links]
    upward, content = edges.heads[own] == others, passages.classes[others] > 0
    partners = np.full((2, n), -1)
    for row, chosen in (
        (0, upward),
        (1, ~upward),
        (1, np.isin(edges.relations[own], _OBJECTS) & ~upward),
    ):
        partners[row, uses[chosen & content]] = others[chosen & content]
    return partners


def _vectors(space: Space, stream: Stream, contexts: Array, own: Ids, partners: Ints) -> Floats:
    """The whole use; its syntax; its nearest words; and each partner."""

    def words(before: Ints | int, after: Ints | int) -> Array:
        view = contexts.copy()
        view["slots"], view["before"], view["after"] = 0, before, after
        return view

    before, after = contexts["before"], contexts["after"]
    views = [contexts, words(0, 0)]
    views[-1]["slots"] = contexts["slots"]
    views += [words(np.minimum(before, 3), np.minimum(after, 3))]
    for tokens in partners:
        views.append(words(tokens >= 0, 0))
        views[-1]["left"] = np.searchsorted(stream.tokens, tokens) + 1
    lemmas, rows = space.lemma_index.find(stream.lemmas), space.lemma_index.find(own)
    return np.stack([embed(space, lemmas, view, rows).vectors for view in views], axis=1)


def _spellings(passages: Passages, tokens: Ints, nearby: Ints) -> dict[int, str]:
    spellings = {int(id): word for word, id in _IDS.items()}
    columns = [(name, tokens, ~np.uint64(0)) for name in ("form", "lemma", "tag")]
    for name, among, mask in (*columns, ("lemma", nearby, ~CLASS_BITS)):
        ids, at = np.unique(passages.string_ids[passages.tokens[name][among]], return_index=True)
        spellings.update(zip((ids & mask).tolist(), passages.strings(name, among[at]), strict=True))
    return spellings


def _feature_ids(features: Array) -> Ids:
    return _mix_parts(features["kind"].copy(), features["parts"].copy())


@kernel
def _mix_parts(kinds: Array, parts: Array) -> Array:
    ids = np.empty(len(kinds), np.uint64)
    for i in range(len(kinds)):
        ids[i] = mix(mix(mix(np.uint64(kinds[i] + 1), parts[i, 0]), parts[i, 1]), parts[i, 2])
    return ids
