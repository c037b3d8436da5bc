"""What a student may add to a module that the course gives."""

from grader.program.assemble import Stubs, assemble
from grader.program.model import Layout
from grader.submission.model import Submission


def test_a_students_star_import_joins_a_given_package_and_replaces_nothing():
    given = {"pkg/__init__.py": "from .ops import *\n", "pkg/ops.py": "def mul():\n    ...\n"}
    own = {"pkg/__init__.py": "from .ops import *\nfrom .util import *\n", "pkg/util.py": "times = 1\n"}
    own["pkg/ops.py"] = "import pkg\ndef mul():\n    return pkg.times\n"
    stubs = Stubs(Layout(names={"pkg/ops.py": ["mul"]}, handed_out=given))
    program = assemble(Submission(student="", files=own), stubs)
    assert [s.text for s in program.modules["pkg"].statements] == [
        "from .util import *",
        "from .ops import *",
    ]
    assert program.aliases.get("pkg.util", "pkg.util") in program.modules
