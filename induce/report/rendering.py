"""Rendering the Jinja templates of the HTML pages, with users' text escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

_templates = Environment(
    loader=PackageLoader("induce.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


def render(name: str, /, **values: object) -> str:
    return _templates.get_template(name).render(**values)
