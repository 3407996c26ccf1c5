"""Results to figures, paper tables and one HTML page. Matplotlib loads only when a figure is drawn."""

from harlab.report.document import Report

__all__ = ["Report"]
