import json

import pytest

from sensestream.core.errors import InputError
from sensestream.teaching import teach
from tests.teaching.seeds import FISH, MUSIC

TOML = """# bass, the fish or the instrument
[bass.fish]
collocates = ["trout"]

[bass.music]
collocates = [
    "piano",
    "{}",
]
"""


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


GOOD = {"text": FISH, "word": "bass", "gold": "fish"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.toml", TOML.format("xyzzy"), 'line 8: The collocate "xyzzy" matches nothing'),
        ("s.toml", TOML.format(" "), 'line 5: The sense "music" .* an empty one'),
        ("s.toml", '[bass.fish]\ndefinition = "Xyzzy."', "line 2: The definition matches nothing"),
        ("s.toml", '[xyzzy.a]\ncollocates = ["plugh"]', 'line 2: .* no use of "xyzzy"'),
        ("s.toml", '[bass.fish]\ncolocates = ["trout"]', "line 1: .* unknown field `colocates`"),
        ("s.toml", '[bass]\nfish = ["trout"]', 'line 2: "fish" is not a table'),
        ("s.toml", '[bass.other]\ncollocates = ["trout"]', 'line 2: .* besides "other"'),
        ("s.toml", "[bass.fish\n", "not valid TOML.* line 1"),
        ("s.toml", "", "nothing to teach"),
        ("e.jsonl", lines(GOOD, GOOD | {"span": [40, 90]}), r"line 2: The span \[40, 90\] is"),
        ("e.jsonl", lines(GOOD, GOOD | {"span": [2, 3]}), "line 2: There is no word at the span"),
        ("e.jsonl", lines(GOOD, GOOD | {"span": [6, 11]}), 'line 2: .* it marks "ght a"'),
        ("e.jsonl", lines(GOOD, GOOD | {"text": "A trout."}), 'line 2: "bass" is not in the'),
        ("e.jsonl", lines(GOOD, GOOD | {"gold": ""}), "line 2: The use has no gold sense"),
    ],
)
def test_a_bad_seed_is_named_and_changes_nothing(demo_copy, newest, name, content, message):
    (file := demo_copy / name).write_text(content)
    with pytest.raises(InputError, match=message):
        teach(file, dir=demo_copy)
    assert newest(demo_copy).notice.model == 1


def test_a_span_alone_names_its_word(tmp_path):
    records = [
        {"text": "Apples grow on trees.", "span": [0, 6], "sense": "fruit"},
        {"text": "I work at Apple.", "span": [10, 15], "sense": "apple#company"},
    ]
    (file := tmp_path / "e.jsonl").write_text(lines(*records))
    (outcome,) = teach(file, dir=tmp_path)
    assert {sense.sense for sense in outcome.senses} == {"apple#fruit", "apple#company"}


def senseval(*texts):
    heads = (text.replace("bass", "<head>bass</head>") for text in texts)
    uses = (f'<instance id="b{i}"><context>{t}</context></instance>' for i, t in enumerate(heads))
    return f'<lexelt item="bass.n">{"".join(uses)}</lexelt>'


def test_command_teaches_from_senseval_and_is_scored_by_name(demo_copy, tmp_path, run):
    train = senseval("The angler landed a bass.", "The drums and the bass carry the song.")
    for name, xml in (("ls.train", train), ("ls.test", senseval(FISH, MUSIC))):
        (tmp_path / name).write_text(xml)
        (tmp_path / f"{name}.key").write_text("bass.n b0 1\nbass.n b1 2\n")
    shown = run("teach", "ls.train", "--dir", demo_copy).stdout
    assert "bass#t1" in shown and "Unlabelled, by round" in shown
    assert "bass#t2" in run("teach", "--list", "--dir", demo_copy).stdout
    scores = run("evaluate", "ls.test", "--json", "--write-key", "out", "--dir", demo_copy).stdout
    assert json.loads(scores.splitlines()[0])["fine"]["recall"] == 1
    assert (tmp_path / "out").read_text() == (tmp_path / "ls.test.key").read_text()


def test_cross_validation_never_sees_the_use_that_it_tags(tmp_path, run):
    fish = [f"We caught a bass in the {place}." for place in ("lake", "river", "sea", "pond")]
    music = [f"She plays bass in a {kind} band." for kind in ("jazz", "rock", "funk", "folk")]
    golds = (
        dict.fromkeys(fish, "fish") | dict.fromkeys(music, "music") | {"He sings bass.": "voice"}
    )
    records = ({"text": text, "word": "bass", "gold": gold} for text, gold in golds.items())
    (tmp_path / "e.jsonl").write_text(lines(*records))
    scores = run("evaluate", "e.jsonl", "--folds", 9, "--json").stdout
    assert json.loads(scores.splitlines()[0])["fine"]["recall"] == pytest.approx(8 / 9)
    assert not (tmp_path / "sensestream-data").exists()
