"""Runs generated JavaScript in Node.js."""

from collections.abc import Sequence

from rulegen.review.verify.harness import asked_of, code_of, harness, program
from rulegen.review.verify.runner import Job, Replies
from rulegen.targets.rendering import render


def run(jobs: Sequence[Job]) -> list[Replies]:
    node = program("node", "Node.js, such as Debian's nodejs")
    with harness() as place:
        for number, job in enumerate(jobs):
            place.write(f"rules{number}.mjs", code_of(job))
        main = place.write("main.mjs", render("verify/main.js.jinja", asked=map(asked_of, jobs)))
        return place.answers(jobs, node, main)
