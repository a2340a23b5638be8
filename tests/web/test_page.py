"""Asking on the page, in real browsers and against real servers. The texts are model-written."""

import io
from types import SimpleNamespace

import docx
import pytest
from browsers import OTHER_HOST, until
from chat_stand_in import chat_server, saying
from fastapi import HTTPException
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
LATEST, SENTENCE, CHOSEN = ".entry:first-child", "#sentences .sentence", "[aria-checked=true]"
ANSWER = f"{LATEST} > .prose:not(.draft)"


def test_asking_looking_up_and_saving(visit, bart_server):
    page = visit(bart_server)
    assert page.violations() == []
    page.paste(ARTICLE)
    page.expect(SENTENCE, *SENTENCES)
    page.expect(ANSWER, plain := bart_server.summarize(ARTICLE))
    page.expect_part(".note", "unset that variable. Then start gsum serve again")

    page.ask("Which volcano erupted?")
    page.expect(ANSWER, "The document does not say.")
    assert page.is_in_sight(page.find(f"{ANSWER} p"))

    page.touch(page.all(SENTENCE)[13])
    asked = {"words": 25, "keywords": "penguins", "avoid": "tax", "strength": 0.9}
    for name, value in asked.items():
        page.fill(name, str(value))
    page.expect_part("#strength-hint", "How closely")
    assert not page.is_phone or page.small_targets() == []
    page.ask(topic := "exhibition at the library")
    wanted = bart_server.explain(ARTICLE, focus=topic, highlight=[14], **asked)
    page.expect(ANSWER, wanted.text)
    page.expect(".entry h3", topic, "Which volcano erupted?", "Summary")
    assert page.is_in_sight(page.find(f"{ANSWER} .sentence"))
    assert len(page.all(f"{LATEST} .note")) == len(wanted.notes) + 1

    page.run("sentences.scrollTop = 0")
    page.touch(page.all(f"{ANSWER} .sentence")[-1])
    page.expect(".lit", SENTENCES[15])
    until(lambda: page.is_in_sight(page.find(".lit")))
    page.press("Quotations")
    page.expect_part(f"{LATEST} blockquote", SENTENCES[15])
    assert page.violations() == []
    assert not page.is_phone or page.small_targets() == []
    assert page.run("return document.documentElement.scrollWidth") == page.size[0]

    markdown = page.saved("Save as Markdown", ".md").decode()
    word = docx.Document(io.BytesIO(page.saved("Save as Word", ".docx"))).paragraphs
    for text in markdown, "\n".join(each.text for each in word):
        parts = [plain[:40], "volcano", "does not say", topic, 'Note: Did not find "penguins"']
        places = [text.index(part) for part in [*parts, f"Sentence 16: {SENTENCES[15]}"]]
        assert places == sorted(places)

    page.reload()
    page.expect(ANSWER, wanted.text)
    page.expect(CHOSEN, SENTENCES[13])
    page.all(".entry:last-child .actions button")[1].click()
    page.expect(CHOSEN)
    page.fill("bullets", "2")
    page.ask("")
    points = bart_server.summarize(ARTICLE, bullets=2).splitlines()
    page.expect(f"{ANSWER} li", *(point.removeprefix("- ") for point in points))


def test_the_keyboard_alone(visit, bart_server):
    page = visit(bart_server)

    def reach(label, *keys):
        named = "const it = document.activeElement; return it.id || it.textContent"
        for _ in range(40):
            if page.run(named) == label:
                return
            page.keys(*keys, Keys.TAB)
        raise AssertionError(f"Tab never reached {label}")

    assert page.driver.switch_to.active_element == page.find("#text")
    page.fill("text", ARTICLE)
    page.keys(Keys.CONTROL, Keys.ENTER)
    page.find(ANSWER)
    page.find("[role=checkbox]")
    page.keys(Keys.SHIFT, Keys.TAB)
    for key in [Keys.UP, Keys.DOWN, Keys.SPACE, Keys.DOWN, Keys.DOWN, " ", Keys.END, Keys.ENTER]:
        page.keys(key)
    reach("more")
    page.keys(Keys.ENTER)
    reach("bullets")
    page.keys("3", Keys.ENTER)
    points = bart_server.summarize(ARTICLE, highlight=[2, 4, 16], bullets=3).splitlines()
    page.expect(f"{ANSWER} li", *(point.removeprefix("- ") for point in points))
    reach("Copy")
    assert page.texts(".lit")
    page.keys(Keys.ENTER)
    page.expect("#state", "Copied")
    reach("Remove")
    page.keys(Keys.ENTER)
    assert page.driver.switch_to.active_element == page.find(".entry:only-child h3")
    reach("manage", Keys.SHIFT)
    page.keys(Keys.ENTER)
    reach("forget")
    page.keys(Keys.ENTER)
    page.driver.switch_to.alert.accept()
    page.expect("#shelf button")


