"""A network file run from its documentation alone, with nothing from tm2rnn."""

from fractions import Fraction


def hidden_states(data):
    """h_0, h_1, ... for a machine: `$`, then the first token for ever."""
    size = len(data["neurons"])
    weights = [(to, source, Fraction(x)) for to, source, x in data["W"]]
    hidden, token = _dense(data["h0"], size), len(data["alphabet"])
    while True:
        yield hidden
        sums = _dense(data["b"], size)
        for to, source, weight in weights:
            if hidden[source]:
                sums[to] += weight * hidden[source]
        for to, column, x in data["U"]:
            sums[to] += Fraction(x) * (column == token)
        hidden, token = [max(level, 0) for level in sums], 0


def _dense(entries, size):
    vector = [Fraction(0)] * size
    for index, x in entries:
        vector[index] = Fraction(x)
    return vector


def level(form, hidden):
    return Fraction(form["bias"]) + sum(Fraction(x) * hidden[index] for index, x in form["weights"])


def observed(data, hidden):
    """The value of `halt` and of every form in the layout."""
    layout = data["layout"]
    numbers = [form for store in layout["stores"] for form in store["numbers"].values()]
    forms = [data["probes"]["halt"], *layout["states"].values(), *layout["rules"].values()]
    return [level(form, hidden) for form in forms + numbers]


def symbols(store, part, hidden):
    number, found = level(store["numbers"][part], hidden), []
    while number:
        digit, number = divmod(number * store["base"], 1)
        found.append(store["symbols"][store["digits"].index(digit)])
    return found
