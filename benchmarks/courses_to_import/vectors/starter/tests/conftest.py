import json
from pathlib import Path

import pytest


@pytest.fixture
def angles():
    return json.loads((Path(__file__).parent / "fixtures" / "angles.json").read_text())
