"""Tables as HTML for a notebook, in which users' text stays text."""

from collections.abc import Sequence

from gmplab_analysis.output.text_table import TextTable

# The two classes keep MathJax from reading what stands between two dollar signs as a formula.
_TEMPLATE = """\
<div class="tex2jax_ignore mathjax_ignore">
<p><b>{{ heading }}</b></p>
<div style="display: flex; flex-wrap: wrap; align-items: flex-start; gap: 1em 2em">
{% for table in tables %}
<div style="max-height: 32em; overflow: auto">
<table>
{% if table.title %}<caption style="caption-side: top">{{ table.title }}</caption>{% endif %}
<thead><tr>
{% for name in table.header %}<th style="text-align: left">{{ name }}</th>{% endfor %}
</tr></thead>
<tbody>
{% for row in table.rows %}
<tr>{% for cell in row %}<td style="text-align: left">{{ cell }}</td>{% endfor %}</tr>
{% endfor %}
</tbody>
</table>
</div>
{% endfor %}
</div>
{% for remark in remarks %}<p style="white-space: pre-wrap">{{ remark }}</p>{% endfor %}
</div>
"""


def tables_as_html(heading: str, tables: Sequence[TextTable], remarks: Sequence[str]) -> str:
    """The tables stand side by side, as far as they fit."""
    from jinja2 import Environment  # Only a notebook needs it.

    template = Environment(autoescape=True, trim_blocks=True).from_string(_TEMPLATE)
    return template.render(heading=heading, tables=tables, remarks=remarks)
