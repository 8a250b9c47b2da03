import shutil

import pytest

from sensestream import Context, Home, RebuildSettings, forget, learn, rebuild
from sensestream.core.errors import UnknownWordError, UsageError
from sensestream.core.model.ledger import Ledger
from sensestream.core.pipeline import rebuild as rebuilding
from sensestream.core.pipeline import teach as publishing
from sensestream.core.teaching.settings import TeachSettings
from sensestream.teaching import merge_senses, name_senses, teach, teach_auto, unteach
from tests.sample import TOPICS, about
from tests.teaching.seeds import COLLOCATES, DEFINITIONS, EXAMPLES, FISH, JAGUAR, MUSIC

TAUGHT = ["bass#fish", "bass#music"]
LIST = TeachSettings(classifier="list")


@pytest.mark.parametrize("seeds", [COLLOCATES, DEFINITIONS, EXAMPLES])
def test_each_kind_of_seed_grows_into_senses(demo_copy, senses, seeds):
    (outcome,) = teach(seeds, dir=demo_copy)
    assert senses(demo_copy, "bass", FISH, MUSIC) == TAUGHT
    assert outcome.residuals[-1] < outcome.residuals[0] / 4
    topics = {s.label: {TOPICS[example.document] for example in s.examples} for s in outcome.senses}
    assert "fishing" in topics["fish"] and "fishing" not in topics["music"]


def entry(inventory, word):
    return inventory.entry(inventory.row(word))


def test_automatic_seeds_part_the_senses(demo_copy, senses):
    (outcome,) = teach_auto("bass", dir=demo_copy)
    assert {sense.label for sense in outcome.senses} <= set(outcome.collocates)
    assert set(senses(demo_copy, "bass", FISH, MUSIC)) == {s.sense for s in outcome.senses}


def test_bootstrapping_finds_rules_that_no_seed_gave(demo_copy, newest):
    def rules(settings):
        teach(COLLOCATES, dir=demo_copy, settings=settings)
        return {
            (rule.test, rule.sense): rule.uses for rule in entry(newest(demo_copy), "bass").rules()
        }

    alone, grown = rules(TeachSettings(classifier="list", bootstrap=False)), rules(LIST)
    for rule in (("near catch", "bass#fish"), ("near guitar", "bass#music")):
        assert grown[rule] > alone.get(rule, 0)


def test_explanation_names_the_first_rule_that_holds(demo_copy, newest, mentions):
    teach(COLLOCATES, dir=demo_copy, settings=LIST)
    rules = entry(newest(demo_copy), "bass").rules()
    strengths = [rule.strength for rule in rules[:-1]]
    assert strengths == sorted(strengths, reverse=True) and rules[-1].test is None
    (mention,) = mentions(demo_copy, MUSIC, word="bass", explain=True)
    number, test = mention.clues[0].removeprefix("rule ").split(": ")
    assert (rules[int(number) - 1].test, rules[int(number) - 1].sense) == (test, mention.sense)
    assert not {"near play", "near band"} & {rule.test for rule in rules[: int(number) - 1]}


def test_one_sense_leaves_the_rest_to_other(demo_copy, senses, mentions):
    teach({"bass": {"fish": EXAMPLES["bass"]["fish"]}}, dir=demo_copy)
    assert senses(demo_copy, "bass", FISH, MUSIC) == ["bass#fish", "bass#other"]
    kept = mentions(demo_copy, f"{MUSIC}\n\n{FISH}", only=("Bass#fish",), discourse=False)
    assert [mention.span[0] for mention in kept] == [len(MUSIC) + 2 + FISH.index("bass")]


@pytest.mark.parametrize("stocked", [False, True])
def test_one_sense_of_a_word_that_the_store_lacks(demo_copy, tmp_path, senses, stocked):
    dir = demo_copy if stocked else tmp_path / "empty"
    teach({"zander": {"fish": {"examples": ["We caught a zander in the lake."]}}}, dir=dir)
    texts = "They caught a zander by the lake.", "The band asked Zander to play the piano."
    assert senses(dir, "zander", *texts) == ["zander#fish", "zander#other"]


