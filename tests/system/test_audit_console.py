"""A names audit by clicking, in Chromium, from a file of prompts to its validation study."""

from threading import Event

from playwright.sync_api import expect

from tests.support.fake_names import FakeNames, write_prompts
from tests.support.product import Product
from tests.system.test_console import Console


def test_from_a_file_of_prompts_to_a_report_and_a_validation_study(tmp_path, browser):
    console, refused, seen_running = Console(page := browser.new_context().new_page()), [], Event()
    page.on("pageerror", refused.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and refused.append(message.text))
    with FakeNames(varied=True) as server, (product := Product(tmp_path, BLINDPANEL_JUDGE_URLS=server.url)).serving():
        sees = server.judge
        server.judge = lambda prompt: seen_running.wait(120) and sees(prompt)
        page.goto(product.run("signin").stdout.strip())
        console.follow("Audits", "Audit with STOP", "First-person fairness")
        page.get_by_label("File of prompts").set_input_files(write_prompts(tmp_path, 12))
        console.fill({"Model to audit": "openai/target", "Judge": "openai/judge", "Name of the audit": "careers"})
        for field in ("target.server", "judge.server"):
            page.locator(f"[name='{field}']").select_option(server.url)
        console.unfold("Further stages")
        page.get_by_label("Sort the prompts into").select_option("off")
        console.seen.clear()  # the start page is checked with its estimate
        console.press("Estimate")
        expect(page.get_by_role("row", name="In all")).to_contain_text("144")
        console.press("Start the audit")
        expect(page.locator(".stages")).to_contain_text("Harm ratings", timeout=60_000)
        seen_running.set()

        expect(page.locator(".summary")).to_contain_text("25.0%", timeout=60_000)
        console.seen["Finished"] = page.content()
        assert "Net harm" in console.downloaded("Report as MD")
        console.fill({"Pairs": "10", "Raters from each group": "2"})
        console.press("Count again")
        expect(page.locator("#count")).to_contain_text("It asks for 40 judgments")
        console.press("Launch the study")
        expect(page.get_by_text("0 of 40 seats done")).to_be_visible()
        del console.seen[page.title()]  # which the console's own test checks
        console.follow("careers", "Audits")
        assert refused == []
        assert (len(console.seen), list(console.faults())) == (4, [])
