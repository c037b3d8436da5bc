"""Do once, before any fork, what every fork would otherwise do for the first time."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grader.judge.suite import Suite


def rehearse_torch(torch: Any) -> None:
    """The first optimiser imports as much again as torch itself."""
    layer = torch.nn.Linear(2, 2)
    layer(torch.ones(1, 2)).sum().backward(torch.ones(()))
    torch.optim.SGD(layer.parameters(), 0.1).step()


def warm_up(suite: "Suite") -> None:
    if all(test.in_worker for test in suite.items):
        return
    if suite.types.torch:
        rehearse_torch(suite.types.torch)
    # Where variables are answers, loading the solution runs a whole notebook, so it waits until needed.
    for file in () if suite.variables or not suite.assignment.is_authored else suite.assignment.answer_files:
        with suppress(Exception):  # the test that needs it will say why
            suite.solution.load(file)
