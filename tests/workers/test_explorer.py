"""The explorer beside the workers, on the store and the models that they write."""

from playwright.sync_api import expect

from tests.services.browser import chromium, watched_tab
from tests.services.deployment import until
from tests.web.serving import serving
from tests.workers.texts import DOCUMENTS


def test_the_explorer_shows_what_the_workers_publish_and_they_announce_its_edits(deployment):
    deployment.send("documents", *DOCUMENTS)
    for kind in "parse", "count":
        deployment.start(kind)
    deployment.counted()
    with (
        serving(deployment.dir, "--edit") as server,
        chromium() as browser,
        watched_tab(browser) as page,
    ):
        page.clock.install()
        page.goto(f"{server.url}/#/changes?word=cloud&kind=emerged")
        expect(page.locator("footer")).to_contain_text("No model yet")
        deployment.start("rebuild", "--rebuild-every", "1h")
        server.logged("Tagging with model 1")
        page.clock.fast_forward(5000)
        (event,) = until(
            lambda: [
                event
                for event in deployment.values("sense-events")
                if (event["event"], event["word"]) == ("emerged", "cloud")
            ]
        )
        page.get_by_role("link", name=event["sense"]).click()
        expect(page.locator(".line")).to_have_count(20)

        card = page.locator(".sense[aria-current=true]")
        card.get_by_text("Name or merge").click()
        card.get_by_label("A name").fill("computing")
        card.get_by_role("button", name="Name it").click()
        expect(card.locator(".id")).to_have_text("#computing")
        until(lambda: [notice["model"] for notice in deployment.values("models")] == [1, 2])

        deployment.send(
            "documents", {"id": "new", "text": "A cloud hid the zither.", "time": "2027"}
        )
        deployment.counted()
        page.get_by_role("button", name="all senses").click()
        expect(page.locator(".line").first).to_contain_text("A cloud hid the zither.")
