"""Transcripts as meeting programs save them. The talk is model-written."""

import pytest
from saved_documents import each, read, said

TALK = [("Head Chef", "The oven is out."), ("Waiter (Guest)", "Then we open at 7:30.")]
TALK += [("Head Chef", "Agreed.")]
LAYOUTS = {
    "Otter": "{name}  1:0{at}  \n{words}\n\n",
    "Teams": "{name}\t{at}:15\n{words}\n",
    "older Teams": "0:0:{at}.40 --> 0:0:{at}.900\n{name}\n{words}\n",
    "copied from Teams": "{name}\n00:1{at}\n{words}\n\n",
    "Teams' chat": "[11:5{at} AM] {name}\n{words}\n",
    "Zoom's captions": "[{name}] 14:02:0{at}\n{words}\n\n",
    "Zoom's transcript": "14:02:0{at} --> 14:02:09\n{name}: {words}\n\n",
    "Zoom's chat": "14:02:0{at} From {name} to Everyone:\n\t{words}\n",
    "time first": "[00:00:0{at}] {name}: {words}\n",
    "time after": "{name} (00:0{at}): {words}\n",
}


@pytest.mark.parametrize("program", LAYOUTS)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_each_turn_has_its_speaker_and_no_time(tmp_path, program, end):
    turns = [LAYOUTS[program].format(name=n, words=w, at=at) for at, (n, w) in enumerate(TALK)]
    text = "".join(turns) + "Transcribed by https://otter.ai"
    document = read(tmp_path, "a.txt", text.replace("\n", end))
    assert said(document) == [f"{name}: {words}" for name, words in TALK]
    assert each(document, "speaker") == [name for name, _ in TALK]
    assert set(each(document, "kind")) == {"turn"}


def test_a_sentence_goes_on_over_captions(tmp_path):
    text = "[Tutor] 09:00:01\nOpen the book at\n\n[Tutor] 09:00:04\npage nine.\n09:00:07\nRead it."
    assert read(tmp_path, "a.txt", text) == "Tutor: Open the book at page nine. Read it."


@pytest.mark.parametrize(
    "text",
    [
        "Welcome 9:00\nIn the hall.\nBreak 10:30\nTea.\nPanel 11:00\nUpstairs.\nBreak 12:30\nSoup.",
        "Red team 0:48\nBlue team 0:52\nRed team 0:55\nBlue team 0:59",
        "We left at 0:10\nIt was dark.\nWe got there at 0:50\nIt was shut.",
        "09:00:01 INFO: started\n09:00:02 INFO: listening\n09:00:07 INFO: stopped",
    ],
)
def test_other_text_keeps_its_times(tmp_path, text):
    assert read(tmp_path, "a.txt", text) == text
