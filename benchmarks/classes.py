"""Generate a class of distinct submissions from an assignment's solution, mistakes and variations.

Usage: python -m benchmarks.classes ASSIGNMENT FOLDER [--students N] [--faulty SHARE] [--seed N]
"""

import argparse
import ast
import builtins
import random
import re
from functools import cache, lru_cache
from pathlib import Path

from grader.course.assignment import Assignment, find
from grader.course.markers import stubs
from grader.course.mistakes import Variation, load_cases
from grader.errors import InputError
from grader.program.statements import DEFINITION

SPELLINGS = ["{}", "{}", "{}_", "my_{}", "the_{}", "{}_val", "cur_{}", "{}_tmp"]
VARIED = 0.5  # the chance of taking each variation that fits
Place = tuple[int, int, str]  # line from 0, byte offset, name


def generate(
    assignment: Assignment, folder: Path, students: int, faulty: float = 0.5, seed: int = 0
) -> dict[str, list[tuple[str, str]]]:
    """Write one folder for each student. Returns each student's mistakes, as (question, name).

    The faulty share of the class makes one to three mistakes, in different questions. The rest are right.
    """
    cases, given, rng = load_cases(assignment), stubs(assignment), random.Random(seed)
    if students < 1 or not 0 <= faulty <= 1:
        raise InputError("A class needs at least one student, and a faulty share from 0 to 1.")
    if faulty and not cases.mistakes:
        raise InputError(f"{assignment.name} has no known mistakes to make faulty submissions from.")
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty.")
    # As in a real class, a few mistakes are far commoner than the rest.
    mistakes = rng.sample(cases.mistakes, len(cases.mistakes))
    popularity = [1 / rank for rank in range(1, len(mistakes) + 1)]
    unlucky = set(rng.sample(range(students), round(students * faulty)))
    needs = [{id, *assignment.prerequisites(question)} for id, question in assignment.questions.items()]

    @cache
    def meeting(question: str, code: str) -> set[int]:
        """Which of `needs` hold a question that this case changes."""
        defined = set(DEFINITION.findall(code))
        touched = {question, *(id for id, q in assignment.questions.items() if defined & set(q.names))}
        return {index for index, met in enumerate(needs) if touched & met}

    made = {}
    for number in range(students):
        student = f"student-{number + 1:0{max(3, len(str(students)))}}"
        drawn = rng.choices(mistakes, popularity, k=rng.randint(1, 3)) if number in unlucky else []
        wrong = {case.question: case for case in drawn}
        chosen: list[Variation] = list(wrong.values())
        for case in rng.sample(cases.variations, len(cases.variations)):
            # Two right variations may not work together, so no question meets one beside another change.
            clashes = any(meeting(case.question, case.code) & meeting(c.question, c.code) for c in chosen)
            if not clashes and rng.random() < VARIED:
                chosen.append(case)
        sources, applied = assignment.sources, []
        for case in chosen:
            try:
                sources = case.apply(assignment, sources)
                applied.append(case)
            except InputError:  # an earlier case changed the text that this one edits
                continue
        made[student] = [(case.question, case.name) for case in wrong.values() if case in applied]
        (folder / student).mkdir(parents=True)
        for name in assignment.answer_files:
            text = rename_variables(sources[name], given[name], rng)
            (folder / student / name).write_text(f"# {student}\n{text}", "utf-8")
    return made


def rename_variables(source: str, stub: str, rng: random.Random) -> str:
    """Respell the local variables that the stub does not mention."""
    places = _variables(source, stub)
    taken = set(re.findall(r"\w+", source))
    spelling = {}
    for name in sorted({name for _, _, name in places}):
        new = rng.choice(SPELLINGS).format(name)
        spelling[name] = name if new in taken else new
        taken.add(new)
    lines = source.encode().split(b"\n")
    for line, start, name in places:
        lines[line] = (
            lines[line][:start] + spelling[name].encode() + lines[line][start + len(name.encode()) :]
        )
    return b"\n".join(lines).decode()


@lru_cache(maxsize=1024)
def _variables(source: str, stub: str) -> list[Place]:
    """Where each variable that is safe to rename occurs, last first."""
    nodes = list(ast.walk(ast.parse(source)))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    assigned = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    fixed = set(re.findall(r"\w+", stub))
    for node in nodes:
        if isinstance(node, ast.JoinedStr | ast.Global | ast.Nonlocal | ast.alias | ast.arg):
            fixed.update(re.findall(r"\w+", ast.unparse(node)))
        elif isinstance(node, ast.ClassDef):  # its attributes are not variables
            parts = (part for part in node.body if isinstance(part, ast.Assign | ast.AnnAssign))
            fixed.update(re.findall(r"\w+", " ".join(map(ast.unparse, parts))))
    free = assigned - fixed - set(dir(builtins))
    return sorted(((n.lineno - 1, n.col_offset, n.id) for n in names if n.id in free), reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Generate a class of submissions.")
    parser.add_argument("assignment")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--faulty", type=float, default=0.5, metavar="SHARE")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    try:
        generate(find(options.pop("assignment")), **options)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
