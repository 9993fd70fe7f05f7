"""Settings of the manual, which `python run.py docs` builds. It needs no network."""

from typing import Any

from sphinx.application import Sphinx

import credal

project = "credal"
release = credal.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
default_role = "code"
myst_heading_anchors = 3

# A package's page holds the names in its __all__, wherever they are defined.
autosummary_ignore_module_all = False
autodoc_default_options = {
    "members": True,
    "inherited-members": "CredalSet, BaseEstimator, BaseException, tuple",
}
add_module_names = False
autodoc_member_order = "groupwise"
autodoc_typehints = "none"
autodoc_preserve_defaults = True
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"credal {release}"
html_show_copyright = False
html_copy_source = False


def _skip(app: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any) -> bool | None:
    """Leave out scikit-learn's own methods, and fields, which a class's docstring lists."""
    foreign = (getattr(member, "__module__", None) or "").startswith(("sklearn.", "collections"))
    return True if foreign or type(member).__name__ == "_tuplegetter" else None


def setup(app: Sphinx) -> None:
    """Register the filter of members."""
    app.connect("autodoc-skip-member", _skip)
