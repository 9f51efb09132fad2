"""Numba's cache of machine code, hardened so that a damaged entry only costs a recompile."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pickle import loads
from typing import Any, cast

import numba
from numba.core import caching, serialize


class ChecksummedCache(caching.FunctionCache):
    """Each entry is stored with a checksum, and one that does not match counts as missing.

    Numba itself runs whatever still unpickles. That may be damaged code, or the code of an older
    source, which a full disk leaves in place after the index has been rewritten.
    """

    def __init__(self, function: Callable[..., object], digest: str) -> None:
        """`digest` stands for the source of the function and of all that it calls."""
        cast(Any, super()).__init__(function)
        self._digest = digest

    @property
    def is_hit(self) -> bool:
        """Whether the index lists code for this source."""
        with suppress(Exception):
            return any(self._digest in key for key in self._cache_file._load_index())
        return False

    def load_overload(self, sig: object, target_context: Any) -> object:
        key = self._key(sig, target_context.codegen())
        try:
            if (entry := self._cache_file.load(key)) is None:
                return None
            checksum, code = entry
            if checksum == self._checksum(key, code):
                return self._impl.rebuild(target_context, loads(code))
        except Exception:  # A damaged pickle can raise anything.
            with suppress(OSError):
                self._cache_file.flush()
        return None

    def save_overload(self, sig: object, data: Any) -> None:
        key, code = self._key(sig, data.codegen), serialize.dumps(self._impl.reduce(data))
        with suppress(Exception):  # The disk is full, say, or the index is damaged and read-only.
            self._impl.locator.ensure_cache_path()
            self._cache_file.save(key, (self._checksum(key, code), code))

    def _key(self, signature: object, codegen: Any) -> str:
        """The key is text, since unpickling a damaged Numba type would register it for good."""
        return repr((signature, codegen.magic_tuple(), self._digest))

    def _checksum(self, key: str, code: bytes) -> bytes:
        origin = numba.__version__, self._impl.locator.get_source_stamp(), key
        return sha256(repr(origin).encode() + code).digest()
