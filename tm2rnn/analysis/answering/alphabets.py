"""The symbols that a network's inputs are made of, as given by the user or guessed."""

from collections.abc import Iterable, Sequence

from tm2rnn.analysis.answering.traits import traits_of
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import cite, listing
from tm2rnn.ir.layout.model import StoreLayout
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.machine import Machine
from tm2rnn.specs.parts import Guard

BLANK = "_"
"""The common spelling of every format's blank, so that tapes compare across formats."""


def non_digit_blank(store: StoreLayout[int] | None) -> str | None:
    """A tape's blank, unless it is a digit, which doubles as an ordinary symbol."""
    return store.blank if store and store.blank and not store.blank.isdigit() else None


def with_common_blank(symbols: Iterable[str], store: StoreLayout[int] | None) -> Word:
    blank = non_digit_blank(store)
    return tuple(BLANK if symbol == blank else symbol for symbol in symbols)


def known_tokens(target: Spec | Network) -> list[str] | None:
    """The symbols of its inputs, if it only consumes them, as a parser or an automaton does."""
    if not target.signature.is_machine:
        return list(target.signature.symbols)
    machine = traits_of(target).machine
    if not machine or not (store := machine.input_store) or _written_symbols(machine):
        return None
    if store.kind.has_head and not machine.helper_states:
        return None  # A Turing machine's task may well say nothing of other symbols.
    tests = (x for rule in machine.rules for x in rule.tests if x.store == store.name)
    named = [
        [x.value] if isinstance(x.value, str) else x.value for x in tests if x.test in ("=", "in")
    ]
    read = {symbol for each in named if isinstance(each, Sequence) for symbol in each}
    return [x for x in store.symbols if x in read and x != getattr(store, "blank", None)]


def default_alphabet(reference: Spec | Network, network: Network) -> tuple[list[str], list[str]]:
    """The symbols of the reference's inputs, and a note if they had to be guessed.

    A machine declares its input symbols together with its markers, which it writes as it works. Two
    correct machines may treat a marker in the input differently, so likely markers are left out.
    """
    in_examples: set[str] = set()
    written: set[str] = set()
    if machine := traits_of(reference).machine:
        inputs = (machine.read_input(each.input, each.head) for each in machine.examples)
        in_examples = {symbol for each in inputs for symbol in each.symbols}
        expected = _expected_at_start(machine)
        # Beside digits or small letters, a written capital is a marker even if it is expected.
        if any(each.isdigit() or each.islower() for each in expected):
            expected = {each for each in expected if not each.isupper()}
        written = _written_symbols(machine) - in_examples - expected
    blank = non_digit_blank(network.input_store)
    symbols = [each for each in network.signature.symbols if each != blank or each in in_examples]
    kept = [each for each in symbols if each not in written]
    # A machine that also writes its input symbols may leave only a separator, such as +.
    if not any(map(str.isalnum, kept)):
        kept = [each for each in symbols if each not in written or each.isdigit()]
        kept = kept if any(map(str.isalnum, kept)) else symbols
    if not kept or kept == symbols:
        return symbols, []
    markers = listing(each for each in symbols if each in written)
    note = (
        f"strings are over {listing(kept)}, and not {markers}, which {cite(network.name)} "
        "writes itself; --alphabet chooses others"
    )
    return kept, [note]


def _expected_at_start(machine: Machine) -> set[str]:
    """The symbols that the start state's guards expect in the input.

    If other states lead back to the start state, it also meets markers, which it passes over and
    which are seldom digits. So then only digits count, and the symbols that it overwrites. A rule
    that goes on over any symbol is taken to expect digits.
    """
    store = machine.input_store
    if store is None:
        return set()
    is_reentered = any(
        rule.target == machine.start != rule.state and rule.state not in machine.helper_states
        for rule in machine.rules
    )
    found: set[str] = set()
    for rule in (rule for rule in machine.rules if rule.state == machine.start):
        writes = {a.value for a in rule.actions if a.store == store.name and a.verb == "write"}
        for value in (guard.value for guard in rule.tests if guard.store == store.name):
            named = value if isinstance(value, Sequence) else ()
            found.update(
                symbol
                for symbol in ([named] if isinstance(named, str) else named)
                if not is_reentered or symbol.isdigit() or writes - {symbol}
            )
        is_wildcard = all(guard.test == "!=" for guard in rule.tests if guard.store == store.name)
        if is_wildcard and rule.target not in machine.halt:
            found.update(filter(str.isdigit, store.symbols))
    return found


def _written_symbols(machine: Machine) -> set[str]:
    """The symbols put in the input store, other than by writing back the one just read."""
    store = machine.input_store
    return {
        str(action.value)
        for rule in machine.rules
        if rule.state not in machine.helper_states
        for action in rule.actions
        if store and action.store == store.name and action.verb in ("write", "push")
        if Guard(action.store, "=", action.value) not in rule.tests
    }
