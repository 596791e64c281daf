"""Columns of text as numbers that follow the text's sort order."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self, overload

import numpy as np
from numpy.typing import NDArray

from workers.formats.ordering import stable_order

if TYPE_CHECKING:
    import polars as pl

_LONG = 50_000
"""Rows. A shorter column is coded sooner than polars is imported."""


@dataclass(frozen=True, eq=False)
class Coded(Sequence[str]):
    """A column of text, held as each cell's place among the sorted `names`."""

    names: list[str]
    codes: NDArray[np.integer]

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        if isinstance(cells, cls):
            return cells
        if len(cells) >= _LONG:
            import polars as pl

            # Polars takes only text that UTF-8 can hold.
            with suppress(TypeError, UnicodeError):
                text = pl.Series(cells if isinstance(cells, list) else list(cells), dtype=pl.String)
                if not text.has_nulls():
                    names, codes = _numbered(text)
                    return cls(names.to_list(), codes)
        code = {name: place for place, name in enumerate(sorted(set(cells)))}
        return cls(list(code), np.fromiter(map(code.__getitem__, cells), dtype=np.intp, count=len(cells)))

    def including(self, more: Collection[str]) -> tuple[Self, dict[str, int]]:
        """The same column with `more` among its names, and their codes."""
        wanted = set(more)
        found = {name: code for code, name in enumerate(self.names) if name in wanted} if wanted else {}
        if len(found) == len(wanted):
            return self, found
        missing = wanted.difference(found)
        names = sorted([*self.names, *missing])
        kept = np.flatnonzero([name not in missing for name in names])
        return type(self)(names, kept[self.codes]).including(wanted)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return iter(self[:])

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self.names[code] for code in self.codes[index].tolist()]
        return self.names[self.codes[index]]


def coded(cells: "pl.Series") -> "pl.Series":
    """Text as an enum whose codes follow the sort order."""
    import polars as pl

    names, codes = _numbered(cells.cast(pl.String))
    return names.cast(pl.Enum(names)).gather(codes)


def _numbered(cells: "pl.Series") -> tuple["pl.Series", NDArray[np.integer]]:
    """The distinct cells in order, and each cell's place among them."""
    import polars as pl

    if cells.gather_every(len(cells) // _LONG + 1).n_unique() < _LONG / 4:
        names = cells.unique().sort()
        return names, cells.cast(pl.Enum(names)).to_physical().to_numpy()
    # A hash table of so many names outgrows the processor's cache. Sorting by hash brings equal cells
    # together instead. Names that collide only make more runs, which the sort by text then joins.
    order = stable_order(cells.hash().to_numpy() >> np.uint64(1 + len(cells).bit_length()))
    runs = cells.gather(order).rle().struct.unnest()
    place = runs["value"].rank("dense").to_numpy() - 1
    codes, first = np.empty(len(cells), dtype=np.uint32), np.empty(place.max() + 1, dtype=np.intp)
    codes[order], first[place] = place.repeat(runs["len"].to_numpy()), np.arange(len(place))
    return runs["value"].gather(first).alias(cells.name), codes
