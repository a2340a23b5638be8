"""A Word file's body, as it reads with its tracked changes accepted, and then its footnotes."""

import io
import zipfile

import lxml.etree
import mammoth

from guided_fairseq.document.document import Document
from guided_fairseq.errors import InputError
from guided_fairseq.files.documents.blocks import parse, text_of
from guided_fairseq.files.input_file import InputFile
from guided_fairseq.files.office import office_archive

MAX_UNPACKED_BYTES = 64 * 2**20
# The marks of footnotes, and the links of a table of contents.
_NOT_TEXT = (
    "//a[starts-with(@href, '#footnote-') or starts-with(@href, '#endnote-')"
    " or starts-with(@href, '#_Toc') and normalize-space() = normalize-space(..)]"
)
_NOT_RUNNING_TEXT = ("/media/", "/embeddings/")


def read_word(file: InputFile) -> Document:
    with office_archive(file, "Word", MAX_UNPACKED_BYTES) as archive:
        plain, gaps = _made_plain(archive)
        html = mammoth.convert_to_html(
            plain,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    root = parse(html, file)
    for link in root.xpath(_NOT_TEXT) if root is not None else ():
        link.drop_tree()
    if not (text := text_of(root)):
        raise InputError(f"{file} has no text. If it holds scanned pages, run OCR on them first.")
    return Document.of(text, gaps=gaps)


def _made_plain(archive: io.BytesIO) -> tuple[io.BytesIO, list[str]]:
    """Mammoth leaves out whatever it does not know, so that is put in terms that it does."""
    parser, gaps = lxml.etree.XMLParser(resolve_entities=False, huge_tree=True), []
    with zipfile.ZipFile(archive) as given, zipfile.ZipFile(plain := io.BytesIO(), "w") as made:
        for name in dict.fromkeys(given.namelist()):
            content = b"" if any(each in name for each in _NOT_RUNNING_TEXT) else given.read(name)
            if name.startswith("word/") and name.endswith(".xml") and content:
                root = lxml.etree.fromstring(content, parser)
                if root.find(".//{*}altChunk") is not None:
                    gaps = ["an inserted file was not read, and saving it in Word will mend that"]
                _simplify(root)
                content = lxml.etree.tostring(root.getroottree())
            made.writestr(name, content)
    return plain, gaps


def _simplify(root: lxml.etree._Element) -> None:
    w = root.tag[: root.tag.find("}") + 1]
    lxml.etree.strip_elements(root, f"{w}rt", f"{w}vMerge", "{*}checkbox")
    lxml.etree.strip_tags(
        root, *(w + tag for tag in ("fldSimple", "dir", "bdo", "ruby", "rubyBase"))
    )
    for element in list(root.iter(f"{w}br", f"{w}cr", f"{w}ptab")):
        element.tag = f"{w}tab" if element.tag == f"{w}ptab" else f"{w}br"
        element.attrib.clear()
    for hidden in root.findall(f".//{w}r/{w}rPr/{w}vanish"):
        if hidden.get(f"{w}val") not in ("0", "false", "off"):
            lxml.etree.strip_elements(hidden.getparent().getparent(), f"{w}t")
    for formula in root.findall(".//{*}oMath"):
        said = " ".join(each.text or "" for each in formula.iter("{*}t"))
        formula.clear()
        formula.tag = f"{w}r"
        lxml.etree.SubElement(formula, f"{w}t").text = said
    lxml.etree.strip_tags(root, "{*}oMathPara")
    for box in root.findall(f".//{w}drawing//{w}txbxContent")[::-1]:
        if next(box.iterancestors("{*}Choice"), None) is None:  # else its fallback is read
            box.tag = f"{w}customXml"
            next(box.iterancestors(f"{w}p")).addnext(box)
