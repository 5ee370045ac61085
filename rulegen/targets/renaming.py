"""Fit a model to the column names where its code will run."""

from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace

from rulegen.errors import RulegenError, quoted, suggestion
from rulegen.model.fingerprint import restamped
from rulegen.model.types import Model
from rulegen.model.walk import map_tests
from rulegen.spec.targets import Options


def new_names(model: Model, options: Options) -> dict[str, str]:
    names = [*(declared.name for declared in model.inputs), model.output.name]
    return {name: name.lower() for name in names if options.lowercase} | options.rename


def renamed(model: Model, names: Mapping[str, str]) -> Model:
    """The result is only for targets, and so has no assertions."""
    if not names:
        return model
    _check(model, names)

    root = map_tests(model.root, lambda t: replace(t, input=names.get(t.input, t.input)))
    inputs = tuple(replace(i, name=names.get(i.name, i.name)) for i in model.inputs)
    output = replace(model.output, name=names.get(model.output.name, model.output.name))
    fitted = replace(model, inputs=inputs, output=output, root=root, assertions=())
    return restamped(model, fitted)


def _check(model: Model, names: Mapping[str, str]) -> None:
    known = dict.fromkeys([*(declared.name for declared in model.inputs), model.output.name])
    for old, new in names.items():
        if old not in known:
            raise RulegenError(
                f"cannot rename {quoted(old)}: the model has no such input",
                help=suggestion(old, known),
            )
        if not new:
            raise RulegenError(f"the new name of {quoted(old)} is empty", help="write OLD=NEW")
    uses = Counter(names.get(declared.name, declared.name) for declared in model.inputs)
    for name, count in uses.items():
        if count > 1:
            raise RulegenError(f"after renaming, {count} inputs would be called {quoted(name)}")
