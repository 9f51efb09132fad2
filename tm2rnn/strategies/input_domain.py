"""Draws inputs for a given spec or network."""

from dataclasses import dataclass
from typing import cast

from hypothesis import strategies as st
from hypothesis.strategies import SearchStrategy

from tm2rnn.compiler.api import compile
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Input, InputLike, has_long_symbol, read_symbols
from tm2rnn.core.names import cite
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec, extend_alphabets
from tm2rnn.strategies.members import member_finder
from tm2rnn.strategies.plans import flags, optional
from tm2rnn.targets.hidden_states import ExactRun
from tm2rnn.verify.check.input_space import InputSpace

SHORT_INPUTS = 128
"""How many of the shortest inputs are tried in order."""
_EDITS = st.sampled_from([(1, 0), (1, 1), (0, 1)])
"""How many symbols are removed and added: a deletion, a replacement or an insertion."""
_BEGINS = st.tuples(*[flags(50)] * 5).map(any)
"""Whether an input is not empty. When Hypothesis mutates a spec, the later draws fall out of step
and most take their simplest value, so one flag alone would often be False."""
_MOST_PIECES, _STEPS_TO_OVERFLOW = 500, 10_000


@dataclass(frozen=True, kw_only=True)
class InputDomain(InputSpace):
    """The inputs of one target, and the form in which a user's function is given them."""

    is_text: bool
    """Whether a string is given as a str, which needs every symbol to be one character."""

    @classmethod
    def of(cls, target: Spec | Network, only: InputLike | None) -> "InputDomain":
        signature = extend_alphabets(target, [only]).signature
        symbols, is_text = signature.symbols, not has_long_symbol(signature.symbols)
        if only is not None:
            if signature.takes_count:
                raise InputError(f"{cite(target.name)} takes a count", hint="leave out symbols")
            symbols = read_symbols(only, symbols, f"the input of {cite(target.name)}")
        return cls(tuple(map(str, dict.fromkeys(symbols))), signature.takes_count, is_text=is_text)

    def as_argument(self, given: Input) -> InputLike:
        if self.is_count:
            return given.count
        return "".join(given.symbols) if self.is_text else list(given.symbols)


def draw_inputs(target: Spec | Network, domain: InputDomain, sizes: range) -> SearchStrategy[Input]:
    probes = (
        target.readouts.probes if isinstance(target, Network) else getattr(target, "probes", ())
    )
    if "overflow" not in probes:
        return _draw_any(target, domain, sizes)
    network = compile(target)
    if network.layout and network.bounds and network.input_store and network.signature.is_machine:
        sizes = range(
            sizes.start, min(sizes.stop, network.layout.limit_of(network.input_store) + 1)
        )
    if not sizes:
        raise InputError(f"min_size is past the bounds of {cite(target.name)}")

    def within_bounds(given: Input) -> Input | None:
        """The input, or else a beginning of it."""
        while ExactRun(network, domain.as_argument(given), _STEPS_TO_OVERFLOW).is_past_bounds:
            if given.size == sizes.start:
                return None
            size = max(given.size * 3 // 4, sizes.start)
            given = Input(count=size) if domain.is_count else Input(given.symbols[:size])
        return given

    cut = _draw_any(target, domain, sizes).map(within_bounds)
    return cast(SearchStrategy[Input], cut.filter(lambda given: given is not None))


def _draw_any(target: Spec | Network, domain: InputDomain, sizes: range) -> SearchStrategy[Input]:
    shortest, longest = sizes.start, sizes[-1]
    if domain.is_count:
        counts = st.integers(min(max(shortest, 1), longest), longest)
        drawn = _BEGINS.flatmap(lambda begins: counts if begins else st.just(shortest))
        return drawn.map(lambda number: Input(count=number))
    if not (domain.symbols and longest):
        if shortest:
            raise InputError(f"{cite(target.name)} takes no input", hint="leave out min_size")
        return st.just(Input())
    symbols = st.sampled_from(domain.symbols)
    member_near = member_finder(extend_alphabets(target, [domain.symbols]), domain.symbols, longest)
    aims_at_member, is_edited, goes_on = flags(75), flags(45), flags(85)
    motifs = st.lists(symbols, min_size=1, max_size=1) | st.lists(symbols, min_size=1, max_size=6)
    # Pieces repeat, so that few draws go far.
    pieces = st.tuples(motifs, optional(st.integers(1, max(1, longest // 2)), 35))

    @st.composite
    def inputs(draw: st.DrawFn) -> Input:
        word: list[str] = []
        while len(word) < longest and (len(word) < shortest or draw(goes_on if word else _BEGINS)):
            motif, repeats = draw(pieces)
            word += motif * (repeats or 1) * (1 + shortest // _MOST_PIECES)
        del word[longest:]
        if not (len(word) > 0 and member_near and draw(aims_at_member)):
            return Input(tuple(word))
        member = list(member_near(iter(word)))
        if len(member) > 0 and draw(is_edited):
            at = draw(st.integers(0, len(member)))
            removed, added = draw(_EDITS) if at < len(member) else (0, 1)
            member[at : at + removed] = [draw(symbols) for _ in range(added)]
        return Input(tuple(member[:longest] if len(member) >= max(shortest, 1) else word))

    return inputs()
