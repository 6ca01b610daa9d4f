"""Sphinx's settings for the book. `build.py` collects its pages."""

import datapipe_lib

project, release = "datapipe_lib", datapipe_lib.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc"]

nb_execution_mode = "off"  # The book shows the stored outputs.
nb_merge_streams = True
myst_heading_anchors = 4
highlight_language = "python"

default_role = "code"  # Docstrings put code in single backticks.
autodoc_member_order = "bysource"
autodoc_typehints = "none"
add_module_names = False

html_theme = "furo"
html_title = "Input pipelines that you can see"
html_static_path = ["static"]
html_css_files = ["book.css", "widgets.css"]
html_js_files = [("book.js", {"type": "module"})]
html_copy_source = html_show_copyright = False
