"""Look for answers and hidden tests in files that are meant for students."""

from collections.abc import Iterator

from grader.course import build, markers
from grader.course.assignment import Assignment, read_text

SHORTEST_TELLING_LINE = 20  # anyone might write a shorter one


def _answer_lines(assignment: Assignment) -> Iterator[tuple[str, str]]:
    for name, text in assignment.sources.items():
        lines = text.split("\n")
        for region in markers.regions(text, name):
            yield from ((f"{name}:{n + 1}", lines[n].partition("  #")[0].strip()) for n in range(*region))


def leaks(assignment: Assignment, files: dict[str, bytes]) -> list[str]:
    """Where these files, meant for students, hold a line of an answer or a hidden test."""
    secrets = {line: place for place, line in _answer_lines(assignment) if len(line) >= SHORTEST_TELLING_LINE}
    secrets = {
        line: place for line, place in secrets.items() if not line.startswith(("#", "for ", "with ", "if "))
    }
    hidden = {
        read_text(path).strip(): path.name
        for path in assignment.files()
        if path.suffix in (".py", ".toml") and build.is_secret(path.relative_to(assignment.folder).as_posix())
    }
    found = []
    for name, content in files.items():
        text = content.decode(errors="replace").replace("\r\n", "\n")
        lines = {line.partition("  #")[0].strip(' `",').removesuffix("\\n") for line in text.split("\n")}
        found += [
            f"{name} holds the line at {place}: {line}" for line, place in secrets.items() if line in lines
        ]
        found += [
            f"{name} holds the secret {source}"
            for secret, source in hidden.items()
            if secret and secret in text
        ]
    return found
