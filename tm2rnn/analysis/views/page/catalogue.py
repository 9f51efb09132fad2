"""The page's data that no step changes: the neurons, their equations, and the stores' legends.

A term's source is a neuron's number, or for a token the number of neurons plus its column of U.
"""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from heapq import nsmallest
from typing import Any

from tm2rnn.analysis.views.page.frames import MAX_NEURONS, MAX_STORES, Frame, pinned_neurons
from tm2rnn.analysis.views.page.store_cards import card_for
from tm2rnn.analysis.views.playback.fault_text import edit_texts
from tm2rnn.analysis.views.playback.model import Playback
from tm2rnn.analysis.views.playback.weight_diff import Edit
from tm2rnn.analysis.views.text.labels import number_text
from tm2rnn.analysis.views.text.network_labels import labelled_readouts, store_titles, token_labels
from tm2rnn.analysis.views.text.neuron_groups import groups_of
from tm2rnn.core.affine import Affine

_MAX_LISTED, _MAX_TERMS = 2_500, 40_000
_MAX_STORE_TERMS, _MAX_READERS = 10, 4


def catalogue(playback: Playback, frames: Sequence[Frame], share: float) -> dict[str, Any]:
    """Of a large network, keeps the neurons most active in the frames. `share` scales the caps."""
    network = playback.network
    size, weights, tokens = network.neurons, network.weights, token_labels(network)
    activity = Counter(
        neuron
        for frame in frames
        for neuron in {*frame["values"], *frame.get("before", ()), *frame.get("expected", ())}
    )
    activity.update(dict.fromkeys(pinned_neurons(playback), len(frames)))
    listed = [neuron for neuron, _ in activity.most_common(int(_MAX_LISTED * share))]
    if size <= MAX_NEURONS:
        listed = sorted(range(size), key=lambda neuron: -activity[neuron])
    read = dict.fromkeys(frame["token"] for frame in frames if "token" in frame)
    unread = [n for n in range(len(tokens)) if n not in read] if len(tokens) <= MAX_NEURONS else []
    sources = [*(size + n for n in read), *listed, *(size + n for n in unread)]
    rank = {source: place for place, source in enumerate(sources)}

    rows = {neuron: dict(weights.drives[neuron].terms) for neuron in listed}
    for token, column in enumerate(weights.tokens):
        for neuron in column.keys() & rows.keys():
            rows[neuron][size + token] = column[neuron]
    cap = _fair_cap([len(row.keys() & rank.keys()) for row in rows.values()], _MAX_TERMS * share)
    readers: dict[int, list[str]] = {neuron: [] for neuron in rows}
    for name, form in labelled_readouts(network):
        for neuron in form.terms.keys() & rows.keys():
            readers[neuron].append(name)
    edits, titles = _edits(playback, rows), store_titles(network.layout) if network.layout else {}
    return {
        "size": size,
        "isWhole": size <= MAX_NEURONS,
        "tokens": {column: tokens[column] for column in (*read, *unread)},
        "neurons": {
            neuron: {
                "name": playback.subject.neuron_labels[neuron],
                "meaning": playback.subject.neuron_meanings[neuron],
                "form": _form(Affine(row, weights.drives[neuron].constant), rank, cap),
                "readers": readers[neuron][:_MAX_READERS],
                "moreReaders": max(0, len(readers[neuron]) - _MAX_READERS),
                **edits.get(neuron, {}),
            }
            for neuron, row in rows.items()
        },
        "groups": [
            {**group._asdict(), "neurons": members, "size": len(group.neurons)}
            for group in groups_of(network)
            if (members := [neuron for neuron in group.neurons if neuron in rows])
        ],
        "stores": [
            {
                "title": titles[card.store.name],
                **card.legend(),
                "forms": {
                    p: _form(form, rank, _MAX_STORE_TERMS) for p, form in card.numbers.items()
                },
            }
            for card in (card_for(store, network.layout) for store in playback.stores(MAX_STORES))
        ],
    }


def _edits(playback: Playback, listed: Container[int]) -> dict[int, dict[str, Any]]:
    """For each neuron, how its row differs from a fresh compile's, with the blamed edits first."""
    rows: dict[int, list[Edit]] = {}
    blamed, size = playback.fault.edits if playback.fault else (), playback.network.neurons
    for edit in dict.fromkeys([*blamed, *(playback.fresh.edits if playback.fresh else ())]):
        if edit.row is not None and edit.row in listed:
            rows.setdefault(edit.row, []).append(edit)

    def source(edit: Edit) -> int | str | None:
        if edit.column is None:
            return edit.part
        if edit.part == "U":
            return size + edit.column
        return edit.column if edit.column < size else None

    return {
        neuron: {
            "edits": list(zip(map(source, edits), edit_texts(playback, edits), strict=False)),
            "editCount": len(edits),
        }
        for neuron, edits in rows.items()
    }


def _fair_cap(sizes: Sequence[int], budget: float) -> int:
    """The largest cap for which sum(min(size, cap)) stays within the budget."""
    for taken, size in enumerate(sorted(sizes)):
        if size > (fair := budget / (len(sizes) - taken)):
            return int(fair)
        budget -= size
    return max(sizes, default=0)


def _form(form: Affine[int], rank: Mapping[int, int], cap: int) -> dict[str, Any]:
    """Keeps the `cap` terms whose sources rank first, and counts the others."""
    kept = nsmallest(cap, form.terms.keys() & rank.keys(), key=rank.__getitem__)
    return {
        "terms": [(source, number_text(form.terms[source])) for source in sorted(kept)],
        "constant": number_text(form.constant),
        "more": len(form.terms) - len(kept),
    }
