"""Self-contained pages. Every value is escaped, so a user's text stays text."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from sylkdsl.views.text import EMPTY

_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": "{:.0%}".format,
    "member": lambda text: text or EMPTY,
    "base64": lambda data: b64encode(data).decode(),
}


def render(template: str, **values: object) -> str:
    """Fill a template of this folder. Raises jinja2.UndefinedError if it needs another value."""
    return _TEMPLATES.get_template(template).render(values)
