"""Reports that are plain text in a terminal and a table in a notebook."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod

from ..display.tables import Table
from ..engine.instrument import PassInstrument


class Report(str):
    """Text that shows as itself at a prompt, and as a table in a notebook."""

    _html = ""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._html or f"<pre>{html.escape(self)}</pre>"


def as_report(table: Table) -> Report:
    """A table, as the string that `render` returns."""
    text = Report(table)
    text._html = table.html()
    return text


class ReportingInstrument(PassInstrument, ABC):
    """An instrument that displays as its report."""

    @abstractmethod
    def render(self) -> Report:
        """The report."""

    def __repr__(self) -> str:
        return str(self.render())

    def _repr_html_(self) -> str:
        return self.render()._repr_html_()
