"""The analyses as one HTML page that loads nothing else."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

from guided_fairseq.analysis import plots
from guided_fairseq.analysis.examples import Example, Examples
from guided_fairseq.analysis.section import Section, Table, cell_text


def _table(table: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

    body = "".join(row("td", list(map(cell_text, cells))) for cells in table.rows)
    return (
        f'<div class="scroll"><table id="{table.key}"><caption>{escape(table.caption)}</caption>\n'
        f"<thead>{row('th', table.columns)}</thead><tbody>{body}</tbody></table></div>\n"
    )


def _section(number: int, section: Section, colours: dict[str, str]) -> str:
    images = "".join(
        f'<img alt="Plot: {escape(plot.title)}. The tables give the figures." '
        f'src="data:image/svg+xml;base64,{b64encode(plots.svg(plot, colours)).decode()}">\n'
        for plot in section.plots
    )
    return (
        f'<section id="part-{number}"><h2>{escape(section.title)}</h2>\n'
        f'<p>{escape(section.text)}</p>\n<div class="plots">{images}</div>\n'
        f'<div class="tables">{"".join(map(_table, section.tables))}</div></section>\n'
    )


def _example(example: Example) -> str:
    def entry(label: str, text: str, style: str = "") -> str:
        pair = f'<dt>{escape(label)}</dt><dd dir="auto">{escape(text)}</dd>'
        return f'<div class="{style}">{pair}</div>\n'

    entries = entry("Reference", example.reference)
    for each in example.outputs:
        entries += entry(f"{each.system}, ROUGE-1 {each.rouge1:.1f}", each.summary)
        entries += entry("Its guidance", each.guidance, "guidance") if each.guidance else ""
    if source := escape(example.source or ""):
        source = f'<details><summary>The document</summary><p dir="auto">{source}</p></details>'
    return f"<article><h3>Row {example.row}</h3><dl>{entries}</dl>{source}</article>\n"


def _examples(examples: Examples) -> str:
    groups = "".join(
        f"<details{' open' * (number == 0)}><summary>{escape(title)}</summary>\n"
        f"{''.join(map(_example, own))}</details>\n"
        for number, (title, own) in enumerate(examples.items())
    )
    return groups and f'<section id="examples"><h2>Best and worst rows</h2>\n{groups}</section>\n'


def html_report(sections: list[Section], examples: Examples, signature: str) -> str:
    done = list(enumerate((section for section in sections if section.tables), 1))
    colours = plots.colours([plot for section in sections for plot in section.plots])
    skipped = "".join(
        f"<li><b>{escape(section.title)}</b> {escape(section.text)}</li>\n"
        for section in sections
        if not section.tables
    )
    page = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return page.substitute(
        contents="".join(
            f'<a href="#part-{n}">{escape(section.title)}</a>\n' for n, section in done
        )
        + '<a href="#examples">Best and worst rows</a>' * bool(examples),
        examples=_examples(examples),
        sections="".join(_section(number, section, colours) for number, section in done),
        skipped=skipped and f"<section><h2>Not run</h2><ul>{skipped}</ul></section>",
        signature=escape(signature),
    )
