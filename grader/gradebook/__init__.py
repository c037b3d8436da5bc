"""Stored results, late policy and adjustments.

To read:

    with open_gradebook(folder) as book:
        overview = book.overview("a1")
        for grade in book.grades(overview):
            files = book.sources(overview.name, grade.id)
"""

from grader.gradebook.grades import Grade, Overview
from grader.gradebook.store import Gradebook, open_gradebook

__all__ = ["Gradebook", "Overview", "Grade", "open_gradebook"]
