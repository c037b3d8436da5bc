"""What a student's code may use."""

from typing import Annotated

from msgspec import Meta, Struct

MB = 2**20


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """What one test may use."""

    cpu_seconds: Annotated[float, Meta(gt=0, le=100)] = 3
    memory_mb: Annotated[float, Meta(ge=16, le=1e6)] = 512
    output_mb: Annotated[float, Meta(gt=0, le=16)] = 8
    run_seconds: Annotated[float, Meta(gt=0, le=3600)] = 60  # for all of a file whose variables are answers
