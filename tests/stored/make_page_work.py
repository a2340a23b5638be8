"""Uses the page in Chromium, and prints what the browser then keeps. The text is model-written.

PYTHONPATH=tests:tests/web python tests/stored/make_page_work.py > tests/stored/NAME.json
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from browsers import DESKTOP, Page, launch, until
from reportlab.pdfgen.canvas import Canvas
from toy_task import ROOT


def await_summaries(page, count):
    until(lambda: len(page.all(".entry > .prose:not(.draft)")), count)


def use(page, folder):
    page.paste((ROOT / "examples/article.txt").read_text(encoding="utf-8"))
    await_summaries(page, 1)
    for name, text in {"words": "40", "keywords": "otters, penguins", "avoid": "tax"}.items():
        page.fill(name, text)
    page.touch(page.all("#sentences .sentence")[10])
    page.ask("Who is against the plan?")
    await_summaries(page, 2)

    canvas = Canvas(str(folder / "ferry.pdf"))
    for line in ("The ferry will stop running in November.", "A bus will take its place."):
        canvas.drawString(72, 700, line)
        canvas.showPage()
    canvas.save()
    page.open(folder / "ferry.pdf")
    page.expect_part("#facts", "2 pages")
    await_summaries(page, 1)

    page.press("Add")
    page.fill("text", "Half a thought")
    return until(page.kept, lambda kept: len(kept) == 3)


serve = [sys.executable, "-m", "guided_fairseq", "serve", "--port", "0"]
with (
    tempfile.TemporaryDirectory() as folder,
    subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server,
    launch("chromium", folder, sys.exit) as driver,
):
    try:
        url = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        print(json.dumps(use(Page(driver, url, DESKTOP), Path(folder)), indent=1))
    finally:
        server.kill()
