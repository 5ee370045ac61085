"""What an evaluation says. Shares run from 0 to 1, and None stands where one is undefined."""

from msgspec import Struct

from rulegen.model.types import Label
from rulegen.model.walk import Size


class ClassResult(Struct, frozen=True):
    label: Label
    actual_share: float
    predicted_share: float
    precision: float | None
    recall: float | None
    false_positive_rate: float | None  # of the other classes' rows, those given this label


class Measures(Struct, frozen=True, kw_only=True):
    """Of all rows, or of one group. With row weights, all but `rows` are weighted."""

    rows: int
    accuracy: float | None = None
    accuracy_interval: tuple[float, float] | None = None  # 95%
    balanced_accuracy: float | None = None
    classes: tuple[ClassResult, ...] = ()
    rmse: float | None = None
    mae: float | None = None
    r2: float | None = None
    mean_actual: float | None = None
    mean_predicted: float | None = None


class Group(Measures, frozen=True, kw_only=True):
    name: str


class Baseline(Struct, frozen=True):
    """Always answering the commonest class or, in regression, the mean."""

    answer: Label | float
    accuracy: float | None = None
    rmse: float | None = None


class Spending(Struct, frozen=True):
    total: float
    per_row: float
    baseline: float  # the total for the cheapest constant answer
    baseline_answer: Label


class Top(Struct, frozen=True):
    """The rows of highest score. Those tied at the cut count in proportion."""

    share: float
    rows: int
    precision: float
    recall: float | None
    lift: float | None


class Ranking(Struct, frozen=True):
    positive: Label
    unscored_rows: int  # of rules without evidence; they rank last
    top: Top | None


class RuleResult(Struct, frozen=True):
    """Of raw rows, never weighted, as the training evidence is."""

    name: str
    line: int
    condition: str  # its own, without those of the blocks around it
    outcome: Label | float | None  # None for an ensemble's trees
    rows: int
    coverage: float
    precision: float | None
    training_rows: int | None
    training_coverage: float | None
    training_precision: float | None
    mean_actual: float | None = None
    rmse: float | None = None
    flag: str | None = None  # "silent", "decayed" or "unused"


class Unseen(Struct, frozen=True):
    input: str
    rows: int
    distinct: int
    commonest: tuple[tuple[Label, int], ...]


class Evaluation(Measures, frozen=True, kw_only=True):
    model: str
    data: str
    weighted: bool
    on_training_data: bool  # going by the name and row count that the rule file records
    size: Size
    baseline: Baseline
    labels: tuple[Label, ...] = ()  # the model's, then `unseen_labels`
    confusion: tuple[tuple[float, ...], ...] = ()  # [actual][predicted]
    cost: Spending | None = None
    auc: float | None = None
    ranking: Ranking | None = None
    rules: tuple[RuleResult, ...] = ()
    stale_evidence: bool = False
    unseen: tuple[Unseen, ...] = ()
    unseen_labels: tuple[Label, ...] = ()
    by: str | None = None
    groups: tuple[Group, ...] = ()

    def commonest_classes(self, most: int) -> list[int]:
        """Their indexes, in the labels' order."""
        ranked = sorted(range(len(self.labels)), key=lambda i: -self.classes[i].actual_share)
        return sorted(ranked[:most])
