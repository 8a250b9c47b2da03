"""`serve --edit`."""

import pytest
from playwright.sync_api import expect

from sensestream import Home, Model, forget
from sensestream.core.model.ledger import Ledger
from sensestream.core.teaching.lessons import Lesson
from tests.web.archive import OWN_PAGE

NAMING = {"sense": "bass#1", "name": "low"}


def test_a_named_sense_keeps_its_events_and_its_old_links(page, archive, withdrawn):
    old_link = f"{archive.url}/#/word/cloud?sense=cloud%232"
    page.goto(old_link)
    card = page.locator(".sense[aria-current=true]")
    withdrawn.append("cloud")
    for name in "computing", "IT & <b>":
        card.get_by_text("Name or merge").click()
        card.get_by_label("A name").fill("7")
        card.get_by_role("button", name="Name it").click()
        expect(card.get_by_role("alert")).to_contain_text("cannot name a sense")
        card.get_by_label("A name").fill(name)
        card.get_by_role("button", name="Name it").click()
        expect(card.locator(".id")).to_have_text(f"#{name}")
    for link in old_link, f"{archive.url}/#/word/cloud%23computing":
        page.goto(link)
        expect(card.locator(".id")).to_have_text("#IT & <b>")
        expect(page.locator(".event h3 a", has_text="#")).to_have_text("cloud#IT & <b>")
        expect(page.locator(".line option:checked")).to_have_text(["#IT & <b>"] * 20)


def test_senses_are_merged_on_their_cards_and_that_is_withdrawn(page, archive):
    before = archive.api.get("senses?word=bank").json()
    page.goto(f"{archive.url}/#/word/bank")
    card = page.locator(".sense").last
    card.get_by_text("Name or merge").click()
    card.get_by_role("button", name="Merge it").click()
    expect(page.locator("#news")).to_contain_text(f"is merged into {before[0]['sense']}")
    expect(page.locator(".sense")).to_have_count(len(before) - 1)
    merged = Model.open(archive.dir).senses("bank")[0]
    assert merged.share == pytest.approx(before[0]["share"] + before[-1]["share"], abs=1e-3)

    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Withdraw that").click()
    expect(page.locator(".sense")).to_have_count(len(before))


def test_corrected_lines_are_taught_and_the_other_uses_keep_their_senses(page, archive, withdrawn):
    def tags():
        return [u["sense"] for u in archive.api.get("uses?word=bass&top=1000").json()["uses"]]

    before = tags()
    page.goto(f"{archive.url}/#/word/bass")
    choosers = page.get_by_label("Correct its sense")
    page.get_by_label("A new sense's name").fill("voice")
    page.get_by_role("button", name="Add it").click()
    choosers.nth(3).select_option("voice")
    page.reload()
    expect(page.get_by_text("1 line corrected")).to_be_visible()
    withdrawn.append("bass")
    page.get_by_role("button", name="Teach").click()
    expect(page.locator("#news")).to_contain_text("has learnt from 1 correction")
    expect(choosers.nth(3)).to_have_value("bass#voice")
    expect(page.get_by_role("button", name="Teach")).to_be_hidden()
    today = {id: archive.api.get("word", params={"word": id}).json()["chosen"] for id in {*before}}
    kept = [today[old] == new for old, new in zip(before, tags(), strict=True)]
    assert sum(kept) > 0.85 * len(kept)

    choosers.nth(3).select_option(today[before[3]])  # a second thought replaces the first
    page.get_by_role("button", name="Teach").click()
    expect(page.locator(".sense .id", has_text="voice")).to_have_count(0)
    assert tags()[3] == today[before[3]]


def test_a_corrected_line_leaves_the_lesson_with_its_document(archive, withdrawn):
    def documents():
        with Ledger(Home(archive.dir)) as ledger:
            return [seed.document for seed in Lesson.unpack(ledger.lessons()["guitar"]).seeds]

    (use,) = archive.api.get("uses?word=guitar&top=1").json()["uses"]
    name = use["label"].split(",")[0]  # which the induced sense would otherwise take
    sent = {"word": "guitar", "corrections": [use | {"sense": name}]}
    assert archive.api.post("edit/teach", json=sent, headers=OWN_PAGE).is_success
    withdrawn.append("guitar")
    assert (
        archive.api.get("word", params={"word": use["sense"]}).json()["chosen"] != f"guitar#{name}"
    )
    assert use["document"] in documents()
    forget([use["document"]], dir=archive.dir)
    assert documents() and use["document"] not in documents()


def test_without_the_flag_nothing_can_be_changed(page, visit, api):
    refused = api.post("edit/name", json=NAMING, headers=OWN_PAGE)
    assert refused.status_code == 403 and "--edit" in refused.json()["error"]
    visit("word/bass")
    expect(page.locator(".line")).to_have_count(20)
    expect(page.locator("main :is(form, .line select)")).to_have_count(0)


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Origin": "http://localhost", "Host": "localhost"},
        {**OWN_PAGE, "Host": "other.example"},
    ],
)
def test_only_its_own_pages_may_write(archive, headers):
    assert archive.api.post("edit/name", json=NAMING, headers=headers).status_code == 403
    assert archive.api.get("word?word=bass").json()["lesson"] is None


@pytest.mark.parametrize(
    ("change", "body", "status", "cause"),
    [
        ("name", {"sense": "bass#1"}, 400, "name"),
        ("name", {"sense": "bass#9", "name": "low"}, 404, "has no bass#9"),
        ("merge", {"senses": ["bass#1", "bank#1"]}, 400, "different words"),
        ("teach", {"word": "bass", "corrections": []}, 400, "corrections"),
        ("withdraw", {"word": "bass"}, 404, "Nothing was taught"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(archive, change, body, status, cause):
    response = archive.api.post(f"edit/{change}", json=body, headers=OWN_PAGE)
    assert response.status_code == status and cause in response.json()["error"]


def test_editing_needs_the_ledger_and_the_newest_model(run, demo_dir):
    serve = "serve", "--edit", "--port", 0
    assert "--model" in run(*serve, "--dir", demo_dir, "--model", 1, code=2).stderr
    assert "needs the ledger" in run(*serve, "--models", demo_dir / "models", code=2).stderr