def test_labelled_data_alone_is_enough_and_outlasts_the_first_learning(tmp_path, senses, newest):
    teach(JAGUAR, dir=tmp_path)
    texts, expected = (
        ("She drives an old Jaguar.", "Jaguars hunt prey."),
        ["jaguar#car", "jaguar#cat"],
    )
    assert senses(tmp_path, "jaguar", *texts) == expected
    assert (newest(tmp_path).notice.words, newest(tmp_path).notice.senses) == (1, 2)
    learn(about("fishing"), dir=tmp_path)
    assert senses(tmp_path, "jaguar", *texts) == expected
    assert newest(tmp_path).senses("fish")


def test_a_word_is_found_by_its_written_forms(demo_copy, mentions, newest):
    teach([JAGUAR, {"shell": {"company": {"examples": ["Shell sells petrol."]}}}], dir=demo_copy)
    text = "why does shell charge? Ask @Shell. They shelled it. JAGUAR, jaguars, Jag, JLR Group"
    only = ("shell#company", "shell#other", "jaguar#car", "jaguar#cat")
    found = [text[slice(*mention.span)] for mention in mentions(demo_copy, text, only=only)]
    assert found == ["shell", "@Shell", "JAGUAR", "jaguars", "Jag", "JLR Group"]
    assert len(mentions(demo_copy, text, word="jaguar")) == 4
    assert mentions(demo_copy, "My Jag is red.", span=(3, 6))[0].sense == "jaguar#car"
    inventory = newest(demo_copy)
    assert inventory.senses("JAG") == inventory.senses("jaguar")
    assert "jaguar" in map(inventory.name, inventory.alphabetical())


def test_capitalisation_is_evidence(tmp_path, senses):
    frames = ["We saw the {} there.", "I like that {} a lot.", "It was about {} again."]
    table = {form: {"examples": [f.format(form) for f in frames]} for form in ("Mint", "mint")}
    teach({"mint": table}, dir=tmp_path)
    texts = "Nobody mentioned Mint today.", "Nobody mentioned mint today."
    assert senses(tmp_path, "mint", *texts) == ["mint#Mint", "mint#mint"]


def test_verbs_and_adjectives_take_any_text_as_labels(demo_copy, mentions, newest):
    examples = [
        (Context("She plays the piano.", word="play", pos="verb"), "jouer de"),
        (Context("They played football.", word="play.v"), "jouer à"),
        (Context("It was a hard question.", word="hard", pos="adj"), "難しい"),
        (Context("The rock is hard.", word="hard", pos="adj"), "C# / 2"),
    ]
    teach(examples, dir=demo_copy)
    text = "He was playing piano.\n\nWhat a hard question!"
    found = {mention.word: mention.sense for mention in mentions(demo_copy, text)}
    assert (found["play.v"], found["hard.a"]) == ("play.v#jouer de", "hard.a#難しい")
    assert newest(demo_copy).senses("hard.a#C# / 2")[0].label == "C# / 2"


def test_a_numbered_label_takes_no_induced_id(demo_copy, newest):
    induced = newest(demo_copy).senses("bass#1")
    pairs = [(Context(FISH, word="bass"), "1"), (Context(MUSIC, word="bass"), "2")]
    (outcome,) = teach(pairs, dir=demo_copy)
    assert {(s.sense, s.label) for s in outcome.senses} == {("bass#t1", "1"), ("bass#t2", "2")}
    assert newest(demo_copy).senses("bass#1") == induced


def test_teaching_changes_no_other_word_and_can_be_undone(demo_copy, mentions, newest):
    text = "The bank lent money to the band, which plays bass by the river."
    before, old = mentions(demo_copy, text), newest(demo_copy)
    teach([COLLOCATES, JAGUAR], dir=demo_copy)
    after, new = mentions(demo_copy, text), newest(demo_copy)
    assert [m for m in after if m.word != "bass"] == [m for m in before if m.word != "bass"]
    assert new.arrays.file("space.lemmas").samefile(old.arrays.file("space.lemmas"))
    assert len(new.priors) == new.sense_bounds[-1] == new.notice.senses == old.notice.senses + 2
    unteach(["bass", "jaguar"], dir=demo_copy)
    assert mentions(demo_copy, text) == before
    with pytest.raises(UnknownWordError, match="Nothing was taught"):
        unteach("bass", dir=demo_copy)


def test_a_new_lesson_replaces_the_old_unless_added(demo_copy):
    voice = {"bass": {"voice": {"examples": ["He sings bass in the choir."]}}}
    teach(EXAMPLES, dir=demo_copy)
    (added,) = teach(voice, dir=demo_copy, add=True)
    (replaced,) = teach(voice, dir=demo_copy)
    assert {sense.label for sense in added.senses} == {"fish", "music", "voice"}
    assert {sense.label for sense in replaced.senses} == {"voice", "other"}


