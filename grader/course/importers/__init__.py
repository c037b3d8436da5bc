"""Turn an nbgrader assignment, an otter notebook or a pytest project into an ordinary assignment."""
