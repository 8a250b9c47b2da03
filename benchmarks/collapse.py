"""How well our collapsing agrees with the enhanced relations of a Universal Dependencies file.

    python -m benchmarks.collapse en_ewt-ud-dev.conllu

Only the arcs that carry a preposition or a conjunction are compared, and of the enhanced graph
only each word's arc from its basic head: we do not spread relations over conjuncts.
"""

import argparse
from pathlib import Path

import numpy as np
from spacy.tokens import Doc

from sensestream.core.text.collapse import collapse, relation_name
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.parser import Parser
from sensestream.core.text.passages import Passages
from sensestream.core.text.tokens import doc_tokens, mark_starts, token_row


def sentences_of(path):
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines() if line.split("\t")[0].isdigit()]
        if rows:
            yield rows


def enhanced(sentences):
    """(head, dependent, relation), with tokens numbered through the file."""
    start = 0
    for rows in sentences:
        for index, row in enumerate(rows):
            for head, relation, *rest in (arc.split(":") for arc in row[8].split("|")):
                marker = rest[-1] if rest else ""
                if head != row[6] or marker in ("", "poss", "unmarked", "desc", "tmod", "npmod"):
                    continue
                if relation in ("nmod", "obl", "conj"):
                    marker = "by" if marker == "agent" else marker
                    name = f"{'conj' if relation == 'conj' else 'prep'}_{marker}"
                    yield start + int(head) - 1, start + index, name
        start += len(rows)


def collapsed(tokens, lexicon, sizes):
    mark_starts(tokens, np.cumsum(sizes) - sizes)
    passages = Passages.unpack(lexicon.pack(tokens, np.array([0, len(tokens)])))
    edges = collapse(passages)
    return {
        (int(edges.heads[edge]), int(edges.dependents[edge]), relation_name(passages, edges, edge))
        for edge in np.flatnonzero(edges.markers >= 0)
    }


def report(title, ours, theirs):
    for name, part in (("whole arc", slice(3)), ("dependent and relation", slice(1, 3))):
        a, b = {arc[part] for arc in ours}, {arc[part] for arc in theirs}
        shared = len(a & b)
        precision, recall = shared / len(a), shared / len(b)
        print(f"{title}, {name}: precision {precision:.1%}, recall {recall:.1%} of {len(b):,}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conllu", type=Path)
    sentences = list(sentences_of(parser.parse_args().conllu))
    theirs, lexicon, sizes = (
        set(enhanced(sentences)),
        Lexicon(),
        np.array(list(map(len, sentences))),
    )
    rows = [
        token_row(
            lexicon, *row[1:5], (row[7], 0, 0, int(row[6]) - int(row[0]) if int(row[6]) else 0)
        )
        for sentence in sentences
        for row in sentence
    ]
    report("The treebank's own trees", collapsed(np.array(rows, TOKEN), lexicon, sizes), theirs)
    nlp = Parser().nlp
    docs = nlp.pipe(Doc(nlp.vocab, [row[1] for row in sentence]) for sentence in sentences)
    report("spaCy's parses", collapsed(doc_tokens(docs, lexicon), lexicon, sizes), theirs)


if __name__ == "__main__":
    main()