def test_lessons_outlast_rebuilds_and_follow_the_store(demo_copy, senses, newest):
    induced = entry(newest(demo_copy), "bass").outline()
    (outcome,) = teach(COLLOCATES, dir=demo_copy)
    erased = {example.document for sense in outcome.senses for example in sense.examples}
    forget(erased, dir=demo_copy)
    rebuild(demo_copy)
    inventory = newest(demo_copy)
    assert senses(demo_copy, "bass", FISH, MUSIC) == TAUGHT
    assert not erased & {e.document for sense in inventory.senses("bass") for e in sense.examples}
    assert inventory.taught[inventory.row("bass")].taught.uses < outcome.uses
    hidden = inventory.induced.entry(inventory.row("bass")).outline()
    assert dict(hidden).keys() == dict(induced).keys()


def test_teaching_works_on_a_paper_model(demo_copy, senses):
    shutil.rmtree(demo_copy / "models")
    rebuild(demo_copy, RebuildSettings(method="paper"))
    teach(COLLOCATES, dir=demo_copy)
    assert senses(demo_copy, "bass", FISH, MUSIC) == TAUGHT


def interrupt(monkeypatch, module, name, action):
    """Run `action` once, just after the first call of a function."""
    original = getattr(module, name)

    def interrupted(*arguments):
        result = original(*arguments)
        monkeypatch.setattr(module, name, original)
        action()
        return result

    monkeypatch.setattr(module, name, interrupted)


def test_a_rebuild_keeps_what_was_taught_while_it_ran(demo_copy, monkeypatch, senses, newest):
    def meanwhile():
        teach(COLLOCATES, dir=demo_copy)
        unteach("jaguar", dir=demo_copy)

    teach(JAGUAR, dir=demo_copy)
    interrupt(monkeypatch, rebuilding, "_retrain", meanwhile)
    assert rebuild(demo_copy).model == 5
    assert [word.word for word in newest(demo_copy).taught.values()] == ["bass"]
    assert senses(demo_copy, "bass", FISH, MUSIC) == TAUGHT


def test_teaching_builds_on_what_was_published_while_it_ran(demo_copy, monkeypatch, newest):
    def meanwhile():
        rebuild(demo_copy, RebuildSettings(method="paper"))
        teach(JAGUAR, dir=demo_copy)

    interrupt(monkeypatch, publishing, "_prepare", meanwhile)
    teach(COLLOCATES, dir=demo_copy)
    inventory = newest(demo_copy)
    assert (inventory.notice.model, inventory.notice.method) == (4, "paper")
    assert [word.word for word in inventory.taught.values()] == ["bass", "jaguar"]
    with Ledger(Home(demo_copy)) as ledger:
        assert [sent.key for sent in ledger.unsent() if sent.topic == "models"][-1] == "4"


def test_names_and_merges_outlast_rebuilds(demo_copy, senses, mentions, newest):
    fish, music = senses(demo_copy, "bass", FISH, MUSIC)
    banks = [sense.sense for sense in newest(demo_copy).senses("bank")]
    name_senses({fish: "fish"}, dir=demo_copy)
    merge_senses(reversed(banks), dir=demo_copy)
    rebuild(demo_copy, RebuildSettings(full=True, seed=1))
    assert senses(demo_copy, "bass", FISH, MUSIC) == ["bass#fish", music]
    assert [m.sense for m in mentions(demo_copy, FISH, only=(fish,))] == ["bass#fish"]
    (bank,) = newest(demo_copy).senses("bank")
    assert (bank.sense, bank.share) == (banks[-1], pytest.approx(1, abs=0.01))
    with pytest.raises(UsageError, match="different words"):
        merge_senses([music, banks[0]], dir=demo_copy)


def test_a_taught_sense_can_be_renamed(demo_copy, senses):
    teach(COLLOCATES, dir=demo_copy)
    name_senses({"bass#fish": "Barsch"}, dir=demo_copy)
    assert senses(demo_copy, "bass", FISH, MUSIC) == ["bass#Barsch", "bass#music"]
    with pytest.raises(UsageError, match="hides bass#1"):
        name_senses({"bass#1": "low"}, dir=demo_copy)
