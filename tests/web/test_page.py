"""The page in headless Chromium, against real servers. The texts are model-written."""

import shutil
from dataclasses import asdict

import pytest
from playwright.sync_api import expect, sync_playwright
from toy_task import ROOT

from guided_fairseq.summarizing.evidence import find_evidence
from guided_fairseq.text.sentences import split_sentences

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8")
SENTENCES = split_sentences(ARTICLE)
BANGLA = ROOT / "examples/article.bn.txt"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(missing):
    path = shutil.which("chromium") or missing("chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a server's page. No script may fail, and no request may go elsewhere."""
    pages, faults = [], []

    def open_page(server, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent))
        page.goto(server.url)
        expect(page.get_by_role("button", name="Summarize")).to_be_enabled()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def paste(page, text):
    page.get_by_role("textbox", name="Article").fill(text)
    page.get_by_role("button", name="Summarize").click()


def card(page, name):
    return page.get_by_role("region", name=name, exact=True).locator(".prose")


def expect_summary(page, name, summary):
    expect(card(page, name)).to_have_text(" ".join(split_sentences(summary)))
    expect(card(page, name)).to_have_attribute("aria-busy", "false")


def reply(route, summary):
    """A random model writes nothing that has evidence, so these tests choose its words."""
    evidence = find_evidence(route.request.post_data_json["document"], summary)
    route.fulfill(json={"summary": summary, "evidence": list(map(asdict, evidence))})


def test_steering_with_the_mouse_decodes_the_unguided_summary_once(visit, bart_server):
    page, asked = visit(bart_server), []
    page.on("request", lambda sent: "summarize" in sent.url and asked.append(sent.post_data_json))
    paste(page, ARTICLE)
    expect_summary(page, "Unguided", bart_server.summarize(ARTICLE))
    expect(page.get_by_role("checkbox")).to_have_text(SENTENCES)
    expect(page.locator("#sentences p")).to_have_count(8)

    page.get_by_role("checkbox").last.click()
    expect_summary(page, "Guided", bart_server.summarize(ARTICLE, highlight=[16]))
    page.get_by_label("Keywords").fill("otters, ,rowing club, 26,000")
    page.get_by_label("Strength").fill("0.9")
    steering = {"keywords": ["otters", "rowing club", "26,000"], "strength": 0.9}
    expect_summary(page, "Guided", bart_server.summarize(ARTICLE, highlight=[16], **steering))
    page.get_by_role("button", name="Clear highlights").click()
    expect_summary(page, "Guided", bart_server.summarize(ARTICLE, **steering))
    typed = {"keywords": "otters, ,rowing club, 26,000"}
    assert asked[-1] == {"document": ARTICLE, "highlight": []} | steering | typed
    assert asked.count({"document": ARTICLE}) == 1


def test_the_keyboard_alone_and_an_edit_that_keeps_highlights(visit, bart_server):
    page = visit(bart_server)
    expect(page.get_by_role("textbox", name="Article")).to_be_focused()
    page.keyboard.insert_text(ARTICLE)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("checkbox").first).to_be_focused()
    for key in ["ArrowUp", "ArrowDown", "Space", "End", "ArrowLeft", "Enter", "Tab", "t", "a", "x"]:
        page.keyboard.press(key)
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    steering = {"keywords": ["tax"], "strength": 0.55}
    expect_summary(page, "Guided", bart_server.summarize(ARTICLE, highlight=[2, 15], **steering))

    page.get_by_role("button", name="Edit").press("Enter")
    paste(page, edited := f"A new title\n{ARTICLE}")
    expect(page.get_by_role("checkbox", checked=True)).to_have_text([SENTENCES[1], SENTENCES[14]])
    expect_summary(page, "Guided", bart_server.summarize(edited, highlight=[3, 16], **steering))
    expect_summary(page, "Unguided", bart_server.summarize(edited))


