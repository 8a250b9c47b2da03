"""What the server of `processes` does before it forks: it runs each stage once."""

import gc
import importlib
import sys
import tempfile
from pathlib import Path

from sensestream.core.process import tune_process

tune_process()


def _warm_up():
    import sensestream
    from tests.services.processes import compiling, prefer_grounded, share_parsers

    prefer_grounded()
    parser = share_parsers()
    sample = Path(sensestream.__file__).with_name("sample") / "sample.jsonl"
    with tempfile.TemporaryDirectory() as dir, compiling():
        sensestream.learn(sample, dir=dir)
        sensestream.teach({"bass": {"fish": {"collocates": ["lake"]}}}, dir=dir)
        corpus = sensestream.Corpus.open(dir)
        corpus.model.tag("The bass swam past the bank.")
        corpus.history("bank")
    # Not the command line itself, whose consoles read the variables as it is imported.
    for name in ("parse", "count", "rebuild", "disambiguate"):
        importlib.import_module(f"sensestream.workers.{name}")
    sys.modules["sensestream.workers.parse"].Parser = parser
    for name in ("sensestream.web.app", "uvicorn", "rich.progress", "typer"):
        importlib.import_module(name)


_warm_up()
gc.collect()
gc.freeze()
