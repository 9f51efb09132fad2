"""Chooses whether to compare verdicts, outputs or both, from how the reference behaves.

A *decider* answers yes or no, and what it leaves on its tape means nothing. A *function* leaves a
result there. A machine need not say which it is, so the reference is first run on short strings.
"""

from tm2rnn.analysis.answering.answers import Aspect, NoAnswer, Question
from tm2rnn.analysis.answering.machine_runner import AmbiguousOutput
from tm2rnn.analysis.answering.string_evaluator import StringEvaluator, require_aspect
from tm2rnn.analysis.answering.traits import declares_output, has_output, traits_of
from tm2rnn.analysis.comparison.by_behaviour import BehaviourComparer
from tm2rnn.analysis.comparison.options import CompareOptions
from tm2rnn.analysis.comparison.search.domain import choose_domain
from tm2rnn.compiler.api import compile
from tm2rnn.core.errors import InputError
from tm2rnn.core.inputs import Word
from tm2rnn.core.names import cite, listing
from tm2rnn.ir.network.model import Network
from tm2rnn.ir.spec import Spec
from tm2rnn.specs.rule_table import analyse

_IN_AN_ACCEPTING_NAME = ("acc", "yes")
_FEWEST_RESULTS = 3


def plan_comparison(
    reference: Spec | Network, on: Aspect | None, options: CompareOptions
) -> BehaviourComparer:
    network, machine = compile(reference), traits_of(reference).machine
    aspect = _choose_aspect(network, on)
    domain = choose_domain(reference, network, options.alphabet, options.inputs, options.max_steps)
    fallback_store = store.name if (store := network.output_store) else None
    is_declared = bool(options.store) or declares_output(network)

    def comparer_on(aspect: Aspect, members_only: bool = False) -> BehaviourComparer:
        question = Question(aspect, options.max_steps, options.store, fallback_store, members_only)
        return BehaviourComparer(reference, question, domain, options)

    comparer = comparer_on(aspect)
    if aspect == "output":
        # This also raises AmbiguousOutput for the reference now, and not in every row.
        changed = _changed_outputs(comparer)
        if not (on or is_declared):
            _refuse_decider(comparer.reference, bool(changed))
        return comparer
    if on or not has_output(network):
        return comparer
    if machine and analyse(machine).reachable_states.isdisjoint(machine.accept):
        raise InputError(
            f"{cite(machine.name)} can reach no accepting state",
            hint="check any name given to --accept; if this is meant, give --on accept",
        )

    # A function often ends every run by accepting, and then its verdicts show nothing.
    accepts_all = comparer.by_strings.reference_accepts_all()
    outputs = comparer_on("output", members_only=True)
    try:
        changed = _changed_outputs(outputs)
    except AmbiguousOutput as error:
        if accepts_all:
            raise InputError(error.message, hint="or give --on accept") from None
        return comparer
    fewest = 1 if accepts_all else _FEWEST_RESULTS
    is_function = is_declared or _look_like_results(changed, domain.alphabet, fewest)
    if changed and accepts_all and (is_function or options.inputs is None):
        return outputs
    comparer.output_comparer = outputs if is_function else None
    return comparer


def _choose_aspect(network: Network, on: Aspect | None) -> Aspect:
    aspect = on or ("accept" if network.signature.has_verdict else "output")
    try:
        require_aspect(network, aspect)
    except InputError as error:
        lack = error.message if on else f"{cite(network.name)} has no verdicts or output to compare"
        hint = "it has weights, which --on weights compares"
        raise InputError(lack, hint=hint if network.signature.has_weights else error.hint) from None
    return aspect


def _changed_outputs(comparer: BehaviourComparer) -> set[Word | int]:
    """The reference's outputs on short strings, other than those that equal their input."""
    is_count = comparer.reference.network.signature.takes_count
    return {
        answer
        for word, answer in comparer.by_strings.short_answers.items()
        if not isinstance(answer, bool | NoAnswer) and answer != (len(word) if is_count else word)
    }


def _look_like_results(outputs: set[Word | int], alphabet: Word, fewest: int) -> bool:
    """A decider leaves markers, an empty tape or one fixed sign. A function leaves many strings."""
    words = [each for each in outputs if isinstance(each, tuple) and each]
    symbols = {symbol for word in words for symbol in word}
    return len(words) >= fewest and all(each in alphabet or each.isdigit() for each in symbols)


def _refuse_decider(reference: StringEvaluator, changes_input: bool) -> None:
    """Refuses a reference that seems to answer by the state in which it stops."""
    machine, stops = traits_of(reference.target).machine, reference.runner.final_states
    halting = [each for each in machine.halt if each in stops] if machine else []
    stuck = stops.total() - sum(stops[each] for each in halting)
    says_yes = any(part in state.lower() for state in halting for part in _IN_AN_ACCEPTING_NAME)
    if len(halting) > 1:
        reason = f"stops in {listing(halting)}"
    elif halting and stuck and (says_yes or 2 * stuck > stops.total()):
        reason = f"reaches {listing(halting)} on only some strings"
    elif stops and not changes_input:
        reason = "leaves its input as it was"
    else:
        return
    raise InputError(
        f"{cite(reference.network.name)} has no 'accept' and no 'output', and {reason}",
        hint="name the accepting state with --accept; or, to compare what is left on the tape, "
        "give --on output",
    )
