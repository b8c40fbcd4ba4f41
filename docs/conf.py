from sklearn_pmi import __version__

project = "sklearn-pmi"
copyright = author = "The sklearn-pmi developers"
release = __version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 3
default_role = "literal"

# scikit-learn generates the `set_*_request` methods, with links into its own manual.
generated = "set_fit_request, set_partial_fit_request, set_transform_request"
autodoc_default_options = {"members": True, "exclude-members": generated}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False
# Without this, a fitted attribute loses its trailing underscore.
strip_signature_backslash = True