def test_a_draft_is_marked_and_a_stopped_question_gets_no_other_s_answer(visit, stage):
    page = visit(stage)
    page.expect("#loading-text", "Downloading test/small-bart, only this once: 100 of 400 MB")
    page.expect_part("#loading-hint", "If it stops, check the connection")
    assert page.find("progress").get_property("position") == 0.25
    page.paste(ARTICLE)
    whole = stage.summarize(ARTICLE, raw=True, long=True)
    stage.most_steps = stage.steps * 3 // 2  # half-way through a search of the same length
    stage.loaded.set()
    page.expect(".entry .state", "Draft, not yet checked… Writing…")
    assert 0 < len(page.texts(".draft")[0].split()) < len(whole.split())
    assert page.texts(".entry button, #saving button") == ["Stop"]
    stage.most_steps = None
    page.expect(ANSWER, first := stage.summarize(ARTICLE))

    stage.most_steps = stage.steps + 60
    page.ask("hospital")
    page.expect_part(".entry .state", "Draft, not yet checked…")
    page.press("Stop")
    stage.await_cancelling()
    stage.most_steps = None
    for _ in range(2):
        page.expect(f"{LATEST} > :is(h3, p, .prose)", "hospital", "Stopped.")
        page.expect(".entry:last-child > :is(h3, p, .prose)", "Summary", first)
        page.reload()
    page.press("Ask again")
    page.expect(ANSWER, stage.summarize(ARTICLE, focus="hospital"))
    page.expect(".entry h3", "hospital", "Summary")


def test_an_answer_goes_to_its_own_document_though_another_is_shown(visit, stage):
    page = visit(stage)
    page.paste(ARTICLE)
    page.ask("hospital")
    page.expect(".entry .failed", "Stopped, so as not to keep you waiting.")
    page.press("Add")
    page.paste("The ferry stops.")
    stage.loaded.set()
    page.expect(".entry > .prose:not(.draft)", "The ferry stops.")
    page.press("A riverside")
    page.expect(ANSWER, stage.summarize(ARTICLE, focus="hospital"))


def test_a_question_waits_for_the_file_that_is_opening(visit, bart_server):
    page = visit(bart_server)
    page.run(
        """const [send, held] = [window.fetch, new Promise((go) => (window.release = go))];
        window.fetch = (url, options) =>
          (url.includes("read?") ? held : Promise.resolve()).then(() => send(url, options))"""
    )
    page.open(ROOT / "examples/article.txt")
    page.ask("hospital")
    page.run("release()")
    page.expect(".entry h3", "hospital", "Summary")
    page.expect_part(ANSWER, "hospital")


def test_the_page_goes_on_with_a_server_that_was_started_again(visit, stage):
    page = visit(stage)
    until(lambda: len(stage.model._worker._waiting))
    stage.model._worker._waiting[0].end(HTTPException(503, "The model did not load."))
    page.expect("#problem-text", "The model did not load.")
    stage.model.name = "test/another"
    stage.loaded.set()
    page.paste(ARTICLE)
    page.find(ANSWER)
    page.find("[role=checkbox]")
    assert page.kept()[0]["summaries"][0]["model"] == "test/another"


