"""Render HTML from Jinja templates, with every value escaped."""

import base64
import io
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from PIL import Image


def page(template: str, package: str = __package__, /, **values: object) -> str:
    """Render a file of a package's `templates` folder, which may extend the templates here."""
    return _templates(package).get_template(template).render(**values)


def data_url(image: Image.Image, kind: str, **options: int) -> str:
    """Encode an image as a data URL. `kind` and `options` are passed to Pillow's `save`."""
    content = io.BytesIO()
    image.save(content, kind, **options)
    return f"data:image/{kind.lower()};base64,{base64.b64encode(content.getvalue()).decode()}"


@cache
def _templates(package: str) -> Environment:
    return Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def download_of(suffix: str, content: bytes) -> dict[str, str]:
    """Return a file for a page to offer. Its type is plain bytes, so that no browser runs it."""
    encoded = base64.b64encode(content).decode()
    return {"suffix": suffix, "url": f"data:application/octet-stream;base64,{encoded}"}
