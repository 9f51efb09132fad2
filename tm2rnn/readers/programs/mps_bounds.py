"""All the BOUNDS lines of one MPS column. Of two that touch the same side, HiGHS drops one."""

import math
from typing import NamedTuple

_LOW, _HIGH = "low", "high"
_SLOTS = {
    "BV": ("BV",),
    "FX": ("FX",),
    "FR": (_LOW, _HIGH),
    **dict.fromkeys(("LO", "LI", "MI"), (_LOW,)),
    **dict.fromkeys(("UP", "UI", "PL", "SC", "SI"), (_HIGH,)),
}
_UNBOUNDED = {_LOW: ("MI", -math.inf), _HIGH: ("PL", math.inf)}
_SEMI = ("SC", "SI")

KINDS = tuple(_SLOTS)
VALUED_KINDS = ("UP", "LO", "FX", "LI", "UI", *_SEMI)


class _Bound(NamedTuple):
    kind: str
    value: float


class ColumnBounds:
    """Every bound holds, whatever their order."""

    def __init__(self) -> None:
        self._given: dict[str, _Bound] = {}

    def add(self, kind: str, value: float | None) -> bool:
        """Whether it agrees with those before it."""
        for slot in _SLOTS[kind]:
            bound = (
                _Bound(*_UNBOUNDED.get(slot, (kind, 0))) if value is None else _Bound(kind, value)
            )
            earlier = self._given.setdefault(slot, bound)
            if earlier.value != bound.value or (earlier.kind in _SEMI) != (kind in _SEMI):
                return False
            if kind in ("LI", "UI", "SI"):  # These also make the column an integer.
                self._given[slot] = bound
        if len(self._given) == 1 or not self._given.keys() & {"BV", "FX"}:
            return True
        bounds = self._given.values()
        # Solvers differ on whether a wider bound undoes a BV.
        is_wider = "BV" in self._given and not all(0 <= each.value <= 1 for each in bounds)
        is_semi = any(each.kind in _SEMI for each in bounds)
        return bool(self._values()) and not (is_wider or is_semi)

    def lines(self, set_name: str, column: str) -> list[str]:
        """The same bounds, with each side given once."""
        if values := self._values():
            bounds = [_Bound("FX" if len(values) == 1 else "BV", values[0])]
        else:
            bounds = [self._given[side] for side in (_LOW, _HIGH) if side in self._given]
        return [
            f" {kind} {set_name} {column}" + f" {value!r}" * (kind in VALUED_KINDS)
            for kind, value in bounds
        ]

    def _values(self) -> list[float]:
        """What the sides leave of the values that FX and BV allow; none without either."""
        given = {slot: bound.value for slot, bound in self._given.items()}
        values = [0.0, 1.0] if "BV" in given else []
        if "FX" in given:
            values = [given["FX"]] if not values or given["FX"] in values else []
        low, high = given.get(_LOW, -math.inf), given.get(_HIGH, math.inf)
        return [value for value in values if low <= value <= high]
