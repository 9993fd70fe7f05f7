"""Reading back what a figure shows."""

import io
import re
from html import unescape

import matplotlib as mpl


def shown_texts(ax):
    """The strings of the rendered figure. Mathematics would come apart into single glyphs."""
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    found = re.findall(r"<text[^>]*>([^<]*)</text>", svg.getvalue())
    return [unescape(string).lstrip("\N{ZERO WIDTH SPACE}") for string in found]


def legend(ax):
    return [entry.get_text() for entry in ax.get_legend().get_texts()]
