"""The analyses as one HTML page that loads nothing else."""

from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

from guided_fairseq.analysis import plots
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


def html_report(sections: list[Section], signature: str) -> str:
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
        ),
        sections="".join(_section(number, section, colours) for number, section in done),
        skipped=skipped and f"<section><h2>Not run</h2><ul>{skipped}</ul></section>",
        signature=escape(signature),
    )
