"""Turns the New York Times Annotated Corpus into train, valid and test rows for `gsum prepare`.

example:
  python preprocess/nyt.py nyt_corpus/data --output rows

The folder holds LDC2008T19's archives, YEAR/MONTH.tgz, or their unpacked `.xml` files. Articles
are chosen and split as by Kedzie et al. (2018): 200 words or more, 100 or more in the abstract
and online lead together, and not in nine sections such as Style. 2005 is for validation, and later
years for the test. They score against both summaries. Ours is the abstract, or else the lead.

GSum's paper has 44,382 train, 5,523 valid and 6,495 test rows.
"""

import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from splits import Found, LeftOut, Pair, corpus_parser, find_files, run_reader, tidy

from guided_fairseq.errors import InputError

SECTIONS_LEFT_OUT = {
    *("Automobiles", "Corrections", "Editors' Notes", "Home and Garden", "Paid Death Notices"),
    *("Real Estate", "Style", "The Public Editor", "Week in Review"),
}
FEWEST_ARTICLE_WORDS, FEWEST_SUMMARY_WORDS = 200, 100
VALIDATION_YEAR = 2005


def read_documents(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.suffix.lower() == ".xml":
        yield str(path), path.read_bytes()
        return
    try:
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                if member.name.endswith(".xml") and (file := archive.extractfile(member)):
                    yield f"{path}, {member.name}", file.read()
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy it again.") from None


def read_article(place: str, document: bytes) -> Pair | LeftOut:
    try:
        root = ElementTree.fromstring(document)
    except ElementTree.ParseError as error:
        raise InputError(f"{place}: not valid XML ({error}). Copy it again.") from None
    meta = {tag.get("name"): tag.get("content", "") for tag in root.iter("meta")}
    id = next((tag.get("id-string") for tag in root.iter("doc-id")), None)
    year = meta.get("publication_year", "")
    if not (id and year.isdecimal()):
        raise InputError(f"{place} has no doc-id or publication_year. Is it from the corpus?")

    def text(block: str) -> str:
        return tidy(" ".join("".join(p.itertext()).split()) for p in root.findall(f".//{block}/p"))

    article, abstract = text("block[@class='full_text']"), text("abstract")
    teaser = text("block[@class='online_lead_paragraph']")
    if SECTIONS_LEFT_OUT & {name.strip() for name in meta.get("online_sections", "").split(";")}:
        return LeftOut(id, "in a section that is not news")
    if len(article.split()) < FEWEST_ARTICLE_WORDS:
        return LeftOut(id, f"the article has under {FEWEST_ARTICLE_WORDS} words")
    if len(f"{abstract} {teaser}".split()) < FEWEST_SUMMARY_WORDS:
        return LeftOut(id, f"the abstract and online lead have under {FEWEST_SUMMARY_WORDS} words")
    later = int(year) - VALIDATION_YEAR
    return Pair(
        "train" if later < 0 else "test" if later else "valid", id, article, abstract or teaser
    )


def read_corpus(folder: Path) -> Found:
    # The corpus also ships tools, whose files are not named by numbers.
    files = find_files(folder, "[0-9]*.tgz", "[0-9]*.xml")
    if not files:
        raise InputError(f"{folder} holds no YEAR/MONTH.tgz archives, and no articles' .xml files.")
    seen = set()
    for path in files:
        for place, document in read_documents(path):
            found = read_article(place, document)
            yield LeftOut(found.id, "a second copy") if found.id in seen else found
            seen.add(found.id)


if __name__ == "__main__":
    run_reader(corpus_parser(__doc__), read_corpus)
