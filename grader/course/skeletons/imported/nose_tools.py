"""In place of nose.tools, which no longer installs: unittest's assertions, under nose's names."""

import re
import unittest

_case = unittest.TestCase()
_assertions = (name for name in dir(_case) if re.match("assert[A-Z]", name))
globals().update({re.sub("([A-Z])", r"_\1", name).lower(): getattr(_case, name) for name in _assertions})

eq_ = assert_equals = _case.assertEqual
ok_ = _case.assertTrue
assert_almost_equals = _case.assertAlmostEqual
assert_not_equals = _case.assertNotEqual
assert_raises_regexp = _case.assertRaisesRegex
