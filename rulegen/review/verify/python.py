"""Runs generated Python in an interpreter that sees only the standard library."""

import os
import sys
from collections.abc import Sequence

from rulegen.review.verify.harness import asked_of, code_of, harness, program
from rulegen.review.verify.runner import Job, Replies
from rulegen.targets.rendering import render


def run(jobs: Sequence[Job]) -> list[Replies]:
    python = program(os.environ.get("RULEGEN_PYTHON", sys.executable), "that version of Python")
    with harness() as place:
        for number, job in enumerate(jobs):
            place.write(f"rules{number}.py", code_of(job))
        main = place.write("main.py", render("verify/main.py.jinja", asked=map(asked_of, jobs)))
        return place.answers(jobs, python, "-I", "-S", "-B", main)
