"""Run a page of the manual, with the examples that need heavy libraries."""

import doctest
import re
from pathlib import Path


def run_page(name):
    """Give the variables that the page's examples leave."""
    page = (Path(__file__).parents[2] / "docs" / name).read_text("utf-8")
    names = {}
    for kind, code in re.findall(r"(?ms)^```(pycon|python)\n(.*?)^```", page):
        exec(doctest.script_from_examples(code) if kind == "pycon" else code, names)
    return names
