"""The page in Chromium and Firefox, against real servers. The texts are model-written."""

import json
from types import SimpleNamespace

import pytest
from browsers import AXE, DESKTOP, PHONE, Page, launch, until
from chat_stand_in import chat_server, saying
from reportlab.pdfgen.canvas import Canvas
from selenium.webdriver import Keys
from staged import Stage
from toy_task import ROOT

from guided_fairseq import Summarizer
from guided_fairseq.inference.judge import Judges
from guided_fairseq.text.sentences import split_sentences

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
ARTICLE = (ROOT / "examples/article.txt").read_text(encoding="utf-8").strip()
SENTENCES = split_sentences(ARTICLE)
BANGLA = ROOT / "examples/article.bn.txt"
SUMMARY, SENTENCE, CHOSEN = "#answer .prose", "#sentences .sentence", "[aria-checked=true]"
both_sizes = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory, missing):
    if not AXE.exists():
        missing("axe-core: run .ci/install-browser")
    downloads = tmp_path_factory.mktemp("downloads")
    with launch(request.param, downloads, missing) as driver:
        driver.downloads, driver.faults = downloads, []
        driver.script.add_javascript_error_handler(driver.faults.append)
        yield driver


@pytest.fixture
def visit(browser):
    """Opens a server's page with nothing kept. No script may fail, nor ask another site."""

    def open_page(server, size=DESKTOP):
        browser.get(f"{server.url}/static/example.txt")
        browser.execute_script("indexedDB.deleteDatabase('gsum'); sessionStorage.clear()")
        return Page(browser, server.url, size)

    browser.faults.clear()
    yield open_page
    script = "return performance.getEntriesByType('resource').map(it => new URL(it.name).hostname)"
    assert set(browser.execute_script(script)) == {"127.0.0.1"}
    # Firefox looks for the icon of the text file above.
    assert [each.text for each in browser.faults if "favicon.ico" not in each.text] == []


def expect_summary(page, text):
    page.expect("#summary:not(.stale) [aria-busy=false] .prose", " ".join(split_sentences(text)))


@both_sizes
def test_asking_checking_saving_and_coming_back(visit, bart_server, size):
    page = visit(bart_server, size)
    assert page.violations() == []
    page.paste(ARTICLE)
    page.expect(SENTENCE, *SENTENCES)
    expect_summary(page, plain := bart_server.summarize(ARTICLE))

    page.fill("words", "25")
    page.fill("keywords", "penguins")
    page.fill("avoid", "tax")
    page.fill("strength", "0.9")
    page.fill("focus", "exhibition at the library")
    page.keys(Keys.ENTER)
    page.touch(page.all(SENTENCE)[13])
    asked = {"words": 25, "keywords": "penguins", "avoid": "tax", "strength": 0.9}
    asked |= {"focus": "exhibition at the library", "highlight": [14]}
    wanted = bart_server.explain(ARTICLE, **asked)
    expect_summary(page, wanted.text)
    assert page.is_in_sight(page.find("#answer .sentence"))
    page.expect("#answer .note", *(f"Note: {note}" for note in wanted.notes))
    page.expect_part("#answer .note", 'Did not find "penguins"')

    page.run("sentences.scrollTop = 0")
    page.touch(page.all("#answer .source")[-1])
    page.expect(".lit", SENTENCES[15])
    until(lambda: page.is_in_sight(page.find(".lit")))
    page.press("Earlier summaries")
    page.expect_part("#earlier", f"No guidanceGo back to this{plain}")
    assert page.violations() == []
    assert page.run("return document.documentElement.scrollWidth") == size[0]

    page.press("Save")
    saved = until(lambda: [f for f in page.driver.downloads.glob("*.txt") if f.stat().st_size])[0]
    text = saved.read_text(encoding="utf-8")
    saved.unlink()
    assert f"] Sentence 16: {SENTENCES[15]}" in text and f"Note: {wanted.notes[0]}" in text
    assert "Asked: exhibition at the library · about 25 words · keywords: penguins" in text

    page.reload()
    expect_summary(page, wanted.text)
    page.expect(CHOSEN, SENTENCES[13])
    for name in asked.keys() - {"highlight"}:
        assert page.find(f"#{name}").get_property("value") == str(asked[name])
    page.press("Earlier summaries")
    page.all("#earlier button")[-1].click()
    expect_summary(page, plain)
    page.expect(CHOSEN)

    page.press("Copy")
    page.expect("#state", "Copied")
    page.find("#focus").send_keys(Keys.CONTROL, "v")
    until(lambda: page.find("#focus").get_property("value"), plain)


