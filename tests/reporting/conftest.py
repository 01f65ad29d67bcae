import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture
def open_offline():
    """Opens a file in Chromium; afterwards, fails on any console message, dialog or other request."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on PATH")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )

        def opened(path, width, **options):
            page = browser.new_page(viewport={"width": width, "height": 700}, offline=True, **options)
            own = (path.as_uri(), "data:")
            page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            for event in ("pageerror", "dialog"):
                page.on(event, lambda fault: faults.append(fault))
            page.goto(path.as_uri())
            return page

        yield opened
        browser.close()
    assert not faults
