"""Mail and its threads, as .eml, .msg and text. The messages are model-written."""

from datetime import datetime
from email.message import EmailMessage

import outlook_file as msg
import pytest
from saved_documents import read, said

from guided_fairseq import Document, InputError

NEW, OLD, OLDEST = "Make it forty crêpes.", "Is thirty enough?", "We need lunch."
HEAD = "From: Café Owner; Date: 5 May 2026 08:30; Subject: Re: Lunch"
THREADS = {
    "Gmail's text": (
        f"{NEW}\n\nOn Mon, May 4, 2026 at 4:10 PM Cook <\ncook@example.org> wrote:\n\n> {OLD}\n>\n"
        f'> Am 03.05.2026 um 09:00 schrieb "Clerk" <clerk@example.org>:\n>> {OLDEST}\n'
    ),
    "Outlook's text": (
        f"{NEW}\n\n-----Original Message-----\nFrom: Cook [mailto:cook@example.org]\n"
        f"Sent: May 4, 2026 at 4:10 PM\nTo: Clerk;\n Waiter\nSubject: Lunch\n\n{OLD}\n\n"
        f"{'_' * 32}\nVon: Clerk\nGesendet: 03.05.2026\nBetreff: Lunch\n\n{OLDEST}\n"
    ),
    "Gmail's HTML": (
        f"<div>{NEW}</div><div>On Mon, May 4, 2026 at 4:10\u202fPM Cook &lt;<a>c@example.org</a>"
        f"&gt; wrote:<br></div><blockquote class=gmail_quote><div>{OLD}</div><blockquote type=cite>"
        f"On 03.05.2026 09:00, Clerk wrote:<br><br>{OLDEST}</blockquote></blockquote>"
    ),
    "Outlook's HTML": (
        f"<p>{NEW}<hr><p><b>From:</b> Cook<br><b>Sent:</b> May 4, 2026 at 4:10 PM<br>"
        f"<b>Subject:</b> Lunch<p>{OLD}<p><b>From:</b> Clerk<br><b>Date:</b> 03.05.2026<p>{OLDEST}"
    ),
}


def mail(body, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Café Owner <owner@example.org>", "Re: Lunch"
    message["Date"] = "Tue, 05 May 2026 08:30:00 +0200"
    message.set_content(body, subtype="html" if body.startswith("<") else "plain", **options)
    return message


def outlook(body, more=()):
    text = {msg.HTML: body.encode(), msg.CODE_PAGE: 65001} if body[0] == "<" else {msg.BODY: body}
    head = {
        msg.SENDER: "Café Owner",
        msg.SUBJECT: "Re: Lunch",
        msg.SENT: datetime(2026, 5, 5, 8, 30),
    }
    return msg.outlook_file(head | text | dict(more))


def bodies(document):
    found = (each for each in document.sentences if not each.text.startswith(("From:", "To:")))
    return [(sentence.block.speaker, sentence.text) for sentence in found]


@pytest.mark.parametrize("program", THREADS)
@pytest.mark.parametrize("name", ["a.eml", "a.msg", "eml", "msg"])
def test_a_thread_becomes_its_messages(tmp_path, program, name):
    content = bytes(mail(THREADS[program])) if "eml" in name else outlook(THREADS[program])
    document = read(tmp_path, name, content)
    expected = [("Café Owner", NEW), ("Cook", OLD), ("Clerk", OLDEST)]
    assert bodies(document) == bodies(Document(str(document))) == expected
    heads = {sentence.text: sentence.block.heading for sentence in document.sentences}
    assert heads[NEW].replace(" UTC", "") == HEAD
    assert "May 4, 2026 at 4:10 PM" in heads[OLD] and "03.05.2026" in heads[OLDEST]


def test_an_answer_between_quoted_lines_stays_beside_its_question(tmp_path):
    body = f"On 4 May 2026, Cook wrote:\n> {OLD}\n\nNo.\n\n> And tea?\n\nYes."
    assert bodies(read(tmp_path, "a.eml", bytes(mail(body)))) == [
        *[("Cook", OLD), ("Café Owner", "No."), ("Cook", "And tea?"), ("Café Owner", "Yes.")]
    ]


def test_a_quoted_copy_is_left_out(tmp_path):
    text = (
        f"From: Cook\nDate: 4 May 2026\n\n{OLD}\nSay soon.\n\n"
        f"From: Clerk\nDate: 5 May 2026\n\n{NEW}\n\n"
        f"On Mon, 4 May 2026 at 16:10, Cook <cook@example.org> wrote:\n> {OLD} Say\n> soon."
    )
    assert bodies(read(tmp_path, "a.txt", text)) == [
        ("Cook", OLD),
        ("Cook", "Say soon."),
        ("Clerk", NEW),
    ]


def test_a_ticket_in_a_mail_is_no_earlier_message(tmp_path):
    document = read(
        tmp_path, "a.eml", bytes(mail("From: Leith\nTo: Oban\nDate: 9 May\n\nHi\n\nGo."))
    )
    assert {(each.block.speaker, each.block.heading) for each in document.sentences[1:]} == {
        ("Café Owner", HEAD)
    }


def test_two_equal_answers_are_both_kept(tmp_path):
    text = "".join(f"From: Cook\nDate: {day} May 2026\n\nAgreed.\n\n" for day in (4, 9))
    assert bodies(read(tmp_path, "a.txt", text)) == [("Cook", "Agreed.")] * 2


@pytest.mark.parametrize("packing", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_one_of_two_bodies_is_read_and_attachments_are_named(tmp_path, packing, charset):
    message = mail(NEW, cte=packing, charset=charset)
    message.add_alternative(f"<p>{NEW}", subtype="html", cte=packing, charset=charset)
    message.add_attachment("Prices.", filename="menu.txt")
    document = read(tmp_path, "a.eml", bytes(message))
    assert said(document) == [HEAD, NEW]
    assert document.gaps == ["its attachment menu.txt was not read"]


def test_an_attached_mail_is_read_too(tmp_path):
    message = mail("See this.")
    message.add_attachment(mail(OLD))
    assert [text for _, text in bodies(read(tmp_path, "a.eml", bytes(message)))] == [
        "See this.",
        OLD,
    ]


def test_a_space_at_the_end_of_a_field_changes_nothing(tmp_path):
    content = bytes(mail(NEW, cte="base64")).replace(b"base64\n", b"BASE64 \n")
    assert said(read(tmp_path, "a.eml", content)) == [HEAD, NEW]


def test_flowed_lines_are_joined(tmp_path):
    message = mail("Ask the Head \nChef.\nThanks", params={"format": "flowed"})
    assert said(read(tmp_path, "a.eml", bytes(message)))[1:] == ["Ask the Head Chef.", "Thanks"]


def cut_short():
    message = mail(NEW)
    message.add_alternative(f"<p>{NEW}", subtype="html")
    return bytes(message)[:-50]


BAD = {
    "cut.eml": (cut_short, "cut short"),
    "prose.eml": (lambda: "Rain fell.", "not a mail"),
    "sealed.eml": (lambda: "From: Cook\nContent-Type: application/pkcs7-mime\n\nMIAG", "encrypted"),
    "cut.msg": (lambda: outlook(NEW * 40)[:-1500], "cut short"),
    "text.msg": (lambda: bytes(mail(NEW)), r"name it \.eml"),
    "word.msg": (lambda: msg.compound_file({"WordDocument": b"Rain."}), "not a mail of Outlook"),
    "sealed.msg": (lambda: outlook(NEW, {msg.CLASS: "IPM.Note.SMIME"}), "encrypted"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_mail_is_refused_with_its_cause(tmp_path, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, name, content())
