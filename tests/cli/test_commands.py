import gzip
import json
import signal
import subprocess
import sys
import time

import msgspec
import pytest

from sensestream import Document, Home, LearnSettings, learn
from sensestream.core.pipeline import parse_jobs
from sensestream.core.pipeline.status import status_of
from sensestream.core.store.store import Store
from tests.sample import DOCUMENTS, TEXTS


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def jsonl(path, records):
    path.write_bytes(b"".join(msgspec.json.encode(record) + b"\n" for record in records))
    return path


def test_demo_learns_shows_senses_and_tags(run, demo_dir, tmp_path):
    said = run("demo").stdout
    assert said.count("bass#1") >= 2 and said.count("bass#2") >= 2 and "guitar" in said
    assert lines(run("status", "--json")) == [msgspec.to_builtins(status_of(Home(demo_dir)))]


def test_demo_keeps_out_of_a_users_store(run, tmp_path):
    learn([Document("My own text.")], dir=tmp_path / "sensestream-data", rebuild=False)
    assert "holds your own documents" in run("demo", code=1).stderr


def test_learn_adds_and_the_same_documents_change_nothing(run, demo_dir, tmp_path):
    (tmp_path / "in").mkdir()
    jsonl(tmp_path / "in/a.jsonl", DOCUMENTS[:200])
    (tmp_path / "b.jsonl.gz").write_bytes(
        gzip.compress(jsonl(tmp_path / "b", DOCUMENTS).read_bytes())
    )
    assert "200 new" in run("learn", "in", "--no-rebuild").stdout
    (second,) = lines(run("learn", "b.jsonl.gz", "--json"))
    assert (second["added"], second["unchanged"], second["model"]["model"]) == (267, 200, 1)
    assert "467 unchanged; 0 tokens" in run("learn", "b.jsonl.gz").stdout
    assert status_of(Home(tmp_path / "sensestream-data")) == status_of(Home(demo_dir))


def test_several_processes_count_what_one_does(demo_dir, tmp_path, monkeypatch):
    monkeypatch.setattr(parse_jobs, "_DOCUMENTS", 50)
    older = Document("An older text, later replaced.", DOCUMENTS[-1].id)
    learnt = learn(
        [older, *DOCUMENTS], dir=tmp_path, rebuild=False, settings=LearnSettings(workers=2)
    )
    assert (learnt.added, learnt.replaced) == (467, 1)
    assert status_of(Home(tmp_path)).digest == status_of(Home(demo_dir)).digest


def test_a_killed_learn_goes_on_without_parsing_again(run, tmp_path):
    documents = [Document(" ".join(TEXTS[n % 400 :][:20]), str(n)) for n in range(200)]
    file, dir = jsonl(tmp_path / "big.jsonl", documents), tmp_path / "sensestream-data"
    command = [sys.executable, "-m", "sensestream", "learn", file, "--no-rebuild", "--dir", dir]
    command += ["--workers", "1"]
    with subprocess.Popen(command) as process:
        while not (Store.exists(dir) and Store.open(dir).totals().documents):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    counted = Store.open(dir).totals()
    assert 0 < counted.documents < 200
    (resumed,) = lines(run("learn", file, "--no-rebuild", "--json", "--workers", 1))
    assert resumed["unchanged"] == counted.documents
    clean = learn(
        documents, dir=tmp_path / "clean", rebuild=False, settings=LearnSettings(workers=1)
    )
    assert resumed["tokens"] == clean.tokens - counted.tokens
    assert status_of(Home(dir)) == status_of(Home(tmp_path / "clean"))


