"""Frames: all that the page shows of one step, as JSON, with every number computed exactly."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from heapq import nlargest
from math import fsum
from typing import Any, TypeAlias

from tm2rnn.analysis.views.page.expected import Expected, ExpectedTrace
from tm2rnn.analysis.views.page.store_cards import card_for
from tm2rnn.analysis.views.playback.model import Playback
from tm2rnn.analysis.views.text.labels import PAGE_WIDTH, NumberText, label, labels, number_text
from tm2rnn.analysis.views.text.network_labels import logit_labels
from tm2rnn.analysis.views.text.rules import rule_text
from tm2rnn.core.affine import Affine, Vector
from tm2rnn.core.configuration import Configuration, Contents
from tm2rnn.core.exact import ZERO, Rational
from tm2rnn.ir.layout.decoding import Decoded, Decoder
from tm2rnn.ir.layout.encodings.base import Invalid
from tm2rnn.runtime.prepare import overflow_of
from tm2rnn.runtime.scoring.softmax import Softmax
from tm2rnn.specs.automaton import Automaton
from tm2rnn.specs.interpreters.rules import rules_by_state

Frame: TypeAlias = dict[str, Any]
_Layer: TypeAlias = Vector[int]

MAX_NEURONS = 400
"""In a larger network, a frame lists only neurons that are active, or were a step before."""
MAX_STORES = 12
_MAX_RULES, _MAX_PROBES, _MAX_TOKENS = 6, 24, 100
_RULE_WIDTH = 160


class Recorder:
    """Makes the frames of one run. Its interpreters only go forward, so it records only once."""

    def __init__(self, playback: Playback) -> None:
        self._playback, self._network = playback, playback.network
        layout = playback.network.layout
        self._decoder = Decoder(layout) if layout else None
        self._expected = ExpectedTrace(playback.subject)
        self._automaton = playback.subject.machine or playback.subject.realtime
        self._rules_by_state = rules_by_state(self._automaton) if self._automaton else {}
        self._cards = [card_for(store, layout) for store in playback.stores(MAX_STORES)]
        self._logit_labels = logit_labels(playback.network)
        self._probe_labels = labels(playback.network.readouts.probes, PAGE_WIDTH)
        self._state_labels = labels(layout.states if layout else (), PAGE_WIDTH)
        self._rule_labels = labels(layout.rules if layout else (), _RULE_WIDTH)
        self._pinned = pinned_neurons(playback)
        self._last_values: dict[int, dict[int, NumberText]] = {}

    def record(self, times: Sequence[int]) -> Iterator[Frame]:
        """A frame needs the layers on both sides of its own, so it is made one layer late."""
        playback, wanted = self._playback, set(times)
        needed = sorted({t for time in times for t in (time - 1, time, time + 1) if t >= 0})
        layers, recent = playback.replay.layers(needed), dict[int, _Layer | None]()
        fault, correct_run = playback.fault, playback.finder and playback.finder.correct_run
        faulty = {time for time in times if fault and time >= fault.time}
        correct_layers = correct_run.layers(sorted(faulty)) if correct_run else iter(())
        for t in needed:
            recent = {t - 2: recent.get(t - 2), t - 1: recent.get(t - 1), t: next(layers, None)}
            time, (before, hidden, after) = t - 1, recent.values()
            if time in wanted and hidden is not None:
                correct = next(correct_layers, None) if time in faulty else None
                neurons = self._neurons(time, before, hidden, correct)
                yield {"time": time, **neurons, **self._readouts(time, hidden, after)}

    def _neurons(
        self, time: int, before: _Layer | None, hidden: _Layer, correct: _Layer | None
    ) -> Frame:
        """Each neuron's value, its sum before the ReLU, and its correct value if that differs."""
        playback, network, wrong = self._playback, self._network, []
        frame: Frame = {"active": len(hidden), "values": self._texts(hidden)}
        if len(hidden) > MAX_NEURONS:
            frame["cutFrom"] = sorted(hidden)[MAX_NEURONS]
        if correct is not None and playback.finder:
            wrong = self._listed(playback.finder.wrong_neurons(hidden, correct))
            pairs = ((n, correct.get(n, ZERO), hidden.get(n, ZERO)) for n in wrong)
            frame["expected"] = {n: (number_text(x), number_text(y - x)) for n, x, y in pairs}
        if before is None:
            sums = {n: network.initial[n] for n in self._listed(network.initial)}
        else:
            frame["token"] = token = playback.plan.tokens.at(time - 1)
            frame["before"] = self._last_values.get(time - 1) or self._texts(before)
            if len(before) > MAX_NEURONS:
                frame["isBeforeCut"] = True
            few = sorted({*self._listed(before), *frame["values"], *wrong, *self._pinned})
            drives, column = network.weights.drives, network.weights.tokens[token]
            listed = range(network.neurons) if network.neurons <= MAX_NEURONS else few
            sums = {n: _evaluate(drives[n], before) + column.get(n, ZERO) for n in listed}
        frame["sums"] = {n: number_text(x) for n, x in sums.items() if x != hidden.get(n)}
        if playback.dtype != "exact":
            errors = {n: hidden.get(n, ZERO) - max(x, ZERO) for n, x in sums.items()}
            frame["errors"] = {n: number_text(error) for n, error in errors.items() if error}
        self._last_values = {time: frame["values"]}
        return frame

    def _listed(self, neurons: Collection[int]) -> list[int]:
        return sorted({*sorted(neurons)[:MAX_NEURONS], *(n for n in self._pinned if n in neurons)})

    def _texts(self, hidden: _Layer) -> dict[int, NumberText]:
        return {neuron: number_text(hidden[neuron]) for neuron in self._listed(hidden)}

    def _readouts(self, time: int, hidden: _Layer, after: _Layer | None) -> Frame:
        """What the layer means: its probes, configuration, verdict and next token."""
        readouts, step = self._network.readouts, time - self._playback.startup
        if overflow_of(self._network).evaluate(hidden):
            # With no state and `accept` at 0, the layer would pass for a fault or a rejection.
            return self._probes(hidden, None) | {"hasOverflowed": True}
        if step < 0:
            return self._probes(hidden, None)
        expected = self._expected.at(step)
        frame = self._probes(hidden, expected.probes)
        frame["interpreted"] = bool(expected.configuration)
        # After its halt a network holds no configuration, and need only not halt again.
        if expected.halted_earlier and time <= (self._playback.diverged_at or 0):
            frame["isOver"] = True
        elif self._decoder:
            frame |= self._configuration(self._decoder, time, hidden, after, expected)
        is_due = _evaluate(readouts.halt, hidden) if readouts.halt else time > 0
        if readouts.accept and (is_due or expected.accepted is not None):
            frame["verdict"] = (number_text(_evaluate(readouts.accept, hidden)), expected.accepted)
        if self._network.signature.has_weights and time:
            frame |= self._next_token(hidden, expected.logits)
        return frame

    def _probes(self, hidden: _Layer, expected: Mapping[str, Rational] | None) -> Frame:
        """Each probe's value, and the spec's if that differs. Of many, wrong ones come first."""
        rows = []
        for name, form in self._network.readouts.probes.items():
            found = _evaluate(form, hidden)
            correct = found if expected is None else expected.get(name, ZERO)
            rows.append(
                (self._probe_labels[name], [found] if found == correct else [found, correct])
            )
        if len(rows) > _MAX_PROBES:
            rows.sort(key=lambda row: (len(row[1]) == 1, not row[1][0]))
        shown = [(name, *map(number_text, values)) for name, values in rows[:_MAX_PROBES]]
        rest = [values[0] for _, values in rows[_MAX_PROBES:]]
        return {"probes": shown} | ({"moreProbes": (len(rest), not any(rest))} if rest else {})

    def _configuration(
        self,
        decoder: Decoder[int],
        time: int,
        hidden: _Layer,
        after: _Layer | None,
        expected: Expected,
    ) -> Frame:
        """The spec's configuration if it is known, marked wherever the decoded one differs."""
        found, correct, fault = decoder.decode(hidden), expected.configuration, self._playback.fault
        frame: Frame = {"stores": self._stores(hidden, found, correct.stores if correct else {})}
        if correct and not correct.stores:
            # The spec says nothing of a realtime machine's stores before its `$`.
            for card in frame["stores"]:
                card.pop("fault", None)
        if self._playback.is_realtime and after is not None:
            later = self._stores(after, decoder.decode(after), expected.stores_after or {})
            # A fault is shown first at the step that has its layer, along with its neuron.
            if not (fault and time < fault.time and any("fault" in card for card in later)):
                frame["storesAfter"] = later
        for part, names in (("state", self._state_labels), ("rule", self._rule_labels)):
            if names:
                shown, decoded = getattr(correct or found, part), getattr(found, part)
                frame[part] = _name(shown, names)
                if decoded != shown or isinstance(decoded, Invalid):
                    frame[f"{part}Fault"] = _name(decoded, names) or f"no {part}"
        if correct and found.omits_rule:
            frame["rule"] = correct.rule and label(correct.rule, _RULE_WIDTH)
        if correct and self._automaton:
            frame |= self._nearby_rules(self._automaton, correct)
            if call := self._automaton.calls.get(correct.state or ""):
                frame["call"] = label(str(call), _RULE_WIDTH)
        return frame

    def _stores(self, hidden: _Layer, found: Decoded, held: Mapping[str, Contents]) -> list[Frame]:
        return [
            card.at(hidden, found.stores[card.store.name], held.get(card.store.name))
            for card in self._cards
        ]

    def _nearby_rules(self, machine: Automaton, now: Configuration) -> Frame:
        """The rule that fires, among its neighbours from the same state."""
        names, state = machine.rule_names, now.state
        if self._playback.is_realtime:
            # The machine has already left the state in which it read the token.
            state = machine.rules[names.index(now.rule)].state if now.rule in names else None
        rules = [] if state is None else self._rules_by_state[state]
        place = next((place for place, rule in enumerate(rules) if names[rule] == now.rule), 0)
        first = max(0, min(place - _MAX_RULES // 2, len(rules) - _MAX_RULES))
        near = {n: rule_text(machine, machine.rules[n]) for n in rules[first : first + _MAX_RULES]}
        shown = labels(near.values(), _RULE_WIDTH)
        listed = {"rules": [(shown[text], names[n] == now.rule) for n, text in near.items()]}
        return listed | ({"moreRules": len(rules) - len(near)} if len(rules) > len(near) else {})

    def _next_token(self, hidden: _Layer, expected: Sequence[Rational] | None) -> Frame:
        """The likeliest tokens, with the network's probability and then the spec's if known."""
        found = [_evaluate(form, hidden) for form in self._network.readouts.logits]
        sides = [Softmax(logits).chances for logits in (found, expected) if logits]
        table, rounded = list(zip(*sides, strict=True)), "{:.4g}".format
        likeliest = nlargest(_MAX_TOKENS, range(len(table)), key=lambda token: max(table[token]))
        rows = [[self._logit_labels[n], *map(rounded, table[n])] for n in sorted(likeliest)]
        if not (rest := set(range(len(table))).difference(likeliest)):
            return {"chances": rows}
        totals = (rounded(fsum(side[token] for token in rest)) for side in sides)
        return {"chances": rows, "moreChances": [len(rest), *totals]}


def pinned_neurons(playback: Playback) -> list[int]:
    """The neurons that the first fault concerns, which are listed however large the network."""
    if not (fault := playback.fault):
        return []
    sources = [edit.column for edit in fault.edits if edit.part != "U"]
    named = dict.fromkeys([fault.neuron, *fault.suspects, *sources[:MAX_NEURONS]])
    return [n for n in named if n is not None and n < playback.network.neurons]


def has_fault(frame: Frame) -> bool:
    cards = [*frame.get("stores", ()), *frame.get("storesAfter", ())]
    return "stateFault" in frame or "ruleFault" in frame or any("fault" in card for card in cards)


def _evaluate(form: Affine[int], hidden: _Layer) -> Rational:
    """Loops over the active neurons if they are fewer than the terms, which may be thousands."""
    terms = form.terms
    if len(terms) <= len(hidden):
        return form.evaluate(hidden)
    return sum((terms[n] * value for n, value in hidden.items() if n in terms), form.constant)


def _name(name: str | Invalid | None, known: Mapping[str, str]) -> str | None:
    if isinstance(name, Invalid):
        return label(name.description, 2 * _RULE_WIDTH)
    return None if name is None else known.get(name) or label(name, _RULE_WIDTH)
