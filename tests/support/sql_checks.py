"""Verify models on a real SQL engine."""

from rulegen.model.walk import used_inputs
from rulegen.review.verify.comparison import verify_all
from rulegen.spec.targets import Options
from rulegen.targets.sql.dialects import DIALECTS
from tests.support.cases import random_models
from tests.support.engines import url_of


def renames(model, dialect):
    """New names for the inputs that the engine cannot name, or cannot tell apart."""
    dialect, seen, names = DIALECTS[dialect], set(), {}
    for position, declared in enumerate(used_inputs(model)):
        key = dialect.fold_name(dialect.stored_name(declared.name))
        if dialect.name_problem(declared.name) or key in seen:
            names[declared.name] = f"renamed_{position}"
        seen.add(key)
    return names


def verified(model, engine, table=None, **options):
    options = Options("sql", engine, rename=renames(model, engine), **options)
    return verify_all([model], options, url_of(engine), table=table)[0]


def verified_random_models(engine, count, seed=0):
    """With each mix of --explain, --probabilities and --typed in turn."""
    for number, model in enumerate(random_models(seed, count)):
        shares = number % 4 > 1 and not model.output.is_number
        explain, typed = number % 2 == 1, number % 5 == 4
        yield verified(model, engine, explain=explain, probabilities=shares, typed=typed)
