"""The whole output: the prediction, and the further columns that were asked for."""

from collections.abc import Callable, Sequence
from typing import cast

from rulegen.errors import RulegenError
from rulegen.model.meaning import Answer, leaf_answer
from rulegen.model.types import Ensemble, Leaf, Model, Value
from rulegen.model.walk import rule_names, rules_in, used_inputs
from rulegen.progress import note
from rulegen.spec.targets import Options
from rulegen.targets.rendering import render
from rulegen.targets.sql.cases import (
    Lines,
    around,
    checked_case,
    indented,
    lookup,
    rule_number,
    votes,
)
from rulegen.targets.sql.columns import added_names, alias
from rulegen.targets.sql.conditions import Conditions, column_names
from rulegen.targets.sql.dialect import chained, groups
from rulegen.targets.sql.dialects import dialect_named
from rulegen.targets.sql.monitor import monitor


def compile_sql(model: Model, options: Options) -> str:
    dialect = dialect_named(options.dialect)
    _require_table(model, options)
    inputs = used_inputs(model)
    names = column_names(dialect, (declared.name for declared in inputs), options.rename.values())
    conditions = Conditions(dialect, inputs, names, options.typed)
    if options.monitor:
        text = monitor(model, options, conditions)
    else:
        text = _Query(model, options, conditions).text()
    if len(text.encode()) > dialect.longest_query:
        raise RulegenError(
            f"the query has {len(text.encode()):,} bytes, and {dialect.title} takes "
            f"{dialect.longest_query:,}",
            help="learn a smaller model: fewer trees, or a lower max_depth",
        )
    return text


def _require_table(model: Model, options: Options) -> None:
    needs = {
        "--explain": options.explain,
        "--probabilities": options.probabilities,
        "--monitor": options.monitor,
        "an ensemble": model.ensemble,
    }
    for what, asked in needs.items():
        if asked and not options.table:
            raise RulegenError(f"in SQL, {what} needs a whole SELECT", help="add --table NAME")


class _Query:
    def __init__(self, model: Model, options: Options, conditions: Conditions) -> None:
        self.model = model
        self.options = options
        self.conditions = conditions
        self.dialect = conditions.dialect
        self.rules = rules_in(model.root)
        self.answers = [leaf_answer(model.output, r) for r in self.rules if isinstance(r, Leaf)]
        self.names = added_names(model, self.dialect)
        self.votes = [alias(self.dialect, name) for name in self.names.votes]

    def text(self) -> str:
        root, ensemble = self.model.root, self.model.ensemble
        if not self.options.table:
            if self.model.output.positive is not None:
                note("this SQL expression gives the label alone; add --table to get `score` too")
            predictions = self._each(lambda answer: answer.prediction, self._winner)
            return "\n".join(checked_case(self.conditions, root, predictions)) + "\n"
        results = self._results()
        steps = self._vote_columns(ensemble) if ensemble and self.votes else {}
        if len(results) > 1 and len(self.rules) > 1:
            steps[self.names.rule_number] = rule_number(self.conditions, root)
            key = alias(self.dialect, self.names.rule_number)
            columns = {name: lookup(key, each) for name, each in results.items()}
        else:
            columns = {
                name: checked_case(self.conditions, root, each) for name, each in results.items()
            }
        # A fence also stops filters from reaching the table, so it is kept for costly repeats.
        repeats = ensemble is not None and (len(results) > 1 or len(self.votes) > 2)
        return render(
            "sql/select.sql.jinja",
            table=self.options.table,
            steps=self._listed(steps),
            columns=self._listed(columns),
            fence=self.dialect.fence if repeats else "",
        )

    def _listed(self, columns: dict[str, Lines]) -> Lines:
        return [
            line
            for position, (name, lines) in enumerate(columns.items(), 1)
            for line in around(
                "", lines, f" AS {alias(self.dialect, name)}{',' * (position < len(columns))}"
            )
        ]

    def _results(self) -> dict[str, list[Lines]]:
        """For each column to add, its value under each rule."""
        names, output = self.names, self.model.output
        results = {names.prediction: self._each(lambda answer: answer.prediction, self._winner)}
        if output.positive is not None:
            positive = output.labels.index(output.positive)
            results[names.score] = self._each(
                lambda answer: answer.score, lambda: self._share(self.votes[positive])
            )
        if self.options.explain:
            reasons = [rule.reason if isinstance(rule, Leaf) else None for rule in self.rules]
            nothing = self.dialect.null_text
            results[names.rule] = [[self.dialect.text(name)] for name in rule_names(self.model)]
            results[names.reason] = [
                [nothing if reason is None else self.dialect.text(reason)] for reason in reasons
            ]
            results[names.confidence] = self._each(
                lambda answer: answer.confidence, lambda: self._share(self._greatest(self.votes))
            )
        if self.options.probabilities:
            results |= {name: self._shares(label) for label, name in enumerate(names.probabilities)}
        return results

    def _each(
        self, of_leaf: Callable[[Answer], Value | None], of_trees: Callable[[], Lines]
    ) -> list[Lines]:
        nothing = self.dialect.null_number
        values = map(of_leaf, self.answers)
        results = [[nothing if value is None else self.dialect.constant(value)] for value in values]
        return [*results, of_trees()] if self.model.ensemble else results

    def _shares(self, label: int) -> list[Lines]:
        return self._each(
            lambda answer: answer.probabilities[label] if answer.probabilities else None,
            lambda: self._share(self.votes[label]),
        )

    def _share(self, part: str) -> Lines:
        if not self.votes:
            return [self.dialect.null_number]
        total = chained(self.votes, " + ")
        return [f"{self.dialect.as_number.format(part)} / NULLIF({total}, 0)"]

    def _greatest(self, terms: Sequence[str]) -> str:
        while len(terms) > 1:
            terms = [
                f"{self.dialect.greatest}({', '.join(group)})" if len(group) > 1 else group[0]
                for group in groups(terms)
            ]
        return terms[0] if terms else ""

    def _winner(self) -> Lines:
        ensemble = cast(Ensemble, self.model.ensemble)
        if self.model.output.is_number:
            before, after = self.dialect.as_number.split("{0}")
            total = ["(", *indented(votes(self.conditions, ensemble, 0)), ")"]
            return around(before, total, f"{after} / {self.dialect.double(float(ensemble.scale))}")
        *firsts, last = map(self.dialect.constant, self.model.output.labels)
        if not firsts:
            return [last]
        if len(firsts) == 1:
            return [
                f"CASE WHEN {self.votes[0]} >= {self.votes[1]} THEN {firsts[0]} ELSE {last} END"
            ]
        arms = [f"WHEN {v} THEN {label}" for v, label in zip(self.votes, firsts, strict=False)]
        return [f"CASE {self._greatest(self.votes)}", *indented([*arms, f"ELSE {last}"]), "END"]

    def _vote_columns(self, ensemble: Ensemble) -> dict[str, Lines]:
        return {
            name: votes(self.conditions, ensemble, label)
            for label, name in enumerate(self.names.votes)
        }
