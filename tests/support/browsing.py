"""A simulated rater in Chromium."""


def begin(browser, link, **options):
    """A new browser profile, clicked through to the first item."""
    page = browser.new_context(**options).new_page()
    page.goto(link)
    for button in ("I agree to take part", "Start rating"):
        click(page, button)
    return page


def click(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def answer_by_key(page, key):
    page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def good_side(page):
    return "1" if "GOOD" in page.locator(".panels .passage").first.inner_text() else "2"