def test_the_keyboard_alone_and_edits_that_keep_or_lose_a_highlight(visit, bart_server):
    page = visit(bart_server)
    assert page.driver.switch_to.active_element == page.find("#text")
    page.fill("text", ARTICLE)
    page.keys(Keys.CONTROL, Keys.ENTER)
    page.find("[role=checkbox]")
    page.keys(Keys.SHIFT, Keys.TAB)
    for key in [Keys.UP, Keys.DOWN, Keys.SPACE, Keys.DOWN, Keys.DOWN, " ", Keys.END, Keys.ENTER]:
        page.keys(key)
    expect_summary(page, bart_server.summarize(ARTICLE, highlight=[2, 4, 16]))

    page.press("Edit")
    edited = f"A new title\n{ARTICLE}".replace("640 homes", "641 homes").replace(SENTENCES[15], "")
    page.paste(edited)
    page.expect(CHOSEN, SENTENCES[1], SENTENCES[3].replace("640", "641"))
    page.expect(
        "#notice p", "The highlight on “A public exhibition of the design…” went with your edit."
    )
    expect_summary(page, bart_server.summarize(edited, highlight=[3, 5]))
    page.expect_part("#earlier", "3 highlights · before an edit")
    page.press("Clear highlights")
    expect_summary(page, bart_server.summarize(edited))


def test_loading_writing_and_a_change_that_cancels_on_the_server(visit, stage):
    page = visit(stage, PHONE)
    page.expect("#loading-text", "Downloading test/small-bart, only this once: 100 of 400 MB")
    assert page.find("progress").get_property("position") == 0.25
    page.paste(ARTICLE)
    whole = stage.summarize(ARTICLE, raw=True, long=True)
    stage.most_steps = stage.steps * 3 // 2  # half-way through a search of the same length
    stage.loaded.set()
    page.expect("#state", "Draft, not yet checked…")
    assert 0 < len(page.texts(f"{SUMMARY}.draft")[0].split()) < len(whole.split())
    assert page.texts("#copy, #save") == []

    page.fill("words", "30")
    stage.await_cancelling(stage.streams[0])
    stage.most_steps += 60
    page.expect("#state", "Draft, not yet checked…")
    page.press("Stop")
    stage.await_cancelling(stage.streams[1])
    stage.most_steps = None
    page.press("Ask")
    expect_summary(page, stage.summarize(ARTICLE, words=30))
    assert [stream.summary is None for stream in stage.streams] == [True, True, False]


def test_a_failure_is_shown_and_loses_nothing(visit, stage):
    stage.loaded.set()
    page = visit(stage)
    page.paste("Fail.")
    page.expect("#problem-text", "The server failed. Its terminal shows why.")
    page.press("Try again")
    until(lambda: stage.documents, ["Fail."] * 2)
    page.fill("keywords", "a," * 101)
    page.expect_part("#problem-text", "keywords: list should have at most 100")
    page.fill("words", "0.5")
    page.expect("#state", "The length is a whole number from 1 to 2,000.")
    page.expect(SENTENCE, "Fail.")