def test_evidence_lights_up_and_what_is_unsupported_is_marked(visit, bart_server):
    page = visit(bart_server, viewport={"width": 1100, "height": 500})
    summary = "An exhibition opens at the library. Mayor Quill said 64 of 640 homes flooded."
    page.route("**/summarize", lambda route: reply(route, summary))
    paste(page, ARTICLE)
    first, lit = card(page, "Unguided").locator(".sentence").first, page.locator("#sentences .lit")
    expect(page.locator("mark")).to_have_text(["Mayor Quill", "64"])
    expect(page.get_by_role("checkbox").last).not_to_be_in_viewport()
    first.hover(position={"x": 9, "y": 9})
    expect(lit).to_have_text([SENTENCES[15]])
    expect(lit).to_be_in_viewport()
    page.mouse.move(0, 0)
    expect(lit).to_have_count(0)
    first.focus()
    expect(first).to_have_accessible_description(SENTENCES[15])
    page.keyboard.press("Tab")
    expect(lit).to_have_text([SENTENCES[3]])


def test_markup_stays_text(visit, bart_server):
    page = visit(bart_server)
    text = "<img src=x onerror=alert(1)> met <b>Ann</b> &amp; <script>alert(2)</script> left."
    page.route("**/summarize", lambda route: reply(route, f"{text} Then <i>Bob</i> came."))
    paste(page, text)
    expect(page.get_by_role("checkbox")).to_have_text([text])
    expect(card(page, "Unguided")).to_have_text(f"{text} Then <i>Bob</i> came.")
    card(page, "Unguided").locator(".sentence").first.focus()
    expect(page.locator("#quote")).to_have_text(text)
    expect(page.locator("body").locator("img, b, i, script")).to_have_count(0)


def test_a_late_answer_never_shows_for_newer_guidance(visit, bart_server):
    page, held = visit(bart_server), []
    page.get_by_role("button", name="example").click()
    expect(card(page, "Unguided").locator(".sentence").first).to_be_visible()
    page.route("**/summarize", lambda route: held.append(route))
    with page.expect_request("**/summarize"):
        page.get_by_label("Keywords").fill("airline")
    for keywords in ("hotel", "reindeer"):
        page.get_by_label("Keywords").fill(keywords)
        page.keyboard.press("Enter")
    with page.expect_request("**/summarize"):
        reply(held[0], "Too late.")
    expect(card(page, "Guided")).to_have_text("")
    assert [route.request.post_data_json["keywords"] for route in held] == ["airline", "reindeer"]


def test_a_failure_is_shown_and_can_be_retried(visit, bart_server):
    page = visit(bart_server)
    page.route("**/summarize", lambda route: route.abort(), times=1)
    paste(page, ARTICLE)
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.get_by_role("button", name="Try again").click()
    expect_summary(page, "Unguided", bart_server.summarize(ARTICLE))
    expect(page.get_by_role("alert")).to_be_hidden()
    page.get_by_label("Keywords").fill("a," * 101)
    expect(page.get_by_role("alert")).to_contain_text("keywords: list should have at most 100")


def test_dropped_files_as_people_save_them(visit, bart_server):
    page = visit(bart_server)

    def drop(content):
        files = page.evaluate_handle(
            """bytes => {
                const files = new DataTransfer();
                files.items.add(new File([new Uint8Array(bytes)], "a.txt"));
                return files;
            }""",
            list(content),
        )
        page.dispatch_event("main", "drop", {"dataTransfer": files})

    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        drop(f"Café news\r\nIt is in {encoding}.".encode(encoding))
        expect(page.get_by_role("checkbox")).to_have_text(["Café news", f"It is in {encoding}."])
    for content, cause in [
        ("Café".encode("cp1252"), "a.txt is not plain text in UTF-8"),
        (b"", "There is no text"),
        (b"%PDF-1.7", "a.txt is not plain text in UTF-8"),
    ]:
        drop(content)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(page.get_by_role("checkbox")).to_have_count(2)


def test_a_bangla_headline_on_a_phone_from_a_model_without_guidance(visit, bangla_server):
    page = visit(bangla_server, viewport={"width": 320, "height": 640}, has_touch=True)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open a file").tap()
    chooser.value.set_files(BANGLA)
    text = BANGLA.read_text(encoding="utf-8")
    expect_summary(page, "Summary", bangla_server.summarize(text))
    expect(card(page, "Summary")).to_have_attribute("lang", "bn")
    expect(page.locator("mark")).to_have_text(["৯৯"])
    expect(page.get_by_text("cannot be steered")).to_be_visible()
    expect(page.get_by_label("Keywords")).to_be_hidden()
    expect(page.get_by_role("checkbox")).to_have_count(0)
    page.locator("mark").tap()
    expect(page.locator("#quote")).to_have_text(split_sentences(text)[3])
    expect(page.locator("#quote")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