def test_a_failure_is_told_in_the_page_s_words_and_loses_nothing(visit, stage, tmp_path):
    stage.loaded.set()
    page = visit(stage)
    page.paste("Fail.")
    page.expect(".entry .failed", "The server failed. Its terminal shows why.")
    page.press("Ask again")
    until(lambda: stage.documents, ["Fail."] * 2)
    page.fill("keywords", "a," * 101)
    page.ask("Why?")
    page.expect(f"{LATEST} .failed", "“Keywords” can have 100 items. Give less.")
    page.fill("words", "0.5")
    page.ask("How?")
    assert page.driver.switch_to.active_element == page.find("#words")
    assert (page.value("focus"), len(page.all(".entry"))) == ("How?", 2)
    (table := tmp_path / "rows.csv").write_text("id,text\n1,Hello.")
    page.open(table)
    page.expect_part("#problem-text", "Copy its cells and paste them")
    page.expect(SENTENCE, "Fail.")
    page.open(BANGLA)
    page.expect_part(".note", "use “gsum serve --model bangla-headlines” in a terminal.")


def test_a_keyword_that_stands_only_beside_an_avoided_word_gets_a_true_note(visit, bart_server):
    page = visit(bart_server)
    page.fill("keywords", "jobs")
    page.fill("avoid", "subsidy")
    page.paste(f"{ARTICLE}\nA subsidy will create 200 jobs.")
    note = 'Did not find "jobs" in what “Words to avoid” leaves of this document'
    page.expect_part(".note", note)


def test_files_open_as_text_and_can_be_asked_together(visit, bart_server, tmp_path):
    page = visit(bart_server)
    markup = "<img src=x onerror=alert(1)> met <b>Ann</b> &amp; <script>alert(2)</script> left."
    western = tmp_path / "<i>western.txt"
    western.write_bytes(f"Café news\r\n{markup}".encode("cp1252"))
    page.open(western)
    page.press("Open as Western text")
    page.expect(SENTENCE, "Café news", markup)
    page.expect_part(ANSWER, markup)
    assert page.all("body :is(img, b, i, script)") == []

    page.run(
        """const dataTransfer = new DataTransfer();
        for (const [name, text] of arguments[0]) dataTransfer.items.add(new File([text], name));
        document.dispatchEvent(Object.assign(new Event("drop"), { dataTransfer }))""",
        [
            ("page.html", "<html><nav>Home</nav><h1>Floods</h1><p>The river <em>rose</em>.</p>"),
            ("old.doc", "old"),
            ("town.txt", ARTICLE),
        ],
    )
    page.expect(SENTENCE, "Floods", "The river rose.")
    page.expect_part("#problem-text", "old.doc is an old Word file")
    page.expect("#shelf button", western.name, "page.html", "town.txt")
    page.press("Ask them together")
    page.expect("#sentences .page", "page.html", "town.txt")
    page.ask("exhibition at the library")
    page.expect_part(ANSWER, f"town.txt: {SENTENCES[15]}")
    page.touch(page.all(f"{ANSWER} .sentence")[-1])
    page.expect(".lit", SENTENCES[15])

    page.press("All")
    for box in page.all("#choices label")[:2]:
        box.click()
    assert page.violations() == []
    assert not page.is_phone or page.small_targets() == []
    page.press("Ask together")
    page.expect(SENTENCE, "Café news", markup, "Floods", "The river rose.")


def test_a_source_names_its_section_and_a_pasted_table_keeps_its_headings(visit, bart_server):
    page = visit(bart_server)
    page.paste("# Fleet\n\nDepot\tVehicle\tFault\nNorth\tVan 15\tOil leak\nSouth\tVan 2\tFlat tyre")
    page.expect_part(SENTENCE, "Depot: South; Vehicle: Van 2; Fault: Flat tyre")
    page.find('.source[title="Sentence 3, under “Fleet”"]')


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
    page.open(path)
    page.find("#reader:not([hidden])")
    assert "40 pages" in page.find("#facts").get_property("textContent")
    page.ask("penguins")
    page.expect_part(ANSWER, far)
    is_drawn = "return arguments[0].checkVisibility({ contentVisibilityAuto: true })"
    assert not page.run(is_drawn, page.find(".block:last-child .sentence"))
    page.run("arguments[0].focus()", page.find('.source[title$="page 33"]'))
    page.expect(".lit", far)
    until(lambda: page.is_in_sight(page.find(".lit")))


