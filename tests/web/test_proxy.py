"""Behind nginx, set up as the docs say: under a path, by another name, and with a login."""

import re
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.services.browser import PROXY_NAME
from tests.services.nginx import nginx

DOCS = Path(__file__).parents[2] / "docs" / "explorer.md"
LOGIN = {"username": "reader", "password": "only-for-tests"}
OTHER_SITE = "location /other { default_type text/html; return 200 'Another site'; }"


@pytest.fixture(scope="module")
def port(archive, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    (folder / "users").write_text("{username}:{{PLAIN}}{password}\n".format(**LOGIN))
    location = re.search(r"(?ms)^location .*?^}", DOCS.read_text(encoding="utf-8"))[0]
    with nginx(folder, location.replace(":8000", f":{archive.port}") + OTHER_SITE) as port:
        yield port


@pytest.fixture(scope="module")
def window(browser):
    return browser.new_context(http_credentials=LOGIN)


def test_every_page_works_and_edits_through_the_proxy(page, port, withdrawn):
    home, refused = f"http://{PROXY_NAME}:{port}/senses/", []
    page.on("response", lambda answer: answer.status > 401 and refused.append(answer.url))
    page.goto(home)
    expect(page.locator(".trend[data-periods]").first).to_be_visible()
    page.goto(f"{home}#/tag?text=She+plays+bass.")
    page.locator(".verdict h2 a").click()
    expect(page.locator(".line")).to_have_count(20)
    card = page.locator(".sense[aria-current=true]")
    card.get_by_text("Name or merge").click()
    card.get_by_label("A name").fill("music")
    withdrawn.append("bass")
    card.get_by_role("button", name="Name it").click()
    expect(card.locator(".id")).to_have_text("#music")
    page.get_by_role("link", name="API").click()
    expect(page.locator(".recipe pre").first).to_contain_text(f"{home}api/tag")
    assert not refused


def test_another_site_cannot_write_with_the_user_s_login(page, port, archive):
    page.goto(f"http://{PROXY_NAME}:{port}/senses/")
    page.goto(f"http://127.0.0.1:{port}/other")
    page.evaluate(
        """url => {
            const form = Object.assign(document.createElement("form"), {
                action: url, method: "post", enctype: "text/plain",
            });
            form.innerHTML = `<input name='{"sense": "bass#1", "name": "' value='"}'>`;
            document.body.appendChild(form).submit();
        }""",
        f"http://{PROXY_NAME}:{port}/senses/api/edit/name",
    )
    expect(page.locator("body")).to_contain_text("own pages")
    assert archive.api.get("word?word=bass").json()["lesson"] is None


def test_the_proxy_asks_for_the_login_and_the_server_for_its_name(port):
    def status(**options):
        url = f"http://127.0.0.1:{port}/senses/api/status"
        return httpx.get(url, trust_env=False, timeout=60, **options).status_code

    login = tuple(LOGIN.values())
    assert status() == 401
    assert status(auth=login, headers={"Host": PROXY_NAME}) == 200
    assert status(auth=login, headers={"Host": "other.example"}) == 403
