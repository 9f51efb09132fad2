"""The two conversions that turn a compiled loop's arguments into named tuples of pointers."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

_POINTER = types.CPointer(types.int64)


def _is_tuple(kind: object) -> bool:
    return isinstance(kind, types.BaseTuple)


def _retyped(kind: Any, is_replaced: Callable[[Any], bool]) -> Any:
    if not _is_tuple(kind):
        return _POINTER if is_replaced(kind) else kind
    fields = [_retyped(each, is_replaced) for each in kind.types]
    return types.BaseTuple.from_types(fields, getattr(kind, "instance_class", None))


def _rebuilt(context: Any, builder: Any, kind: Any, value: Any, point: Callable[[Any], Any]) -> Any:
    """`kind` is the new type. `point` converts each field that has become a pointer."""
    if not _is_tuple(kind):
        return point(value) if kind == _POINTER else value
    fields = [
        _rebuilt(context, builder, each, builder.extract_value(value, at), point)
        for at, each in enumerate(kind.types)
    ]
    return context.make_tuple(builder, kind, fields)


def _as_pointers(_: Any, tables: Any) -> Any:
    """The same tables, with each address as a pointer. An address is marked by being unsigned."""
    result = _retyped(tables, lambda kind: bool(kind == types.uint64))

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(_POINTER)
        return _rebuilt(
            context, builder, result, arguments[0], lambda at: builder.inttoptr(at, pointer)
        )

    return result(tables), generate


def _laid_over(_: Any, offsets: Any, row: Any, copy: Any, copied: Any) -> Any:
    """Each offset as a pointer into the row; or into its copy, if that is below `copied`."""
    result = _retyped(offsets, lambda kind: True)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        far, near = (
            context.make_array(signature.args[at])(context, builder, arguments[at]).data
            for at in (1, 2)
        )

        def point(offset: Any) -> Any:
            is_near = builder.icmp_signed("<", offset, arguments[3])
            return builder.gep(builder.select(is_near, near, far), [offset])

        return _rebuilt(context, builder, result, arguments[0], point)

    return result(offsets, row, copy, types.int64), generate


as_pointers: Callable[..., Any] = intrinsic(_as_pointers)
laid_over: Callable[..., Any] = intrinsic(_laid_over)
