"""What happens when the wire cannot carry something exactly."""


class Inexact(BaseException):
    """The test might mean something else here than under pytest, so it gives no verdict.

    Its message is a clause that says what could not cross.
    """
