"""Writes PDFs with ReportLab and with Chromium, and reads them back."""

import io
import os
import shutil
import subprocess

from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import SimpleDocTemplate
from web.browsers import CHROMIUM_FLAGS

from guided_fairseq import read_document


def typeset(*story, **options):
    SimpleDocTemplate(file := io.BytesIO(), invariant=True, **options).build(list(story))
    return file.getvalue()


def painted(*pages):
    """Each page is a function that draws on a canvas of A4, in type of 10 points."""
    canvas = Canvas(file := io.BytesIO(), invariant=True)
    for paint in pages:
        canvas.setFont("Helvetica", 10)
        paint(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def write(canvas, lines, left=90, top=700, step=13):
    for at, line in enumerate(lines):
        canvas.drawString(left, top - step * at, line)


def printed(html, folder, missing):
    """As a browser saves a page."""
    browser = shutil.which("chromium") or missing("Chromium")
    (folder / "page.html").write_text(f"<!DOCTYPE html><meta charset=utf-8>{html}", "utf-8")
    options = [*CHROMIUM_FLAGS, "--no-pdf-header-footer"] + ["--no-sandbox"] * (os.geteuid() == 0)
    places = [f"--user-data-dir={folder}/profile", f"--print-to-pdf={folder}/page.pdf"]
    command = [browser, *options, *places, folder / "page.html"]
    subprocess.run(command, check=True, capture_output=True, timeout=120)
    return (folder / "page.pdf").read_bytes()


def read(content, folder):
    (folder / "sample.pdf").write_bytes(content)
    return read_document(folder / "sample.pdf")


def blocks(content, folder):
    return read(content, folder).split("\n\n")
