"""The page loses no work, and shows none as current that is not. The texts are model-written."""

import json

import pytest
from browsers import until
from test_page import ANSWER, ARTICLE, CHOSEN, LATEST, SENTENCE, SENTENCES
from toy_task import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
SAVED = json.loads((ROOT / "tests/stored/page-v1.json").read_text(encoding="utf-8"))
FERRY = "The ferry will stop running in November."
# As a tab that the browser has put to sleep hears nothing of the others.
SAY_NOTHING = "BroadcastChannel.prototype.postMessage = () => {}"
either_way = pytest.mark.parametrize("script", ["", SAY_NOTHING], ids=["told", "untold"])


def clear_everything(page):
    page.press("All")
    page.press("Clear everything")
    page.driver.switch_to.alert.accept()
    until(page.kept, [])


def test_work_that_a_release_saved_opens_whole(visit, bart_server):
    typed, pdf, article = SAVED
    page = visit(bart_server, SAVED)
    page.press(typed["typed"])
    until(lambda: page.value("text"), typed["typed"])
    for work in (pdf, article):
        page.press(work["name"])
        page.expect(SENTENCE, *work["document"]["sentences"])
        page.expect("#sentences .page", *(f"Page {each}" for each in work["document"]["pages"]))
        page.expect(CHOSEN, *(SENTENCES[number - 1] for number in work["highlight"]))
        assert {name: page.value(name) for name in work["wishes"]} == work["wishes"]
        page.expect(".entry > .prose", *(each["text"] for each in work["summaries"]))
        page.expect(".note", *(f"Note: {n}" for each in work["summaries"] for n in each["notes"]))
    page.expect(".entry h3", "Who is against the plan?", "Summary")
    unused = {"used": 0}
    assert [each | unused for each in page.kept()] == [each | unused for each in SAVED[::-1]]


@either_way
def test_two_tabs_keep_each_other_s_questions(visit, bart_server, script):
    page = visit(bart_server)
    page.run(script)
    page.paste(ARTICLE)
    page.find(ANSWER)
    page.fill("focus", "Half a quest")
    with page.another_tab() as other:
        other.run(script)
        other.ask("hospital")
        other.expect_part(ANSWER, "hospital")
        other.fill("focus", "The other's")
    page.reload()
    page.run(script)
    assert page.value("focus") == "Half a quest"
    with page.another_tab() as other:
        other.run(script)
        other.ask("library")
        other.expect_part(ANSWER, "library")
    page.ask("otters")
    page.expect(".entry h3", "otters", "library", "hospital", "Summary")
    page.find(ANSWER)
    page.reload()
    page.expect(".entry h3", "otters", "library", "hospital", "Summary")
    assert len(page.all(".entry > .prose")) == 4


@either_way
def test_two_tabs_keep_each_other_s_texts(visit, bart_server, script):
    page = visit(bart_server)
    page.fill("text", "Half a thought")
    with page.another_tab() as other:
        other.paste(FERRY)
        other.find(ANSWER)
    page.reload()
    assert page.value("text") == "Half a thought"

    page.press("The ferry")
    page.press("Edit")
    page.fill("text", f"{FERRY} Mine.")
    with page.another_tab() as other:
        other.run(script)
        other.press("The ferry")
        until(lambda: other.value("text"), f"{FERRY} Mine.")
        other.fill("text", f"{FERRY} Theirs.")
    page.fill("text", f"{FERRY} Still mine.")
    page.expect_part("#notice", "yours is kept as a document of its own")
    page.reload()
    assert page.value("text") == f"{FERRY} Still mine."
    wanted = {"Half a thought", f"{FERRY} Theirs.", f"{FERRY} Still mine."}
    assert {work["typed"] for work in page.kept()} == wanted


@either_way
def test_what_is_cleared_stays_cleared(visit, bart_server, script):
    page = visit(bart_server)
    page.paste(ARTICLE)
    page.find(ANSWER)
    with page.another_tab() as other:
        other.run(script)
        clear_everything(other)
    page.fill("focus", "Why?")
    page.expect("#notice", "The document that was here has been removed.")
    page.expect(f"{SENTENCE}, .entry, #shelf button")
    page.reload()
    assert page.kept() == []


