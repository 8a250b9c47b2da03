"""Do a word's labels and phrases tell its senses apart?

    python -m benchmarks.labels ask DIR TEXT QUIZ
    python -m benchmarks.labels mark QUIZ ANSWERS

`ask` writes QUIZ, with 200 uses from TEXT of words that have several senses, and its key beside it.
A reader who has not seen the key writes ANSWERS: a number and a letter a line.
"""

import argparse
import json
import random
import re
from pathlib import Path
from statistics import fmean
from string import ascii_uppercase

from sensestream import Model
from sensestream.core.reading.documents import Read, read_documents

USES, MARGIN = 200, 160


def ask(dir: Path, text: Path, quiz: Path) -> None:
    model, rng = Model.open(dir), random.Random(0)
    documents = [item.value.text for item in read_documents([text]) if isinstance(item, Read)]
    questions, key = [], []
    for document in rng.sample(documents, len(documents)):
        paragraph = rng.choice(document.splitlines())
        mentions = [m for m in model.tag(paragraph).mentions if len(m.scores) > 1]
        if len(paragraph) < MARGIN or not mentions:
            continue
        mention = rng.choice(mentions)
        senses, (start, end) = model.inventory.senses_of(mention.word), mention.span
        rng.shuffle(senses)  # or the first would be the likeliest
        use = f"{paragraph[:start][-MARGIN:]}[[{paragraph[start:end]}]]{paragraph[end:][:MARGIN]}"
        questions.append(f"{len(key) + 1}. {use}")
        for letter, sense in zip(ascii_uppercase, senses, strict=False):
            questions.append(
                f"   {letter}: {' | '.join(filter(None, [sense.label, ', '.join(sense.phrases)]))}"
            )
        key.append((ascii_uppercase[[s.sense for s in senses].index(mention.sense)], len(senses)))
        if len(key) == USES:
            break
    quiz.write_text("\n".join(questions) + "\n", encoding="utf-8")
    quiz.with_suffix(".key").write_text(json.dumps(key), encoding="utf-8")


def mark(quiz: Path, answers: Path) -> None:
    key = json.loads(quiz.with_suffix(".key").read_bytes())
    given = dict(re.findall(r"(\d+)\W+([A-Z])", answers.read_text(encoding="utf-8")))
    right = fmean(given.get(str(number)) == letter for number, (letter, _) in enumerate(key, 1))
    print(f"{right:.1%} of {len(key)} right; by chance, {fmean(1 / n for _, n in key):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["ask", "mark"])
    parser.add_argument("paths", type=Path, nargs="+")
    arguments = parser.parse_args()
    {"ask": ask, "mark": mark}[arguments.step](*arguments.paths)


if __name__ == "__main__":
    main()
