import shutil
from pathlib import Path

import pytest

from sensestream.core.encoding import runtime
from sensestream.core.encoding.encoder import shared_encoder


@pytest.fixture
def copy(contextual_dir, tmp_path):
    return Path(shutil.copytree(contextual_dir, tmp_path / "data"))


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the real encoder is given from now on."""
    texts, encode = [], runtime.Runtime.encode

    def spy(self, windows):
        for index, records in encode(self, windows):
            texts.append(windows[index].text)
            yield index, records

    shared_encoder.cache_clear()
    monkeypatch.setattr(runtime.Runtime, "encode", spy)
    return texts
