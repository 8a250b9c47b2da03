import bz2
import gzip
import io
import json
import lzma
import os
import sys
import tarfile
import threading
import tracemalloc
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from sensestream.core.reading import streams
from sensestream.core.reading.documents import Read, read_contexts, read_documents
from sensestream.core.reading.records import Rejected, Skipped, Summary
from sensestream.core.reading.sources import total_bytes
from sensestream.core.reading.streams import open_text

LINES = "".join(f'{{"id": {n}, "text": "Bass number {n}."}}\n' for n in range(200)).encode()
PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstandard.compress}


def zipped(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_are_read_to_the_end_or_reported(read, texts, suffix):
    packed = PACKERS[suffix](LINES)
    assert texts(f"a.JSONL.{suffix}", packed * 2) == texts("a.jsonl", LINES * 2)
    assert "cut short" in read(f"a.jsonl.{suffix}", packed[:-10])[-1].reason


def test_zstd_is_read_as_pzstd_and_big_dumps_write_it(texts):
    parameters = zstandard.ZstdCompressionParameters(window_log=28)
    packer = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    skippable = b"\x50\x2a\x4d\x18\x04\0\0\0size"
    packed = skippable + packer.compress(LINES) + packer.flush()
    assert texts("a.jsonl.zst", packed) == texts("a.jsonl", LINES)


def test_archives_are_read_like_folders(read):
    inner = zipped(
        {"x/a.txt": "One.", "__MACOSX/._a.txt": "\0", "b.png": "?", "c.csv": "text\nTwo"}
    )
    saved = io.BytesIO()
    with tarfile.open(fileobj=saved, mode="w:gz") as archive:
        entry = tarfile.TarInfo("in.zip")
        entry.size = len(inner)
        archive.addfile(entry, io.BytesIO(inner))
    for name, content in ("in.zip", inner), ("a.tar.gz", saved.getvalue()):
        one, picture, two = read(name, content)
        assert one.value.id.endswith("in.zip/x/a.txt")
        assert (type(picture), two.value.text) == (Skipped, "Two")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["“Naïve” résumé – it’s £5", "Die Straße zum Schloß", "Café"])
def test_the_encoding_makes_no_difference(texts, encoding, text):
    assert texts("a.csv", f"text\r\n{text}\r\n".encode(encoding)) == [text]


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1), st.integers(1, 3))
def test_valid_utf_8_is_never_taken_for_anything_else(texts, text, times):
    text = f"The markets did not {text * times} like it."
    assert texts("a.txt", text, read_contexts) == [text]


def test_a_character_that_straddles_the_sample_is_no_fault(texts):
    assert texts("a.txt", "a" + "é é" * 300_000) == ["a" + "é é" * 300_000]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1251", "Привет, это русский текст."), ("cp1250", "Příliš žluťoučký"), ("cp1252", "Café")],
)
def test_another_encoding_must_be_named(read, texts, encoding, text):
    assert "--encoding" in read("a.txt", text.encode(encoding))[0].reason
    assert texts("a.txt", text.encode(encoding), encoding=encoding) == [text]


@pytest.mark.parametrize(
    ("name", "head", "row"), [("a.jsonl", b"", b'{"text": "%s"}\n'), ("a.csv", b"text\n", b"%s\n")]
)
def test_a_bad_byte_costs_only_its_record(read, name, head, row):
    good = row % "The café is open.".encode() * 100
    items = read(name, head + good + row % b"The caf\xe9 is shut." + good)
    assert "0xE9" in items.pop(100).reason
    assert [item.value.text for item in items] == ["The café is open."] * 200


@given(
    st.sampled_from(["txt", "json", "csv", "tsv", "html", "md", "conllu", "zip", "parquet"]),
    st.binary() | st.text('{}[]",;\t\r\n <>#1text').map(str.encode),
    st.sampled_from([b"", b"text,id\n", b"\x1f\x8b", b"PK\x03\x04", b"<doc id=", b"\xff\xfe"]),
)
def test_any_bytes_get_an_answer(read, suffix, content, start):
    assert read(f"a.{suffix}", start + content)


