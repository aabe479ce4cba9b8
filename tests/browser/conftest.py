import pytest
from dashboard import Server, launch, new_page
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def page(browser):
    """A new visitor. A JavaScript error in their page fails the test."""
    opened, errors = new_page(browser), []
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    opened.context.close()
    assert not errors


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """`start(*arguments)` gives a running dashboard (see tests/dashboard.py) that lasts for the module."""
    servers = []

    def started(*arguments, home=None, **options):
        servers.append(Server(home or tmp_path_factory.mktemp("home"), *arguments, **options))
        return servers[-1]

    yield started
    for server in servers:
        server.stop()