def test_a_warning_is_in_sight_and_is_copied_and_saved(visit, bangla_server):
    page = visit(bangla_server)
    page.open(BANGLA)
    text = BANGLA.read_text(encoding="utf-8")
    page.expect(ANSWER, bangla_server.summarize(text))
    assert page.all("mark, .warning") == []
    page.expect_part(".note", "“gsum summarize --raw” in a terminal gives the model's own output")

    # Saved work can hold a summary that was never checked, as a raw one is not.
    page.run(
        """const send = window.fetch;
        window.fetch = (url, options) => send(url, !String(url).endsWith("stream") ? options :
          { ...options, body: JSON.stringify({ ...JSON.parse(options.body), raw: true }) })"""
    )
    page.ask("")
    page.expect(ANSWER, raw := bangla_server.summarize(text, raw=True))
    assert page.find(ANSWER).get_attribute("lang") == "bn"
    page.expect("mark", "৯৯")
    page.expect(".warning", warning := "Warning: Did not find “৯৯” in the document.")
    assert page.is_in_sight(page.find(".warning"))
    page.expect("#highlights", "This model takes no highlights or keywords.")
    assert page.all("[role=checkbox]") == []
    page.touch(page.find("mark"))
    page.expect(".lit", split_sentences(text)[3])
    assert page.violations() == []
    assert f"**{warning}**" in page.saved("Save as Markdown", ".md").decode()
    page.press("Copy")
    page.expect("#state", "Copied")
    assert page.clipboard() == f"{raw}\n\n{warning}"


def test_another_device_gets_in_with_the_token_and_can_copy(visit, greedy_bart):
    with Stage(greedy_bart).running(OTHER_HOST, token="a-token-for-this-test") as stage:
        stage.loaded.set()
        page = visit(stage, query="?token=a-token-for-this-test")
        assert page.driver.current_url == f"{stage.url}/"
        assert not page.run("return isSecureContext")
        page.paste("The ferry stops.")
        page.press("Copy")
        page.expect("#state", "Copied")
        assert page.clipboard().startswith("The ferry stops.\n\nNote: ")
        page.driver.delete_all_cookies()
        page.ask("Why?")
        page.expect_part(f"{LATEST} .failed", "Open the whole address that gsum serve printed")


def test_the_accessibility_check_finds_a_fault(visit, bart_server):
    page = visit(bart_server)
    page.run("document.getElementById('open').textContent = ''")
    assert [rule for rule, _ in page.violations()] == ["button-name"]


def test_checking_someone_elses_summary(visit, stage, monkeypatch):
    wrong = "The storm damaged <b>9,000</b> homes."
    judge = SimpleNamespace(premise_words=230, margin=lambda *_: -1)
    monkeypatch.setattr(Judges, "_judge", property(lambda _: judge))
    stage.loaded.set()
    page = visit(stage)
    page.paste(ARTICLE)
    page.fill("claims", f"{SENTENCES[15]} {wrong}")
    page.find("#check button").click()
    for _ in range(2):
        page.expect(".verdict", "Follows", "Does not follow")
        page.expect(".verdicts .sentence", SENTENCES[15], wrong)
        page.expect(".warning", "Warning: Did not find “9,000” in the document.")
        page.reload()
    assert page.violations() == []
    page.touch(page.find(".verdicts .source"))
    page.expect(".lit", SENTENCES[15])
    page.press("Copy")
    page.expect("#state", "Copied")
    assert f"Does not follow: {wrong}" in page.clipboard()


def test_the_page_names_its_chat_server_and_offers_no_strength(visit):
    with chat_server() as server:
        server.replies = [saying(SENTENCES[3])]
        model = Summarizer.from_pretrained("talker", writer_url=server.url)
        with Stage(model).running() as stage:
            stage.loaded.set()
            page = visit(stage)
            page.expect_part("#writer", "gets your text at 127.0.0.1")
            page.paste(ARTICLE)
            page.expect_part(ANSWER, SENTENCES[3])
            page.fill("words", "20")
            assert not page.find("#strength").is_displayed()
