"""The steps of a contextual rebuild."""

from dataclasses import replace

import numpy as np

from sensestream.core.encoding.encoder import Encoder
from sensestream.core.methods.grounded.induce import induce_rest
from sensestream.core.methods.grounded.inputs import Inputs, read_inputs
from sensestream.core.model.encoded import EncoderArrays
from sensestream.core.model.induced import Induced, InductionJob
from sensestream.core.store.encodings import Encodings
from sensestream.core.text.words import NOUN
from .settings import ContextualSettings
from .tables import Centres, ContextualArrays
from .turns import Turns
from .vectors import EncodedUses
from .word import SenseFinder

_FOR_STANDARDISING = 5000


def induce_contextual(job: InductionJob, settings: ContextualSettings) -> Induced:
    """Time is that of `grounded`, plus the budget, plus what the watched words cost beyond it."""
    turns = Turns(job, settings)  # 1. a wrong encoder or list stops us now
    if turns.changes_encoder:
        job = replace(job, same_settings=False)
    inputs = read_inputs(job, settings, turns.extras)  # 2. uses, and the grounded space
    encoder = Encoder(turns.checkpoint, turns.checkpoint.shape().width, job.device)
    with Encodings.writing(job.snapshot.folder, str(turns.checkpoint)) as encodings:
        chosen, cost = turns.choose(inputs, encodings)  # 3. whose turn it is
        inputs.kept[list(chosen)] = False
        kept, rows = _kept(inputs, turns), np.concatenate([np.empty(0, np.int64), *chosen.values()])
        encoded = EncodedUses(inputs.sample, rows, encoder, encodings)  # 4. their vectors
        classes = sorted({NOUN, *inputs.vocabulary.classes[inputs.eligible].tolist()})
        encoded.encode(job, classes, total=cost, after=turns.previous_model)
        ids = np.sort(inputs.vocabulary.ids[[*chosen, *kept]])
        if turns.earlier and kept:  # their centres are in that space
            space = turns.earlier.of_words(ids)
        else:
            some = encoded.vectors(rows[:: 1 + len(rows) // _FOR_STANDARDISING])
            space = EncoderArrays.of(turns.checkpoint, some, ids)
        finder = SenseFinder(inputs, job, settings, space=space, earlier_space=turns.earlier)
        with job.progress.stage("Finding contextual senses", len(rows)) as advance:  # 5. senses
            for word, own in chosen.items():
                finder.add(word, own, encoded.vectors(own))
                advance(len(own))
    induced = induce_rest(inputs, job, settings, finder.findings)  # 6. the other words
    finder.relabel(induced)
    centres = ContextualArrays.join(kept | finder.centres, len(inputs.vocabulary), turns.watched)
    induced.parts = {**induced.parts, **centres, **space.parts()}
    return induced


def _kept(inputs: Inputs, turns: Turns) -> dict[int, Centres]:
    """The centres of the contextual words whose senses stay as they were."""
    if not (turns.earlier and inputs.previous):
        return {}
    stored, rows = ContextualArrays(turns.earlier.arrays), inputs.previous.rows
    words = np.flatnonzero(inputs.kept & turns.were_contextual(inputs.vocabulary))
    return {word: stored.centres(int(rows[word])) for word in words.tolist()}
