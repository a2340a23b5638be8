"""PowerPoint files. The slides are model-written."""

import io

import pptx
import pytest
from lxml.etree import SubElement
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn
from saved_documents import each, read, said
from toy_task import ROOT

from guided_fairseq import InputError

PLACE = 0, 0, 10**6, 10**6


def deck(*fillers):
    slides = pptx.Presentation()
    for fill in fillers:
        fill(slides.slides.add_slide(slides.slide_layouts[1]))
    slides.save(file := io.BytesIO())
    return file.getvalue()


def steps(slide):
    slide.shapes.title.text = "Hedge\vplanting"
    slide.placeholders[1].text = "Order:\nhazel\nholly"
    for item in slide.placeholders[1].text_frame.paragraphs[1:]:
        item.level = 1
        SubElement(item._p.pPr, qn("a:buAutoNum"), type="alphaLcParenR", startAt="2")
    slide.notes_slide.notes_text_frame.text = "Frost may delay it."


def grouped(slide):
    slide.shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "Bring gloves."


def hidden(slide):
    slide.shapes.title.text = "Old plan"
    slide.element.set("show", "0")


def picture(slide):
    slide.shapes.add_picture(str(ROOT / "docs/attention.png"), 0, 0)


@pytest.mark.parametrize("name", ["a.pptx", "piped"])
def test_each_sentence_knows_its_slide(tmp_path, name):
    document = read(tmp_path, name, deck(steps, hidden, picture, grouped))
    assert said(document) == [
        *[
            "Hedge planting",
            "Order:",
            "b) hazel",
            "c) holly",
            "Frost may delay it.",
            "Bring gloves.",
        ]
    ]
    assert [sentence.slide for sentence in document.sentences] == [1, 1, 1, 1, 1, 4]
    assert each(document, "heading") == [None, *["Hedge planting"] * 4, None]
    assert each(document, "lead_in")[2:4] == ["Order:"] * 2
    assert [gap.partition(",")[0] for gap in document.gaps] == [
        *["slide 2 is hidden", "slide 3 is only pictures"]
    ]


def test_tables_and_charts_give_rows(tmp_path):
    def figures(slide):
        table = slide.shapes.add_table(3, 2, *PLACE).table
        for cell, text in zip(
            table.iter_cells(), ["Field", "Crop", "Top", "Oats", "", "Rye"], strict=True
        ):
            cell.text = text
        table.cell(1, 0).merge(table.cell(2, 0))
        chart = CategoryChartData(number_format="0%")
        chart.categories = ["Spring", "Autumn"]
        chart.add_series("Sown", [0.07, 0.6])
        slide.shapes.add_chart(XL_CHART_TYPE.PIE, *PLACE, chart)

    assert said(read(tmp_path, "a.pptx", deck(figures))) == [
        *[
            "Field: Top; Crop: Oats",
            "Field: Top; Crop: Rye",
            "Spring; Sown: 7%",
            "Autumn; Sown: 60%",
        ]
    ]


def test_bad_slides_are_refused(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read(tmp_path, "a.pptx", deck(steps)[:-500])
    with pytest.raises(InputError, match="has no text"):
        read(tmp_path, "a.pptx", deck(picture))
