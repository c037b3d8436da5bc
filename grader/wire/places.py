"""Tell the other side where an array lies, so that arrays which share memory on one side do so on both.

An array that lies within a twin crosses as a view of that twin. Any other crosses with its strides, but
never with the bytes between its elements: those may be the labels beside the features.

A description is [itemsize, strides, the key of the twin that it lies within or None, its offset there].
"""

from collections.abc import Callable
from typing import Any

from grader.limits import MB
from grader.wire.kinds import Data, require
from grader.wire.memory import Layout, Place, checked_shape
from grader.wire.twins import Twin, Twins

# The most space between an array's elements that is reproduced, by whether the judge sends it.
MAX_GAPS = {True: 16 * MB, False: MB // 16}


class Places:
    def __init__(self, twins: Twins, is_judge: bool) -> None:
        self._twins, self._is_judge = twins, is_judge

    def describe(self, twin: Twin) -> Data | None:
        """None if the other side is to pack its elements together."""
        regions, table = self._twins.regions, self._twins.table
        if (layout := self._twins.layout(twin)) is None:
            return None
        overlapping, place = set(), None
        for key in regions.overlapping(layout):
            if not table[key].is_packed and (parent := regions.layouts[key]).covers(layout):
                place = [layout.itemsize, layout.strides, key, layout.address - parent.address]
                others = table[key].tangled & regions.layouts.keys()
                overlapping = {other for other in others if layout.overlaps(regions.layouts[other])}
                break
            overlapping.add(key)
        twin.tangled = overlapping
        for key in overlapping:
            table[key].tangled.add(twin.key)
        twin.is_view = place is not None
        twin.is_packed = not place and layout.gaps() > MAX_GAPS[self._is_judge]
        regions.add(twin.key, layout)
        return place or (None if twin.is_packed else [layout.itemsize, layout.strides, None, 0])

    def describe_moves(self, changed: list[Twin]) -> dict[int, Data]:
        """The new places of those that have been given other memory."""
        regions = self._twins.regions
        moved = [twin for twin in changed if self._twins.layout(twin) != regions.layouts.get(twin.key)]
        for twin in moved:
            regions.remove(twin.key)
        return {twin.key: self.describe(twin) or [] for twin in moved}

    def read(self, data: Data, description: Any, find: Callable[[int], Any]) -> Place | None:
        if not description:
            return None
        itemsize, strides, key, offset = description
        layout = Layout(0, checked_shape(data[1]), strides, itemsize)
        require(all(type(n) is int for n in (itemsize, offset, *strides)) and 0 not in layout.shape)
        if key is None:
            require(layout.gaps() <= MAX_GAPS[not self._is_judge])
            return Place(layout)
        parent = find(key)
        twin = self._twins.table[key]
        outer: Any = self._twins.layout(twin)
        layout = layout._replace(address=outer.address + offset)
        require(not twin.is_packed and outer.covers(layout))  # or it could read what it was never sent
        return Place(layout, parent)

    def settle(self, twin: Twin, description: Any) -> None:
        """After it has been made, or moved, as described."""
        twin.is_packed, twin.is_view = not description, bool(description) and description[2] is not None
        twin.tangled = set()
        self._twins.locate(twin, self._twins.layout(twin))
