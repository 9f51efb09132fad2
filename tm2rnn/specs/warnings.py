"""What is legal in a machine, but probably not meant."""

from tm2rnn.core.errors import Diagnostic, did_you_mean, span_of
from tm2rnn.core.names import cite
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.parts import Rule
from tm2rnn.specs.rule_table import analyse

NOWHERE = "none"
"""`accept none` gives a verdict to a machine that accepts nothing, so it earns no warning."""

_MOST_WARNINGS = 10


def find_warnings(machine: Automaton) -> list[Diagnostic]:
    table = analyse(machine)
    expected = table.reachable_states | ({NOWHERE} - {rule.state for rule in machine.rules})
    unreachable = [state for state in machine.states if state not in expected]
    # A `for` may well produce some contradictions; only a line with nothing else is suspect.
    rules = list(zip(machine.rules, table.open_conditions, strict=True))
    useful_lines = {_line(rule) for rule, asks in rules if asks is not None} - {None}
    futile = {
        _line(rule) or index: rule
        for index, (rule, asks) in enumerate(rules)
        if asks is None and _line(rule) not in useful_lines
    }
    warnings = [
        Diagnostic(
            "warning",
            f"state {cite(state)} cannot be reached from {cite(machine.start)}",
            span_of(state),
            did_you_mean(state, sorted(table.reachable_states)) if at == 0 else None,
        )
        for at, state in enumerate(unreachable[:_MOST_WARNINGS])
    ] + [
        Diagnostic("warning", f"this rule of {cite(rule.state)} can never apply", rule.span)
        for rule in list(futile.values())[:_MOST_WARNINGS]
    ]
    if left_out := len(unreachable) + len(futile) - len(warnings):
        warnings.append(Diagnostic("warning", f"{left_out:,} more like these are not shown"))
    return [*machine.reader_warnings, *warnings]


def _line(rule: Rule) -> tuple[str, int] | None:
    return (rule.span.file, rule.span.line) if rule.span else None
