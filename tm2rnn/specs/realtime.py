"""A machine that reads one token a step, and gives a verdict and a prediction after each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from tm2rnn.core import limits
from tm2rnn.core.display import paragraphs
from tm2rnn.core.errors import Diagnostic, SpecError, did_you_mean, span_of
from tm2rnn.core.exact import Rational, abbreviate
from tm2rnn.core.inputs import BOUNDARY, Input, InputLike, read_tokens
from tm2rnn.core.names import cite, listing, spell
from tm2rnn.core.signature import InputMode, Signature
from tm2rnn.specs import text
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.conditions import TOKEN, Subject, Tokens, conditions_of
from tm2rnn.specs.open_alphabets import placeholder_symbol, unknown_symbols, with_symbols
from tm2rnn.specs.overlaps import check_disjoint
from tm2rnn.specs.part_checks import PartChecker, check_parts
from tm2rnn.specs.parts import DEFAULT_EPSILON, Clause, Rule, Weight, by_state, exact_weight
from tm2rnn.specs.rule_table import RuleTable
from tm2rnn.specs.validation import check_distinct, check_examples, check_notation, validate
from tm2rnn.specs.warnings import find_warnings


@dataclass(frozen=True, kw_only=True)
class Realtime(Automaton):
    """A rule that neither reads nor is `otherwise` is *silent*, and runs as soon as it applies."""

    reads: Sequence[str]
    other: bool = False
    """Whether tokens seen only in the inputs may join `reads`."""
    accept: Sequence[Clause] = ()
    predict: Sequence[Clause] = ()
    emit: Sequence[Clause] = ()
    epsilon: Weight = DEFAULT_EPSILON
    emits_at_start: bool = field(default=False, compare=False)
    """Whether what it emits before any token is part of its output, as in a Moore machine."""

    def __post_init__(self) -> None:
        check_alphabet(self.reads)
        check_notation(self.notation, self.reads, self.other)
        self._add_symbols_of_examples()
        check_epsilon(self.epsilon)
        check_parts(self.rules, Rule, "rules")
        check_parts(self.accept, Clause, "accept")
        check_parts(self.predict, Clause, "predict")
        check_parts(self.emit, Clause, "emit")
        for rule in self.rules:
            for token in rule.reads or ():
                self._check_token(token)
        self._check_clause_states()
        table = validate(self)
        parts = PartChecker(self.store_named)
        for clause in (*self.accept, *self.predict, *self.emit):
            parts.guards(clause)
        self._check_predictions()
        self._check_outputs()
        self._refuse_silent_cycles(table)
        check_examples(self.examples, self.read_input)

    def __str__(self) -> str:
        # A rule with an empty `reads` cannot be written, but it never applies either.
        rules = [rule for rule in self.rules if rule.reads is None or rule.reads]
        ruled = {rule.state for rule in rules}
        left_bare = [rule.state for rule in self.rules if rule.state not in ruled]
        heading = [
            f"realtime {spell(self.name)}",
            f"reads {text.format_alphabet(self.reads, self.other)}",
            *map(text.format_store, self.stores),
            *text.format_notation(self.notation),
            f"start {spell(self.start)}",
            *text.format_statement("halt", [*left_bare, *self.halt]),
            *text.format_accept_clauses(self, self.accept),
            *text.format_epsilon(self.epsilon),
            *text.format_examples(self.examples, self.reads),
        ]
        predictions = text.format_clauses(self, "predict", self.predict, text.format_outcomes)
        outputs = text.format_clauses(self, "emit", self.emit, lambda c: spell(str(c.output)))
        return paragraphs([heading, *text.format_rules(self, rules), predictions, outputs])

    @property
    def warnings(self) -> list[Diagnostic]:
        """What is legal but probably not meant, such as a state that cannot be reached."""
        return find_warnings(self)

    @property
    def signature(self) -> Signature:
        return Signature(
            InputMode.REALTIME,
            tuple(self.reads),
            has_verdict=bool(self.accept),
            has_output=bool(self.emit),
            has_weights=bool(self.predict),
        )

    @property
    def alphabet(self) -> Sequence[str]:
        return self.reads

    @property
    def accepting_states(self) -> Iterable[str]:
        return (clause.state for clause in self.accept)

    @property
    def subjects(self) -> Mapping[str, Subject]:
        return {TOKEN: Tokens(self.reads), **self.store_named}

    @property
    def open_subjects(self) -> Mapping[str, Subject]:
        tokens = (*self.reads, placeholder_symbol(self.reads)) if self.other else self.reads
        return {TOKEN: Tokens(tokens), **super().open_subjects}

    def _extended_alphabets(self, inputs: Iterable[InputLike | None]) -> dict[str, Any]:
        unknown = unknown_symbols(inputs, self.reads, self.notation) if self.other else []
        if new := [token for token in unknown if token != BOUNDARY]:
            stores = tuple(with_symbols(store, new) for store in self.stores)
            return {"reads": (*self.reads, *new), "stores": stores}
        return {}

    def read_input(self, given: InputLike | None = None, head: int | None = None) -> Input:
        default = self.examples[0].input if self.examples else ""
        given = default if given is None else given
        return read_tokens(given, head, self.reads, self.name, self.notation)

    @cached_property
    def outputs(self) -> Sequence[str]:
        return tuple(dict.fromkeys(str(clause.output) for clause in self.emit))

    def _check_token(self, token: str) -> None:
        if token not in self.reads:
            raise SpecError(
                f"{cite(str(token))} is not a token of {cite(self.name)}",
                span_of(token),
                did_you_mean(str(token), self.reads)
                or f"its tokens are {listing(self.reads)}; declare more after 'reads'",
            )

    def _check_clause_states(self) -> None:
        ruled = {state for rule in self.rules for state in (rule.state, rule.target)}
        known = ruled.union([self.start], self.halt)
        for clause in (*self.predict, *self.emit):
            if clause.state not in known:
                hint = did_you_mean(clause.state, sorted(known))
                raise SpecError(f"unknown state {cite(clause.state)}", span_of(clause.state), hint)
        for clause in self.accept:
            if clause.is_otherwise:
                hint = f"to accept whatever the stores hold, write 'accept {spell(clause.state)}'"
                raise SpecError("'accept' takes no 'otherwise'", clause.span, hint)

    def _check_predictions(self) -> None:
        for clause in self.predict:
            for token, weight in clause.weights.items():
                if token != BOUNDARY:
                    self._check_token(token)
                if exact_weight(weight) < 0:
                    raise SpecError(
                        f"the weight {abbreviate(exact_weight(weight))} is negative",
                        span_of(weight),
                        "weights are relative chances; leave a token out to rule it out",
                    )
            if not any(map(exact_weight, clause.weights.values())):
                raise SpecError(
                    "every weight of this prediction is 0",
                    clause.span,
                    "give some token, or 'end', a weight above 0",
                )
        self._check_disjoint("prediction", self.predict)

    def _check_outputs(self) -> None:
        for clause in self.emit:
            if not isinstance(clause.output, str):
                raise SpecError("an 'emit' clause needs an output, which is a str", clause.span)
        check_distinct(tuple(dict.fromkeys(each.output or "" for each in self.emit)), "an output")
        self._check_disjoint("output", self.emit)

    def _check_disjoint(self, what: str, clauses: Sequence[Clause]) -> None:
        stores = super().open_subjects
        for each in by_state(clauses).values():
            check_disjoint(what, each, conditions_of(each, stores), stores)

    def _refuse_silent_cycles(self, table: RuleTable) -> None:
        silent = {
            (rule.state, rule.target): rule
            for rule, condition in zip(self.rules, table.open_conditions, strict=True)
            if rule.is_silent and condition is not None
        }
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for state, target in silent:
            sorter.add(target, state)
        try:
            sorter.prepare()
        except CycleError as error:
            cycle = error.args[1]
            first, last = silent[cycle[0], cycle[1]], silent[cycle[-2], cycle[-1]]
            shown = cycle if len(cycle) <= 8 else [*cycle[:4], "…", *cycle[-3:]]
            raise SpecError(
                f"rules without 'read' form a cycle: {' -> '.join(shown)}",
                last.span,
                "only so many can run between two tokens; make one of them read a token",
                Diagnostic("note", "the cycle begins here", first.span) if first != last else None,
            ) from None


def check_alphabet(tokens: Sequence[str]) -> None:
    check_distinct(tokens, "a token")
    if not 0 < len(tokens) <= limits.SYMBOLS:
        raise SpecError(
            f"there are {len(tokens):,} tokens; there must be at least one, "
            f"and the limit is {limits.SYMBOLS:,}",
            span_of(*tokens[-1:]),
        )
    for token in tokens:
        if token == BOUNDARY:
            hint = "'$' marks the start and end of every string, and is always there"
            raise SpecError("'$' cannot be a token", span_of(token), hint)


def check_epsilon(epsilon: Weight) -> None:
    if exact_weight(epsilon) <= Rational(0):
        raise SpecError(
            "epsilon must be above 0",
            span_of(epsilon),
            "a softmax gives every token some chance; make it tiny, as in 'epsilon 1e-30'",
        )
