import json

from tests.services.deployment import ROOT

SAMPLE = ROOT / "sensestream" / "sample" / "sample.jsonl"
DOCUMENTS = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
TEXTS = [document["text"] for document in DOCUMENTS]
BASS = {"text": "The angler caught a bass in the lake.", "span": [20, 24]}