def test_files_open_as_text_and_stay_at_hand_until_they_are_cleared(visit, bart_server, tmp_path):
    page = visit(bart_server)
    markup = "<img src=x onerror=alert(1)> met <b>Ann</b> &amp; <script>alert(2)</script> left."
    western = tmp_path / "<i>western.txt"
    western.write_bytes(f"Café news\r\n{markup}".encode("cp1252"))
    page.open(western)
    page.press("Open as Western text")
    page.expect(SENTENCE, "Café news", markup)
    page.fill("words", "30")
    page.expect_part(SUMMARY, markup)
    assert page.all("body :is(img, b, i, script)") == []

    page.run(
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], "page.html"));
        document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }))""",
        "<html><nav>Home</nav><h1>Floods</h1><p>The river <em>rose</em>.</p></html>",
    )
    page.expect(SENTENCE, "Floods", "The river rose.")
    (old := tmp_path / "old.doc").write_bytes(b"old")
    page.open(old)
    page.expect_part("#problem-text", "old.doc is an old Word file")
    page.expect(SENTENCE, "Floods", "The river rose.")

    page.press("Open another")
    page.fill("text", "Half a thought")
    page.reload()
    assert page.find("#text").get_property("value") == "Half a thought"
    page.expect("#recent button", "page.html", western.name)
    page.press(western.name)
    page.expect(SENTENCE, "Café news", markup)
    page.press("Clear everything")
    page.driver.switch_to.alert.accept()
    page.expect("#document-title", "Document")
    kept = "return import('./static/store.js').then(it => it.keptWork())"
    until(lambda: page.run(kept), [])


def test_a_source_names_its_section_and_a_pasted_table_keeps_its_headings(visit, bart_server):
    page = visit(bart_server)
    page.paste("# Fleet\n\nDepot\tVehicle\tFault\nNorth\tVan 15\tOil leak\nSouth\tVan 2\tFlat tyre")
    page.expect_part(SENTENCE, "Depot: South; Vehicle: Van 2; Fault: Flat tyre")
    page.find('#answer .source[title="Sentence 3, under “Fleet”"]')


def test_work_that_a_release_saved_opens_whole(visit, bart_server):
    saved = json.loads((ROOT / "tests/stored/page-v1.json").read_text(encoding="utf-8"))
    typed, pdf, article = saved
    page = visit(bart_server)
    # The database as that release made it, whatever the page does today.
    page.driver.get(f"{bart_server.url}/static/example.txt")
    page.driver.execute_async_script(
        """const [saved, done] = arguments;
        sessionStorage.clear();
        indexedDB.deleteDatabase("gsum");
        const opening = indexedDB.open("gsum", 1);
        opening.onupgradeneeded = () => {
          const store = opening.result.createObjectStore("work", { keyPath: "id" });
          store.createIndex("used", "used");
          for (const work of saved) store.put(work);
        };
        opening.onsuccess = () => done(opening.result.close());""",
        saved,
    )
    page = Page(page.driver, bart_server.url, DESKTOP)
    assert page.find("#text").get_property("value") == typed["typed"]
    for work in (pdf, article):
        page.press(work["name"])
        page.expect(SENTENCE, *work["document"]["sentences"])
        page.expect_part("#facts", "2 pages" if work is pdf else "words")
        page.expect(CHOSEN, *(SENTENCES[number - 1] for number in work["highlight"]))
        for name, text in work["wishes"].items():
            assert page.find(f"#{name}").get_property("value") == text
        earlier = page.find("#earlier").get_property("textContent")
        for summary in work["summaries"]:
            assert all(part in earlier for part in (summary["text"], *summary["notes"]))
        page.press("Open another")


def test_evidence_is_brought_into_view_on_a_late_page_of_a_long_pdf(visit, bart_server, tmp_path):
    canvas, far = Canvas(str(path := tmp_path / "long.pdf")), "Nine penguins escaped from the zoo."
    for number in range(1, 41):
        text = canvas.beginText(72, 700)
        text.textLines([f"In week {number * 20 + at}, the dam held once more." for at in range(20)])
        text.textLines([far, "It held again.", "So it went on.", "All was well."] * (number == 33))
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    page = visit(bart_server)
    page.fill("focus", "penguins")
    page.open(path)
    page.expect_part("#facts", "40 pages")
    page.expect_part(SUMMARY, far)
    is_drawn = "return arguments[0].checkVisibility({ contentVisibilityAuto: true })"
    assert not page.run(is_drawn, page.find(".block:last-child .sentence"))
    page.run("arguments[0].focus()", page.find('#answer .source[title$="page 33"]'))
    page.expect(".lit", far)
    until(lambda: page.is_in_sight(page.find(".lit")))


@both_sizes
def test_a_bangla_headline_with_a_number_that_the_article_lacks(visit, bangla_server, size):
    page = visit(bangla_server, size)
    page.open(BANGLA)
    text = BANGLA.read_text(encoding="utf-8")
    expect_summary(page, bangla_server.summarize(text))
    assert page.all("mark, #answer .warning") == []
    page.expect_part("#answer .note", "gsum summarize --raw gives the model's own output")

    # Saved work can hold a summary that was never checked, as a raw one is not.
    page.run(
        """const send = window.fetch;
        window.fetch = (url, options) => send(url, !String(url).endsWith("stream") ? options :
          { ...options, body: JSON.stringify({ ...JSON.parse(options.body), raw: true }) })"""
    )
    page.press("Open another")
    page.open(BANGLA)
    expect_summary(page, bangla_server.summarize(text, raw=True))
    assert page.find(SUMMARY).get_attribute("lang") == "bn"
    page.expect("mark", "৯৯")
    page.expect("#answer .warning", "Warning: The document does not have “৯৯”.")
    page.expect("#state", "4 words · 1 warning")
    page.expect("#highlights", "This model takes no highlights or keywords.")
    assert page.all("[role=checkbox]") == []
    page.touch(page.find("mark"))
    page.expect(".lit", split_sentences(text)[3])
    until(lambda: page.is_in_sight(page.find(".lit")))
    assert page.violations() == []


def test_a_note_names_an_option_as_the_page_s_user_sets_it(visit, bart_server):
    page = visit(bart_server)
    page.open(BANGLA)
    page.expect_part("#answer .note", "use gsum serve --model bangla-headlines.")
    page.expect("#state", "1 note")


def test_the_accessibility_check_finds_a_fault(visit, bart_server):
    page = visit(bart_server)
    page.run("document.getElementById('open').textContent = ''")
    assert [rule for rule, _ in page.violations()] == ["button-name"]


@both_sizes
def test_checking_someone_elses_summary(visit, stage, monkeypatch, size):
    wrong = "The storm damaged <b>9,000</b> homes."
    judge = SimpleNamespace(premise_words=230, margin=lambda *_: -1)
    monkeypatch.setattr(Judges, "_judge", property(lambda _: judge))
    stage.loaded.set()
    page = visit(stage, size)
    page.paste(ARTICLE)
    page.press("Check someone")
    page.fill("claims", f"{SENTENCES[15]} {wrong}")
    page.find("#check button").click()
    page.expect("#verdicts strong", "Follows", "Does not follow")
    page.expect("#verdicts .sentence", SENTENCES[15], wrong)
    page.expect_part("#verdicts", "Did not find “9,000” in the document.")
    page.expect_part("#verdicts", f"Sentence 16: “{SENTENCES[15]}”")
    assert page.violations() == []
    page.touch(page.find("#verdicts .source"))
    page.expect(".lit", SENTENCES[15])

    page.fill("claims", "Another text.")
    page.expect("#verdicts li")
    page.reload()
    assert page.find("#claims").get_property("value") == "Another text."


def test_the_page_names_its_chat_server_and_offers_no_strength(visit):
    with chat_server() as server:
        server.replies = [saying(SENTENCES[3])]
        model = Summarizer.from_pretrained("talker", writer_url=server.url)
        with Stage(model).running() as stage:
            stage.loaded.set()
            page = visit(stage)
            page.paste(ARTICLE)
            page.expect_part(SUMMARY, SENTENCES[3])
            page.expect_part("#model", "gets your text at 127.0.0.1")
            page.fill("words", "20")
            assert not page.find("#strength").is_displayed()
