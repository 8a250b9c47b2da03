import pytest

from sensestream.core.reading.documents import read_documents
from sensestream.core.reading.settings import ReadSettings


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save content under a name, and give all that the reader makes of it."""
    folder = tmp_path_factory.mktemp("saved")

    def read(name, content, reader=read_documents, **settings):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(reader([path], ReadSettings(**settings)))

    return read


@pytest.fixture(scope="session")
def texts(read):
    """The same, for content with no fault: only the texts."""
    return lambda *args, **settings: [item.value.text for item in read(*args, **settings)]
