"""Writes rows in each corpus's own layout, as its documentation gives it."""

import csv
import io
import json
import tarfile
from xml.sax.saxutils import escape

SPLITS = ("train", "valid", "test")
PLACES = "Alder Birch Cedar Dunes Elm Fen Glen Heath Isle Juniper Knoll Larch".split()  # noqa: SIM905


def article(number):
    """Model-written, and long enough for every corpus's filters."""
    place = PLACES[number]
    days = [
        f"On day {day} the river at {place} rose again, and crews & farmers stacked sandbags."
        for day in range(1, 16)
    ]
    summary = [f"Crews at {place} held the river back on day {day} of it." for day in range(1, 11)]
    return {"id": str(1000 + number), "source": days, "target": summary}


def articles():
    numbers = {"train": range(6), "valid": range(6, 8), "test": range(8, 12)}
    return {split: list(map(article, numbers[split])) for split in SPLITS}


def write_xsum(folder, splits):
    (folder / "bbc-summary-data").mkdir(parents=True)
    for row in (row for rows in splits.values() for row in rows):
        parts = {"URL": ["-"], "TITLE": ["Floods"], "FIRST-SENTENCE": row["target"]}
        parts["RESTBODY"] = row["source"]
        text = "\n\n".join("\n".join([f"[SN]{name}[SN]", *part]) for name, part in parts.items())
        (folder / f"bbc-summary-data/{row['id']}.summary").write_text(text + "\n")
    names = ("train", "validation", "test")
    ids = {name: [r["id"] for r in splits[s]] for name, s in zip(names, SPLITS, strict=True)}
    (folder / "XSum-TRAINING-DEV-TEST-SPLIT-90-5-5.json").write_text(json.dumps(ids))


def write_reddit(folder, splits):
    folder.mkdir(parents=True)
    posts = (
        {
            "id": row["id"],
            "selftext": "\n".join([*row["source"], "TL;DR", *row["target"]]),
            "selftext_without_tldr": "\n".join(row["source"]),
            "tldr": "\n".join(row["target"]),
        }
        for rows in splits.values()
        for row in rows
    )
    lines = "".join(json.dumps(post) + "\n" for post in posts)
    (folder / "tifu_all_tokenized_and_filtered.json").write_text(lines)


def write_wikihow(folder, splits):
    folder.mkdir(parents=True)
    with (folder / "wikihowAll.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["headline", "title", "text"])
        for row in (row for rows in splits.values() for row in rows):
            headline = "\n" + ",\n".join(row["target"])
            text = f" {row['source'][0]};\n, " + "\n\n, ".join(row["source"][1:])
            table.writerow([headline, f"How to Stop a Flood's Rise{row['id']}", text])
    for name, split in zip(("train", "val", "test"), SPLITS, strict=True):
        titles = "".join(f"HowtoStopaFloodsRise{row['id']}\n" for row in splits[split])
        (folder / f"all_{name}.txt").write_text(titles)


def nitf(row, year, section="U.S.", teaser=()):
    def paragraphs(lines):
        return "".join(f"\n<p>{escape(line)}</p>" for line in lines)

    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE nitf SYSTEM "nitf-3-3.dtd">
<nitf version="-//IPTC//DTD NITF 3.3//EN">
  <head>
    <title>Floods</title>
    <meta content="{year}" name="publication_year"/>
    <meta content="Front Page; {section}" name="online_sections"/>
    <docdata><doc-id id-string="{row["id"]}"/></docdata>
    <pubdata date.publication="{year}0101T000000" name="The New York Times"/>
  </head>
  <body>
    <body.head>
      <hedline><hl1>Floods</hl1></hedline>
      <abstract>{paragraphs(row["target"])}</abstract>
    </body.head>
    <body.content>
      <block class="lead_paragraph">{paragraphs(row["source"][:2])}</block>
      <block class="online_lead_paragraph">{paragraphs(teaser)}</block>
      <block class="full_text">{paragraphs(row["source"])}</block>
    </body.content>
  </body>
</nitf>
"""


def write_nyt(folder, splits):
    for year, split in zip((2004, 2005, 2006), SPLITS, strict=True):
        (folder / f"data/{year}").mkdir(parents=True)
        with tarfile.open(folder / f"data/{year}/01.tgz", "w:gz") as archive:
            for row in splits[split]:
                content = nitf(row, year).encode()
                member = tarfile.TarInfo(f"01/01/{row['id']}.xml")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))


def paper(row, first_section="1. Introduction"):
    methods = ["we measured the river ."]
    return {
        "article_id": row["id"],
        "article_text": [*row["source"], *methods],
        "abstract_text": [f"<S> {line} </S>" for line in row["target"]],
        "labels": None,
        "section_names": [first_section, "methods"],
        "sections": [row["source"], methods],
    }


def write_pubmed(folder, splits):
    (folder / "pubmed-dataset").mkdir(parents=True)
    for name, split in zip(("train", "val", "test"), SPLITS, strict=True):
        lines = "".join(json.dumps(paper(row)) + "\n" for row in splits[split])
        (folder / f"pubmed-dataset/{name}.txt").write_text(lines)


WRITERS = {
    "xsum": write_xsum,
    "reddit": write_reddit,
    "wikihow": write_wikihow,
    "nyt": write_nyt,
    "pubmed": write_pubmed,
}


def write_corpus(name, folder):
    WRITERS[name](folder, articles())
    return folder
