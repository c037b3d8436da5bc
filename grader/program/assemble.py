"""Compile the files of a submission into a program."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from grader.program.basis import covers
from grader.program.choice import File, candidates, imported_by, submitted_files, unread
from grader.program.model import HANDED_OUT, Definition, Module, Program, Statement, is_notebook, module_name
from grader.program.notebooks import check_cells, one_namespace, own_statements
from grader.program.statements import shape
from grader.program.stubs import Stubs, shared_ending
from grader.submission.model import Submission


def assemble(submission: Submission, stubs: Stubs) -> Program:
    program, files = Program(variables=stubs.variables), submitted_files(submission, stubs)
    chosen = _choose(program, files, stubs)
    used = list(dict.fromkeys(chosen.values()))
    for file in stubs.layout.names:
        is_shared = file in chosen and not _is_module(chosen[file])
        program.answer_modules[file] = (
            f"_notebook{used.index(chosen[file])}" if is_shared else module_name(file)
        )
    program.modules = {module_name(file): Module(file, found) for file, found in stubs.statements.items()}
    program.texts = dict(stubs.layout.handed_out)
    for copy in used:
        _add_answers(program, copy, [file for file in chosen if chosen[file] is copy])
    helpers = _add_imported(program, used, files)
    program.helpers = [helper.name for helper in helpers]
    for copy in (*used, *helpers):
        program.sources |= copy.sources
        program.notes += [s.error for s in copy.statements if s.error and s.binds not in stubs.file_of]
    for name, file in stubs.file_of.items():
        module = program.modules[program.answer_modules[file]]
        program.definitions[name] = _definition(name, module.statements, stubs)
    return program


def _choose(program: Program, files: list[File], stubs: Stubs) -> dict[str, File]:
    chosen = {}
    for file in stubs.layout.names:
        copies = candidates(file, files)
        if lost := unread(file, copies, files):
            program.ambiguous[file] = f"{lost.unread[:300]}, and may hold answers for {file}."
        elif not copies:
            program.notes.append(f"{file} is not in the submission")
        elif fullest := _fullest(file, copies, files):
            chosen[file] = fullest
        else:
            rival = next(copy for copy in copies[1:] if not covers(copies[0], copy, file, files))
            program.ambiguous[file] = (
                f"{copies[0].name!r} and {rival.name!r} hold different answers for {file}. Keep one of them."
            )
    return chosen


def _fullest(file: str, copies: list[File], files: list[File]) -> File | None:
    """The copy that makes all the others needless."""
    for copy in copies:
        if all(other is copy or covers(copy, other, file, files) for other in copies):
            return copy
    return None


def _is_module(copy: File) -> bool:
    return bool(copy.copy_of) and not is_notebook(copy.copy_of)


def _add_answers(program: Program, copy: File, answered: list[str]) -> None:
    name = program.answer_modules[answered[0]]
    if _is_module(copy):
        program.modules[name] = Module(copy.copy_of, own_statements(copy))
        program.texts[copy.copy_of] = copy.text
    else:
        found = one_namespace(copy, program.answer_modules, name)
        program.modules[name] = Module(copy.path.name, found, is_notebook=True)
    program.checks += check_cells(copy, answered)
    program.files |= dict.fromkeys(answered, copy.name)
    root = copy.name.split("/")[: -1 - shared_ending(copy.copy_of, copy.name)]
    program.roots.append("".join(f"{folder}/" for folder in root))
    if answered != [copy.name]:
        program.notes.append(f"graded {copy.name!r} as {', '.join(answered)}")


def _add_imported(program: Program, used: list[File], files: list[File]) -> list[File]:
    """Each file becomes one module, by however many names it is imported. Returns the student's helpers."""
    helpers: dict[File, str] = {}
    for name, file in imported_by(used, files).items():
        stubs = file.stubs
        original = file.copy_of or next((f for f, source in program.files.items() if source == file.name), "")
        if original in stubs.layout.names:
            module = module_name(original)
        elif file in helpers:
            module = helpers[file]
        elif original and module_name(original) not in helpers.values():
            if _add_to_given(program, file):
                helpers[file] = module_name(original)
            module = module_name(original)
        elif name in program.modules:  # a namesake of the course's own
            continue
        else:
            place = name.replace(".", "/") + ("/__init__.py" if file.path.name == "__init__.py" else ".py")
            helpers[file] = module = name
            program.modules[name], program.texts[place] = Module(place, file.statements), file.text
        if name != module and name not in program.modules:
            program.aliases[name] = module
    return list(helpers)


def _add_to_given(program: Program, copy: File) -> bool:
    """A given module is always the course's. A student's copy can only add names to it: whether it did."""
    if copy.unread or copy.text == copy.stubs.layout.handed_out[copy.copy_of]:
        return False
    given = copy.stubs.statements[copy.copy_of]
    names, shapes = {name for s in given for name in s.stores}, set(map(shape, given))
    changed = [
        statement
        for statement in copy.statements
        if shape(statement) not in shapes or statement.kind == "import"
    ]
    added = [s for s in changed if s.stores and s.binds != "*" and names.isdisjoint(s.stores)]
    # These go first, so that they replace none of the course's names.
    stars = [s for s in changed if s.binds == "*" and shape(s) not in shapes]
    note = f"{copy.name!r} differs from the course's {copy.copy_of}, which was used in its place"
    if any(s.kind != "import" and s not in added for s in changed) and note not in program.notes:
        program.notes.append(note)
    program.modules[module_name(copy.copy_of)] = Module(copy.copy_of, stars + given + added)
    return bool(stars or added)


def _definition(name: str, found: Iterable[Statement], stubs: Stubs) -> Definition:
    own = [statement for statement in found if not statement.origin.endswith(HANDED_OUT)]
    if bound := sorted(
        (s for s in own if name in s.stores),
        key=lambda s: (s.kind == "definition", not stubs.is_given(s), not stubs.is_stub(s)),
    ):
        return Definition(bound[-1].location, stubs.is_stub(bound[-1]), bound[-1].error)
    if broken := [
        s for s in own if s.error and not s.binds and re.match(rf".*\b{name} *\(.*:", s.text.strip())
    ]:
        return Definition(broken[-1].location, error=broken[-1].error)
    spare = {s.binds.lower(): s for s in own if s.kind == "definition" and s.binds not in stubs.by_name}
    matches = get_close_matches(name.lower(), [key for key in spare if not key.startswith("test")], 1)
    return Definition(
        likely_match=f"`{spare[matches[0]].binds}` at {spare[matches[0]].location}" if matches else ""
    )