def test_bad_records_are_named_and_the_rest_is_learnt(run, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "A cat sat."}\n{"text": \n{"text": "A dog sat."}\n')
    result = run("learn", "a.jsonl", code=1)
    assert "a.jsonl, line 2" in result.stderr and "1 rejected" in result.stdout
    assert "2 new" in result.stdout and "None has enough" in result.stderr


def test_two_files_with_the_same_ids_do_not_replace_one_another(run, tmp_path):
    for name in "ab":
        jsonl(tmp_path / f"{name}.jsonl", [{"id": n, "text": f"Text {name} {n}."} for n in (1, 2)])
    clash = run("learn", "a.jsonl", "b.jsonl", "--no-rebuild", code=1)
    assert "--id-prefix" in clash.stderr and "--replace" in clash.stderr
    assert "2 rejected" in clash.stdout
    assert "2 new" in run("learn", "b.jsonl", "--id-prefix", "b-", "--no-rebuild").stdout
    assert "2 replaced" in run("learn", "b.jsonl", "--replace", "--no-rebuild").stdout


def test_a_text_file_is_replaced_and_forgotten_by_its_path(run, tmp_path):
    for text, fate in (("A cat sat.", "1 new"), ("A dog sat.", "1 replaced")):
        (tmp_path / "note.txt").write_text(text)
        assert fate in run("learn", "note.txt", "--no-rebuild").stdout
    assert 'no document "other"' in run("forget", "./note.txt", "other", code=1).stderr
    assert lines(run("status", "--json"))[0]["digest"] == "0" * 32


def test_senses_similar_and_tag_print_json_lines(run, demo_dir):
    senses = lines(run("senses", "bass", "--json", "--dir", demo_dir))
    assert {"sense", "word", "label", "share", "clues", "related", "examples"} <= set(senses[1])
    assert len(lines(run("similar", "bass", "--top", 3, "--json", "--dir", demo_dir))) == 3
    context = {"id": "q1", "text": "He plays bass.", "span": [9, 13], "meta": {"k": 1}}
    (answer,) = lines(run("tag", "--input", "-", "--dir", demo_dir, input=json.dumps(context)))
    assert (answer["id"], answer["meta"], answer["model"]) == ("q1", {"k": 1}, 1)
    assert "guitar" in answer["mentions"][0]["label"]


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        (["learn", "missing.txt"], 1, "missing.txt"),
        (["senses", "bass"], 1, 'No model in sensestream-data. Run "sensestream learn'),
        (["tag", "A bass."], 1, "No model"),
        (["rebuild"], 1, "No store"),
        (["status"], 1, "No store"),
        (["restore", "."], 1, "not a backup"),
        (["tag"], 2, "TEXT, --input FILE"),
        (["rebuild", "--pos", "adverb"], 2, "noun, verb, adj"),
        (["rebuild", "--keep", "soon"], 2, "30d"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(run, tmp_path, arguments, code, said):
    result = run(*arguments, code=code)
    assert said in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
    assert not list(tmp_path.iterdir())


def test_a_flag_beats_a_variable_which_beats_the_file(run, demo_dir, tmp_path):
    (tmp_path / "sensestream.toml").write_text(f'\ufeffdir = "{demo_dir}"\r\n')
    assert "467" in run("status").stdout
    assert "No store in other" in run("status", code=1, env={"SENSESTREAM_DIR": "other"}).stderr
    run("status", "--dir", demo_dir, env={"SENSESTREAM_DIR": "other"})
    (tmp_path / "sensestream.toml").write_text("dri = 1")
    assert "'dri', which is not a setting" in run("status", code=2).stderr


def test_text_cannot_drive_the_terminal(run, demo_dir):
    said = run("tag", "\x1b[2J[red]He plays bass[/red] :smile:", "--dir", demo_dir).stdout
    assert "\x1b" not in said and "[red]He plays bass[/red] :smile:" in said


def test_looking_a_word_up_loads_nothing_heavy(run, demo_dir):
    loaded = run("senses", "bass", "--dir", demo_dir, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = {line.rpartition("|")[2].strip() for line in loaded.splitlines()}
    assert "numpy" in modules and not modules & {"numba", "scipy", "spacy", "kafka", "fsspec"}


def test_backup_and_restore(run, demo_dir):
    run("backup", "saved", "--dir", demo_dir)
    assert "467 documents" in run("restore", "saved").stdout
    assert lines(run("status", "--json")) == lines(run("status", "--json", "--dir", demo_dir))


def test_rows_that_share_an_id_are_named_and_learning_again_changes_nothing(run, tmp_path):
    rows = [f"5.70306E+17,The {animal} sat." for animal in ("cat", "dog", "cat", "hen")]
    (tmp_path / "a.csv").write_text("\n".join(["id,text", *rows]))

    def stored():
        return [a["text"] for a in lines(run("tag", "--stored", "--enrich"))]

    first = run("learn", "a.csv", code=1)
    assert "2 rejected" in first.stdout and stored() == ["The cat sat."]
    for line in (3, 5):
        assert f'line {line}: The id "5.70306E+17", which a spreadsheet' in first.stderr
    assert "Model" not in run("learn", "a.csv", code=1).stdout
    assert "Model 2" in run("learn", "a.csv", "--replace").stdout
    assert "Model" not in run("learn", "a.csv", "--replace").stdout
    assert stored() == ["The hen sat."]


def test_a_text_that_comes_twice_with_no_id_keeps_its_first_date(tmp_path):
    (tmp_path / "a.csv").write_text("date,text\n2020-01-01,A cat sat.\n2024-01-01,A cat sat.\n")
    first, again = (learn(tmp_path / "a.csv", dir=tmp_path / "data") for _ in range(2))
    assert (first.added, first.unchanged, first.rejected, again.model) == (1, 1, 0, None)
    with Store.open(tmp_path / "data").read() as snapshot:
        assert snapshot.document(1).time.year == 2020


def test_the_earliest_copy_of_a_text_dates_it_wherever_it_comes(tmp_path):
    rows = "".join(f"{year},A cat sat.\n" for year in ("", 2024, 2020, 2022, 2020))
    (tmp_path / "a.csv").write_text(f"date,text\n{rows}")
    assert learn(tmp_path / "a.csv", dir=tmp_path / "data", rebuild=False).rejected == 0
    with Store.open(tmp_path / "data").read() as snapshot:
        number = snapshot.head(Document("A cat sat.").id).number
        assert snapshot.document(number).time.year == 2020


def test_a_words_only_sense_is_not_shown_as_a_certainty_and_shares_are_named(run, demo_dir):
    for arguments in (["tag", "A guitar."], ["uses", "guitar", "--limit", 1]):
        said = run(*arguments, "--dir", demo_dir).stdout
        assert "only sense" in said and "100%" not in said
    assert "at most 3 uses a document" in run("senses", "bass", "--dir", demo_dir).stderr


def test_a_backup_keeps_a_model_of_only_taught_senses(run, tmp_path):
    (tmp_path / "seeds.toml").write_text(
        'bass.fish.examples = ["We caught a bass."]\nbass.music.examples = ["She plays bass."]'
    )
    run("teach", "seeds.toml")
    run("backup", "saved")
    run("restore", "saved", "--dir", "other")
    assert lines(run("senses", "bass", "--json", "--dir", "other")) == lines(
        run("senses", "bass", "--json")
    )


def test_teach_takes_every_span_that_uses_prints(run, tmp_path):
    texts = [
        "See http://www.example.org/news/tv/today for the tv listings.",
        "x " * 70 + "http://example.org/" + "long/" * 40 + "watch?on=tv and tv too",
        "It is on tv (www.tv.example.org), on sky/tv and on #tv.",
    ]
    learn([Document(text) for text in texts], dir=tmp_path / "sensestream-data")
    sheet = run("uses", "tv", "--csv").stdout.replace(',"tv","",', ',"tv","screen",')
    own = "Go to example.org/tv/news now.,18,20,tv,site,,,,,\n"
    (tmp_path / "tv.csv").write_text(sheet + own)
    (taught,) = lines(run("teach", "tv.csv", "--json"))
    assert taught["examples"] == len(sheet.splitlines())


def test_a_store_with_no_model_is_told_to_rebuild(run, tmp_path):
    learn([Document("A cat sat.")], dir=tmp_path / "data", rebuild=False)
    assert (
        '"sensestream rebuild --dir data"' in run("senses", "cat", "--dir", "data", code=1).stderr
    )