def test_a_folder_is_read_in_order_and_strangers_are_skipped_by_name(tmp_path):
    files = {"b/x.txt": b"Two.", "a": b"One.", "c.png": b"x", "d.txt": bytes(range(256))}
    files |= {"e.txt": b"", ".git/f.txt": b"No.", "data/g.txt": b"No."}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    counts, ignore = [], [tmp_path / "data"]
    items = list(read_documents([tmp_path], on_bytes=counts.append, ignore=ignore))
    assert [item.value.text for item in items[:2]] == ["One.", "Two."]
    assert [(type(item), item.source[-5:]) for item in items[2:]] == [
        (Skipped, name) for name in ("c.png", "d.txt", "e.txt")
    ]
    assert sum(counts) == total_bytes([tmp_path], ignore) == 265
    assert isinstance(next(read_documents([tmp_path / "d.txt"])), Rejected)


def test_a_file_is_one_document_however_its_path_is_typed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "a [1].txt"
    path.write_text("One.")
    spellings = [path, "a [1].txt", f"../{tmp_path.name}", "**/*.txt", f"file://{path}"]
    assert {next(read_documents([typed])).value.id for typed in spellings} == {str(path.resolve())}
    assert len(list(read_documents(spellings))) == 1


@pytest.mark.parametrize("missing", ["nowhere.txt", "nowhere/*.txt", "", "memory://no", "no://x"])
def test_a_missing_source_is_refused_before_any_is_read(missing):
    with pytest.raises(InputError, match=f'"{missing}"'.replace("*", r"\*")):
        read_documents([__file__, missing])


@pytest.mark.parametrize("content", [b"Bass.\n", b'{"text": "Bass."}\n', b"id,text\n1,Bass.\n"])
def test_standard_input_is_answered_before_it_ends(monkeypatch, content):
    source, sink = os.pipe()
    with os.fdopen(source) as stdin, os.fdopen(sink, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(content)
        assert next(read_contexts(["-"])).value.text == "Bass."


def test_piped_texts_do_not_replace_one_another(monkeypatch):
    ids = set()
    for content in b"One.", gzip.compress(b"Two."):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        ids.add(next(read_documents(["-"])).value.id)
    assert len(ids) == 2


def test_urls_are_read_and_their_secrets_are_not_kept(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"x/a.jsonl.gz": gzip.compress(LINES)}))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://me:secret@127.0.0.1:{server.server_port}"
        try:
            items = list(read_documents([f"{site}/a.zip?token=secret"]))
            with pytest.raises(InputError, match="404") as missing:
                read_documents([f"{site}/b.zip?token=secret"])
        finally:
            server.shutdown()
    assert len(items) == 200
    assert "secret" not in items[0].source + str(missing.value)
    assert len(list(read_documents([f"zip://x/*.gz::{tmp_path}/a.zip"]))) == 200


def test_a_text_past_the_limit_is_refused_with_the_fix(read):
    (item,) = read("a.txt", "word\n" * (MAX_TEXT // 5 + 1))
    assert "--unit" in item.reason


def test_an_endless_line_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(streams, "MAX_RECORD", 100)
    bad, good = read("a.txt", "a" * 1000 + "\nBass.", unit="line")
    assert ("too long" in bad.reason, good.line) == (True, 2)


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    text = "He plays bass. " * 1000
    content = json.dumps([text] * 2000) if name == "a.json" else "text\n" + f"{text}\n" * 2000
    (tmp_path / name).write_text(content)
    tracemalloc.start()
    try:
        assert sum(isinstance(item, Read) for item in read_documents([tmp_path / name])) == 2000
        assert tracemalloc.get_traced_memory()[1] < len(content) / 2
    finally:
        tracemalloc.stop()


def test_the_summary_gives_dates_and_counts(read):
    summary = Summary()
    for item in read("a.csv", "text,date\na,2021-05-01\nb,1999\nc,\nd,01/02/2020\n"):
        summary.add(item)
    assert str(summary) == "3 read, dated 1999-01-01 to 2021-05-01, 1 undated, 1 rejected"


def test_open_text_decompresses_decodes_and_explains(tmp_path):
    path = tmp_path / "a.key.gz"
    path.write_bytes(gzip.compress("é\r\nb\r\n".encode("utf-16")))
    with open_text(path) as text:
        assert list(text) == ["é\n", "b\n"]
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"), open_text(path) as text:
        text.read()
