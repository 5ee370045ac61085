"""Writes applications.csv: synthetic loan decisions. No row describes a real person.

The decisions follow the policy in `decide`, and one in 25 is overruled at random.
"""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

ROWS = 4000
DECISIONS = ["approve", "refer", "decline"]


def decide(row):
    if row["credit_score"] is None:
        return "refer"
    if row["credit_score"] < 580 or row["debt_ratio"] >= 0.5:
        return "decline"
    if row["amount"] >= 25000 and row["employment"] in ("self-employed", "none"):
        return "refer"
    if row["income"] < 30000 and not row["homeowner"]:
        return "refer"
    return "approve"


def application(number, rng):
    def bell(low, high):
        return low + (high - low) * (rng.random() + rng.random() + rng.random()) / 3

    def pick(*choices):
        return choices[int(rng.random() * len(choices))]

    row = {
        "application_id": f"A{number:05}",
        "applied_on": date(2024, 1, 1) + timedelta(int(rng.random() * 730)),
        "amount": int(2 + 78 * rng.random() * bell(0.5, 1.2)) * 500,
        "income": int(120 + 1100 * rng.random() * bell(0.4, 1.4)) * 100,
        "credit_score": None if rng.random() < 0.05 else int(bell(450, 880)),
        "debt_ratio": round(bell(0, 0.7), 2),
        "employment": pick(
            "salaried", "salaried", "salaried", "self-employed", "retired", "none"
        ),
        "purpose": pick(
            "car", "home improvement", "education", "debt consolidation", "other"
        ),
        "homeowner": rng.random() < 0.45,
    }
    return row | {"decision": pick(*DECISIONS) if rng.random() < 0.04 else decide(row)}


def main():
    rng = random.Random(1)
    rows = [application(number, rng) for number in range(1, ROWS + 1)]
    with Path(__file__).with_name("applications.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
