"""SciPy's sparse arrays and matrices on the wire."""

from typing import Any

from scipy import sparse

from grader.wire.arrays import build_array, describe_array
from grader.wire.kinds import MAX_ELEMENTS, Data, Parts, Shared, require

COMPRESSED = ("csr", "csc", "bsr")


class SparseArrays(Shared):
    def __init__(self, format: str, flavour: str) -> None:
        self.name, self.format = f"scipy.{format}_{flavour}", format
        self.types = (getattr(sparse, f"{format}_{flavour}"),)

    def read(self, value: Any) -> tuple[Data, Parts]:
        if self.format in COMPRESSED:
            arrays = [value.data, value.indices, value.indptr]
        elif self.format == "dia":
            arrays = [value.data, value.offsets]
        else:
            entries = value.tocoo(copy=False)
            arrays = [entries.data, *(getattr(entries, "coords", None) or (entries.row, entries.col))]
        parts: list[Any] = []
        return [[*map(int, value.shape)], *(describe_array(array, parts) for array in arrays)], parts

    def create(self, data: Data, parts: Parts) -> Any:
        shape, cls = tuple(data[0]), self.types[0]
        require(max(shape) <= MAX_ELEMENTS or self.format != "lil")  # which has a list for each row
        values, *positions = (build_array(array, ()).copy() for array in data[1:])
        if self.format == "dia":
            return cls((values, *positions), shape)
        if self.format not in COMPRESSED:
            return cls(sparse.coo_array((values, tuple(positions)), shape))
        value = cls((values, *positions), shape)
        value.check_format(full_check=True)  # SciPy's C code trusts the positions
        require((value.indptr[1:] >= value.indptr[:-1]).all())
        return value

    def write(self, value: Any, data: Data, parts: Parts) -> None:
        value.__dict__ = vars(self.create(data, parts))


KINDS = [
    SparseArrays(format, flavour)
    for format in (*COMPRESSED, "coo", "dia", "dok", "lil")
    for flavour in ("array", "matrix")
]
