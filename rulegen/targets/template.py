"""A user's Jinja template, in a sandbox: it can read the view of the model, and nothing else."""

import json
from traceback import extract_tb

from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from rulegen.errors import Place, RulegenError
from rulegen.files import read_text
from rulegen.model.types import Model
from rulegen.spec.targets import Options
from rulegen.targets.text import comment, snake_case, words
from rulegen.targets.view import view_of

_MOST_BYTES = 2**20
_FRAME_NAME = "<template>"  # what Jinja calls a template made from text, in a traceback


def compile_template(model: Model, options: Options) -> str:
    assert options.template is not None
    source = read_text(options.template, _MOST_BYTES)
    environment = SandboxedEnvironment(
        undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {
        "json": json.dumps,
        "quote": _quote,
        "comment": comment,
        "identifier": lambda name: snake_case(words(name, "name")),
    }
    view = view_of(model, options)
    try:
        return environment.from_string(source).render(view)
    except TemplateSyntaxError as error:
        line, message = error.lineno, error.message or "bad syntax"
    except Exception as error:  # a template is a program, and can fail in any way
        frames = [
            frame for frame in extract_tb(error.__traceback__) if frame.filename == _FRAME_NAME
        ]
        line = (frames[-1].lineno or 0) if frames else 0
        message = str(error).replace("'types.SimpleNamespace object'", "this part of the view")
        if "no loader" in message:
            message = "a template cannot include or import other files"
    text = "".join(source.split("\n")[line - 1 : line])
    raise RulegenError(
        message,
        Place(str(options.template), line, text=text),
        "docs/targets.md describes what a template can use",
    )


def _quote(text: str, mark: str = '"', escape: str = "\\") -> str:
    """Text between two marks. With the mark as its own escape, it is doubled, as in SQL."""
    escaped = text if escape == mark else text.replace(escape, escape * 2)
    return mark + escaped.replace(mark, escape + mark) + mark
