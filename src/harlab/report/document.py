"""A study's report: its sections, and from them its figures, its tables and its page."""

import base64
import html
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from harlab.report import drawing
from harlab.report.blocks import Plot, Section, Table, unfolded
from harlab.report.latex import as_latex
from harlab.report.lineup import Lineup
from harlab.report.sections import sections_of
from harlab.report.sections.methods import methods_paragraph
from harlab.report.sections.opening import opening_of
from harlab.study import Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Report:
    """What report.html shows. The keys of `figures` and `tables` are the names of their files."""

    def __init__(self, results: Results) -> None:
        self._lineup = Lineup(results)
        self.sections: list[Section] = sections_of(self._lineup)
        blocks = list(unfolded(block for section in self.sections for block in section.blocks))
        self._plots = [one for one in blocks if isinstance(one, Plot)]
        self._tables = {one.name: one for one in blocks if isinstance(one, Table) and one.name}

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """With unrounded numbers."""
        return {name: table.frame for name, table in self._tables.items()}

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        """Matplotlib figures, which belong to no window: save one, or change it first."""
        with self._style():
            return {plot.name: plot.draw() for plot in self._plots}

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        return methods_paragraph(self._lineup)

    def latex(self, name: str) -> str:
        """One of `tables`, rounded and captioned."""
        return as_latex(self._tables[name])

    def pdfs(self) -> dict[str, bytes]:
        """Each of `figures` as a PDF with its fonts embedded."""
        with self._style():
            return {name: drawing.as_pdf(figure) for name, figure in self.figures.items()}

    def html(self) -> str:
        """The page, which needs no other file and runs no script."""
        import jinja2

        with self._style():
            drawn = {one.name: drawing.as_svg(self.figures[one.name]) for one in self._plots if one.on_page}
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return environment.get_template("page.html").render(
            opening=opening_of(self._lineup),
            sections=self.sections,
            images={name: base64.b64encode(svg).decode() for name, svg in drawn.items()},
            version=self._lineup.manifest.versions["harlab"],
        )

    def __repr__(self) -> str:
        figures = ", ".join(plot.name for plot in self._plots)
        return f"Report\n  figures: {figures}\n  tables: {', '.join(self._tables)}"

    def _repr_html_(self) -> str:
        page = html.escape(self.html())
        return f'<iframe srcdoc="{page}" style="width:100%;height:40rem;border:0"></iframe>'

    def _style(self) -> AbstractContextManager[None]:
        manifest, layouts = self._lineup.manifest, self._lineup.results.layouts.values()
        return drawing.house_style([*manifest.models, *manifest.classes, *(one.outlined for one in layouts)])