def test_an_edit_outdates_answers_and_keeps_or_loses_a_highlight(visit, bart_server):
    page = visit(bart_server)
    page.paste(ARTICLE)
    page.find(ANSWER)
    for number in (2, 4, 16):
        page.touch(page.all(SENTENCE)[number - 1])
    page.press("Edit")
    assert page.all(".warning") == []
    edited = f"A new title\n{ARTICLE}".replace("640 homes", "641 homes").replace(SENTENCES[15], "")
    page.fill("text", edited)
    page.reload()
    page.expect(".warning", outdated := "Warning: This is out of date: the text has been edited.")

    page.paste(edited)
    page.expect(CHOSEN, SENTENCES[1], SENTENCES[3].replace("640", "641"))
    lost = "The highlight on “A public exhibition of the design…” went with your edit."
    page.expect("#notice p", lost)
    page.expect(ANSWER, bart_server.summarize(edited, highlight=[3, 5]))
    page.reload()
    page.expect(".entry:last-child .warning", outdated)
    assert page.all(f"{LATEST} .warning, .stale .source") == []
    assert page.violations() == []


def test_half_a_question_waits_in_its_box(visit, stage):
    stage.loaded.set()
    page = visit(stage)
    page.fill("focus", "Who is ag")
    page.reload()
    page.paste(ARTICLE)
    page.find(ANSWER)
    page.reload()
    page.find("[role=checkbox]")
    assert page.value("focus") == "Who is ag"
    assert (page.texts(".entry h3"), len(stage.documents)) == (["Summary"], 1)


def test_a_text_pasted_over_a_file_is_a_document_of_its_own(visit, bart_server):
    page = visit(bart_server)
    page.open(ROOT / "examples/article.txt")
    page.find(ANSWER)
    page.press("Edit")
    page.paste(FERRY)
    page.expect("#shelf button", "article.txt", "The ferry will stop running in…")
    page.expect(".entry > .prose:not(.draft)", FERRY)
    page.press("article.txt")
    page.expect(SENTENCE, *SENTENCES)
    assert len(page.all(".entry:not(.stale)")) == 1

    # A report that is written to the same template has most of the same sentences.
    page.press("Edit")
    page.run("text.select(); text.dispatchEvent(new Event('paste'))")
    page.paste(ARTICLE.replace("640", "12"))
    until(lambda: len(page.kept()), 3)


def test_only_what_is_chosen_is_removed_however_much_is_kept(visit, bart_server):
    pdf = SAVED[1]
    answers = [pdf["summaries"][0] | {"key": str(number)} for number in range(60)]
    many = [pdf | {"id": f"1{n:02}", "name": f"{n}.pdf", "summaries": answers} for n in range(30)]
    page = visit(bart_server, many)
    page.ask("ferry")
    page.expect_part(ANSWER, "ferry")
    page.press("Add")
    page.paste(FERRY)
    page.find(ANSWER)
    assert [len(work["summaries"]) for work in page.kept()] == [1, 61] + [60] * 29
    page.press("All")
    page.all("#choices label")[2].click()
    page.find("#remove").click()
    page.driver.switch_to.alert.accept()
    until(
        lambda: {each["name"] for each in many} - {each["name"] for each in page.kept()}, {"2.pdf"}
    )


def test_a_browser_that_cannot_keep_work_says_so_until_it_has(visit, bart_server):
    page = visit(bart_server)
    page.run("window.put = IDBObjectStore.prototype.put")
    page.run("IDBObjectStore.prototype.put = function () { this.transaction.abort() }")
    page.paste(FERRY)
    page.expect(ANSWER, FERRY)
    page.press("Add")
    page.await_saving()
    page.expect_part("#unkept", "This browser cannot keep your work")
    page.run("IDBObjectStore.prototype.put = put")
    page.fill("focus", "Why?")
    page.expect("#unkept")
    assert [work["summaries"][0]["text"] for work in page.kept()] == [FERRY]


def test_a_tab_leaves_alone_what_it_did_not_change(visit, bart_server):
    page = visit(bart_server)
    page.paste(ARTICLE)
    page.find(ANSWER)
    with page.another_tab() as other:
        other.touch(other.find("[role=checkbox]"))
        other.fill("claims", "A summary.")
    page.fill("focus", "Why?")
    page.reload()
    page.expect(CHOSEN, SENTENCES[0])
    assert (page.value("claims"), page.value("focus")) == ("A summary.", "Why?")

    page.press("Add")
    page.fill("text", "Half a thought")
    with page.another_tab() as other:
        other.press("Half a thought")
        until(lambda: other.value("text"))
        other.fill("text", "")
    page.expect_part("#notice", "yours is kept")
    page.reload()
    assert page.value("text") == "Half a thought"


def test_asking_again_during_an_edit_follows_the_highlight(visit, bart_server):
    page = visit(bart_server, SAVED[2:])
    page.press("Edit")
    page.fill("text", f"A new title\n{ARTICLE}")
    page.press("Ask again")
    page.expect(CHOSEN, SENTENCES[10])
    until(lambda: page.kept()[0]["summaries"][0]["request"]["highlight"], [12])
