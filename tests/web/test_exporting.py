"""Saved answers, as other programs read them."""

import io

import mammoth
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from guided_fairseq.web.bodies import Paragraph
from guided_fairseq.web.exporting import FORMATS

KINDS = ["title", "heading", "text", "item", "quote", "warning"]
PIECES = [*"\\`*_[]()<>#&|~$-+=!.:\n\t a", "1", "1. ", "&amp;", "<b>", "---", "    ", "http://a.b"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join).filter(str.strip), st.sampled_from(KINDS))
def test_text_stays_text_in_markdown(text, kind):
    text = f"Warning: {text} a" if kind == "warning" else text
    made = FORMATS["md"][1]([Paragraph(kind=kind, text=text)]).decode()
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(made)
    (inline,) = (each for each in blocks if each.type == "inline")
    assert "".join(each.content for each in inline.children) == " ".join(text.split())
    assert {each.type for each in inline.children} <= {"text", "strong_open", "strong_close"}


def test_a_word_file_has_its_styles_and_takes_any_character(bart_server):
    texts = ["ferry.pdf", "Why?", "A <b>bus</b>\x00\x0bবাস.", "One", "Quoted", "Warning: old"]
    paragraphs = [{"kind": kind, "text": text} for kind, text in zip(KINDS, texts, strict=True)]
    got = bart_server.client.post("/api/export", json={"format": "docx", "paragraphs": paragraphs})
    assert mammoth.convert_to_html(io.BytesIO(got.content)).value == (
        "<p>ferry.pdf</p><h1>Why?</h1><p>A &lt;b&gt;bus&lt;/b&gt; বাস.</p><ul><li>One</li></ul>"
        "<p>Quoted</p><p><strong>Warning: old</strong></p>"
    )
