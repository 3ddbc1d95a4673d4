import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.keys import key_for
from tests.support.programs import missing

expect.set_options(timeout=30_000)


# Not for the whole run: while Playwright is open, this thread cannot run an event loop.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or missing("Chromium"))


@pytest.fixture
def page(browser):
    """A test fails if one of its pages breaks the content security policy, or a script fails."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert faults == []


@pytest.fixture
def sign_in(server, org, page):
    def sign_in(role, org=org):
        page.goto(server.url)
        page.get_by_label("Key").fill(key_for(server, role, org))
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()

    return sign_in
