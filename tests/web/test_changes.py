"""The page of changes, and the events on other pages."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.archive import EVENTS


@pytest.fixture
def visit(page, archive):
    return lambda address: page.goto(f"{archive.url}/#/{address}")


def test_the_strongest_news_comes_first_with_its_chart_and_evidence(page, visit, archive):
    visit("changes")
    news = archive.api.get("news").json()
    expect(page.locator(".tally")).to_have_text(f"20 of {news['total']:,} events")
    expect(page.get_by_role("button", name=re.compile("^merged"))).to_have_text("merged 1")
    (event,) = archive.api.get("changes?word=cloud&kind=emerged").json()
    card = page.locator(".event").first
    expect(card.locator("h3")).to_have_text(f"{event['sense']} {event['label']}")
    bars = card.locator(".trend[data-periods] rect")
    expect(bars).to_have_count(24)
    heights = [float(bar.get_attribute("height")) for bar in bars.all()]
    assert max(heights[:20]) == 0 < min(heights[20:])
    expect(card.locator(".trend [data-lit]")).to_have_count(4)

    card.get_by_role("button", name="Evidence").click()
    shares = [f"{event[side]['share']:.0%}" for side in ("before", "after")]
    expect(card.locator(".prevalence strong")).to_have_text(shares)
    expect(card.locator("blockquote > span")).to_have_text([e["text"] for e in event["examples"]])
    card.get_by_role("link", name="Its uses from then on").click()
    expect(page.locator(".sense[aria-current=true] .label")).to_have_text(event["label"])
    expect(page.locator(".line time").first).to_have_text(event["began"][:10])
    expect(page.locator(".line").first).to_be_in_viewport()


def test_the_news_is_filtered_by_word_kind_and_dates_and_shared_by_its_address(page, visit):
    visit("changes?word=lake")
    expect(page.locator(".event h3 a")).to_have_text([re.compile(r"^lake(#\d)?$")] * 20)
    expect(page.locator(".tally")).to_have_text(f"20 of {EVENTS // 4} events")
    page.get_by_role("button", name=re.compile("^surged")).click()
    page.get_by_role("button", name=re.compile(r"^2026-03: 4 events \(4 surged\)")).click()
    for _ in "before a reload", "after it":
        expect(page.locator(".event .when")).to_have_text([re.compile("^surged2026-03")] * 4)
        expect(page.get_by_label("Began from")).to_have_value("2026-03-01")
        expect(page.get_by_label("to", exact=True)).to_have_value("2026-03-31")
        page.reload()
    page.get_by_role("textbox", name="Words").fill("laek")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("Did you mean lake")
    page.get_by_role("button", name="Clear the filters").click()
    expect(page.locator(".event")).to_have_count(20)
    expect(page).to_have_url(re.compile("#/changes$"))


def test_the_list_goes_on_past_a_thousand_and_back_returns_to_its_place(page, visit, archive):
    visit("changes")
    expect(page.locator(".event")).to_have_count(20)
    page.evaluate("history.replaceState({...history.state, events: 1000}, '')")  # as 49 clicks do
    page.reload()
    page.locator(".more").click()
    expect(page.locator(".event")).to_have_count(1020)
    (event,) = archive.api.get("news?offset=1019&top=1").json()["events"]
    last = page.locator(".event").last
    expect(last.locator(".when")).to_contain_text(event["began"][:10])
    last.locator("h3 a").click()
    expect(page.locator("h1")).to_have_text(event["word"])
    page.go_back()
    expect(last).to_be_in_viewport()


def test_a_merged_sense_shows_its_own_share_and_its_heir_s_label(page, visit, archive, run):
    heir = archive.api.get("senses?word=spring").json()[0]
    visit("changes?kind=merged")
    page.get_by_role("button", name="Evidence").click()
    card = page.locator(".event")
    expect(card.locator(".heirs")).to_have_text(f"into {heir['sense']} {heir['label']}")
    expect(card.locator(".figures")).to_have_text("had 3% of uses")
    printed = run("changes", "--word", "spring#9", "--dir", archive.dir).stdout
    assert heir["label"] in printed and "had 3%" in printed
    assert not re.search("95%|0 of 0", card.text_content() + printed)


def test_a_word_s_page_counts_its_events_and_shows_more_with_their_evidence(page, visit):
    visit("word/river")
    expect(page.locator(".word-events .tally")).to_contain_text(f"5 of {EVENTS // 4} events")
    page.get_by_role("button", name="More events").click()
    expect(page.locator(".event")).to_have_count(10)
    page.get_by_role("button", name="Evidence").last.click()
    expect(page.locator(".event").last.locator("mark").first).to_be_visible()


def test_the_pages_of_the_api_hold_each_event_once_and_the_counts_add_up(archive):
    pages = [archive.api.get(f"news?top=600&offset={at}&sort=latest").json() for at in (0, 600)]
    events = [event for own in pages for event in own["events"]]
    assert [own["more"] for own in pages] == [True, False]
    assert len({(e["word"], e["began"]) for e in events}) == len(events) == pages[0]["total"]
    assert [e["began"] for e in events] == sorted((e["began"] for e in events), reverse=True)
    assert sum(pages[0]["kinds"].values()) == len(events) + 1  # the merge is no news
    for period in pages[0]["periods"]:
        own = [e["event"] for e in events if period["start"] <= e["began"] < period["end"]]
        assert period["kinds"] == {kind: own.count(kind) for kind in own}
