"""Labels for the parts of a network: its tokens, stores, read-outs and neurons."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from tm2rnn.analysis.views.text.labels import PAGE_WIDTH, common_prefix, label, labels
from tm2rnn.compiler.builder import as_word
from tm2rnn.core.affine import Affine
from tm2rnn.core.inputs import BOUNDARY
from tm2rnn.ir.circuit.model import PAIR_SUFFIXES
from tm2rnn.ir.layout.model import Layout, StoreLayout
from tm2rnn.ir.network.model import Network

_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|\w+(?:\.\w+)?')
_TOKEN_WIDTH, _STORE_WIDTH, _SYMBOL_WIDTH = 36, 24, 16


def token_labels(network: Network) -> list[str]:
    """One for each column of U."""
    return [*labels(network.alphabet, _TOKEN_WIDTH).values(), BOUNDARY]


def logit_labels(network: Network) -> list[str]:
    """One for each row of E."""
    return [*token_labels(network)[:-1], f"{BOUNDARY} (end)"]


def symbol_labels(store: StoreLayout[int]) -> dict[str, str]:
    return labels(store.symbols, _SYMBOL_WIDTH)


def store_titles(layout: Layout[int]) -> dict[str, str]:
    shown = labels((store.name for store in layout.stores), _STORE_WIDTH)
    return {store.name: f"{store.kind} {shown[store.name]}" for store in layout.stores}


def labelled_readouts(network: Network) -> Iterator[tuple[str, Affine[int]]]:
    """Every affine form that is read from the hidden state, including those of the layout."""
    if layout := network.layout:
        yield from _labelled("rule", layout.rules)
        yield from _labelled("state", layout.states)
        for store, title in zip(layout.stores, store_titles(layout).values(), strict=True):
            yield from ((f"{part} of {title}", form) for part, form in store.numbers.items())
    yield from _labelled("probe", network.readouts.probes)
    for token, form in zip(logit_labels(network), network.readouts.logits, strict=True):
        yield f"logit {token}", form


def _labelled(kind: str, forms: Mapping[str, Affine[int]]) -> Iterator[tuple[str, Affine[int]]]:
    return ((f"{kind} {text}", forms[name]) for name, text in labels(forms, PAGE_WIDTH).items())


def neuron_labels(network: Network, width: int) -> list[str]:
    """The names, with the spec's words put back: `gou0020right_rule1` becomes `go right_rule1`."""
    names, layout = list(network.neuron_names), network.layout
    if layout and (originals := _original_names(layout)):
        readers = _readers(layout)
        names = [_restore(name, originals, readers.get(n, ())) for n, name in enumerate(names)]
    shown = labels(names, width)
    return [shown[name] for name in names]


def neuron_meanings(network: Network, shown: Sequence[str]) -> list[str]:
    """The meanings, with each name in them as a page shows it. A neuron without one has ""."""
    label_of = dict(zip(network.neuron_names, shown, strict=True))
    ramp = PAIR_SUFFIXES[0]
    label_of |= {x.removesuffix(ramp): y.removesuffix(ramp) for x, y in label_of.items()}

    def restored(found: re.Match[str]) -> str:
        word = found[0]
        return f'"{label(json.loads(word))}"' if word[0] == '"' else label_of.get(word, word)

    return [_WORD.sub(restored, each) for each in network.meanings or [""] * network.neurons]


def _original_names(layout: Layout[int]) -> dict[str, list[str]]:
    """For each word that the compiler has escaped or cut, the names that it may stand for."""
    names = [*layout.states, *(n for store in layout.stores for n in (store.name, *store.symbols))]
    by_word: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        by_word.setdefault(as_word(name), []).append(name)
    return {word: originals for word, originals in by_word.items() if originals != [word]}


def _readers(layout: Layout[int]) -> dict[int, list[str]]:
    """The states and stores that are read from each neuron. They settle ambiguous words."""
    numbers = [(store.name, form) for store in layout.stores for form in store.numbers.values()]
    readers: dict[int, list[str]] = {}
    for name, form in (*layout.states.items(), *numbers):
        for neuron in form.terms:
            readers.setdefault(neuron, []).append(name)
    return readers


def _restore(name: str, originals: Mapping[str, Sequence[str]], readers: Collection[str]) -> str:
    """Words are joined by underscores and may contain them, so the longest known word is taken."""
    stem, dot, suffix = name.partition(".")
    parts, words = stem.split("_"), []
    while parts:
        end = next((n for n in range(len(parts), 1, -1) if "_".join(parts[:n]) in originals), 1)
        word, parts = "_".join(parts[:end]), parts[end:]
        candidates = originals.get(word, [word])
        candidates = [each for each in candidates if each in readers] or candidates
        original = candidates[0] if len(candidates) == 1 else common_prefix(candidates) + "…"
        words.append(original if original == original.strip() else f'"{original}"')
    return "_".join(words) + dot + suffix
