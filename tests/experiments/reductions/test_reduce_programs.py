"""A program's network answers the program's question, in every form."""

import json
import math
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

import tm2rnn
from tests.support.networks import as_data, as_network, nudged
from tm2rnn import strategies
from tm2rnn.runtime.scoring.softmax import to_float
from tm2rnn.runtime.scoring.states import PrefixBudget, WeightedGraph

FORMS = {
    "gap": {},
    "wide gap": {"gap": 1000},
    "padded": {"padded": True},
    "guided": {"guided": True},
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
small_programs = strategies.programs(max_variables=5, max_rows=5).filter(
    lambda each: each.variables
)
PICK_ONE = tm2rnn.load("sample:pick_one")


def rows_missed(program, string):
    """None if a fixed variable has the wrong value."""
    bits = list(map(int, string[: len(program.variables)]))
    if any(bits[at] != value for at, value in program.fixed.items()):
        return None
    sums = (sum(a * bits[at] for at, a in row.terms.items()) for row in program.rows)
    return sum(
        (row.low is not None and total < row.low) or (row.high is not None and total > row.high)
        for row, total in zip(program.rows, sums, strict=True)
    )


def all_strings(alphabet, length):
    return ["".join(each) for size in range(length + 1) for each in product(alphabet, repeat=size)]


def log_weights(network, strings):
    return {each.string: each.log_weight for each in tm2rnn.score(network, strings).scores}


@each_form
@settings(max_examples=50)
@given(program=small_programs)
def test_exactly_the_solutions_beat_the_threshold_and_fewer_misses_weigh_more(form, program):
    instance = tm2rnn.reduce("ilp", program, **form)
    alphabet = instance.network.alphabet
    weights = log_weights(
        instance.network, all_strings(alphabet, instance.length + 4 - len(alphabet))
    )
    assignments = map("".join, product("01", repeat=instance.length))
    misses = {
        each: missed for each in assignments if (missed := rows_missed(program, each)) is not None
    }

    above = {string for string, weight in weights.items() if weight > instance.log_threshold}
    assert above == {string for string, missed in misses.items() if not missed}
    assert instance.answer == bool(above)
    assert instance.witness in above or not above
    assert misses.get(max(weights, key=weights.get)) == min(misses.values())
    least_step = 1e-9 if "padded" in form else math.log(form.get("gap", 2)) - 1e-9
    for fewer, more in product(misses, repeat=2):
        assert misses[fewer] >= misses[more] or weights[fewer] - weights[more] >= least_step


@each_form
@pytest.mark.parametrize("backend", [None, "numpy"])
@settings(max_examples=25)
@given(program=small_programs)
def test_exact_search_answers_from_the_network_alone(form, backend, program):
    instance = tm2rnn.reduce("ilp", program, **form)
    fewest = min(
        missed
        for each in product("01", repeat=len(program.variables))
        if (missed := rows_missed(program, "".join(each))) is not None
    )

    asked = tm2rnn.best(instance.network, above=instance.threshold, backend=backend)
    best = tm2rnn.best(instance.network, backend=backend)

    assert asked.verdict == ("yes" if fewest == 0 else "no")
    assert (best.verdict, rows_missed(program, best.string)) == ("optimal", fewest)


@each_form
@settings(max_examples=30)
@given(program=strategies.programs().filter(lambda each: each.variables), seed=st.integers(0, 9))
def test_check_passes_every_form(form, program, seed):
    network = tm2rnn.reduce("ilp", program, time_limit=0, **form).network

    assert tm2rnn.check(program, network=network, random=12, seed=seed).ok


@given(program=small_programs, data=st.data())
def test_a_guided_prefix_is_light_from_the_bit_that_dooms_a_row(program, data):
    n, instance = len(program.variables), tm2rnn.reduce("ilp", program, guided=True)
    prefix = data.draw(st.text("01", min_size=1, max_size=n))

    def is_doomed(row):
        known = {**dict(enumerate(map(int, prefix))), **program.fixed}
        values = [[a * known[at]] if at in known else [0, a] for at, a in row.terms.items()]
        least, most = sum(map(min, values)), sum(map(max, values))
        low, high = (
            (least if row.low is None else row.low),
            (most if row.high is None else row.high),
        )
        return least > high or most < low or low > high

    graph = WeightedGraph(instance.network, PrefixBudget(10**6))
    state, log_chance = graph.start, 0
    for token in map(int, prefix):
        log_chance += to_float(state.softmax.log_chances[token])
        state = graph.after(state, token)

    unfixed = any(
        prefix[at] != str(value) for at, value in program.fixed.items() if at < len(prefix)
    )
    assert (log_chance < instance.log_threshold) == (unfixed or any(map(is_doomed, program.rows)))


def test_greedy_decoding_solves_a_guided_chain_of_implications():
    names = [f"x{each}" for each in range(40)]
    rows = ["x0 >= 1", *(f"{a} + {b} = 1" for a, b in pairwise(names))]
    program = tm2rnn.parse("\n".join(["ilp chain", f"binary {' '.join(names)}", *rows]))

    instance = tm2rnn.reduce("ilp", program, guided=True)

    assert tm2rnn.best(instance.network, method="greedy").string == "10" * 20


def test_the_padded_weights_are_the_papers():
    instance = tm2rnn.reduce("ilp", PICK_ONE, padded=True)

    scores = tm2rnn.score(instance.network, ["0100", "1101", "0000"]).scores

    assert [each.weight for each in scores] == pytest.approx(
        [0.0499664677994, 0.0374748508495, 0.0249832338997], rel=1e-11
    )
    assert (instance.network.neurons, instance.length) == (2 * 3 + 5 * 3 + 2, 4)
    assert Fraction(instance.threshold) == Fraction(1, 16) * Fraction(7, 10)


def test_a_program_compiles_to_the_form_with_a_gap():
    instance = tm2rnn.reduce("ilp", PICK_ONE)

    assert tm2rnn.compile(PICK_ONE) == instance.network
    assert (instance.network.neurons, instance.threshold, instance.witness) == (12, "1/32", "010")


def test_best_names_the_variables_and_the_rows_missed(cli):
    Path("p.ilp").write_text("ilp p\nbinary x y\nboth: x + y >= 2\nonly: x = 1\nnever: y = 3\n")

    assert cli("best", "p.ilp").out.splitlines()[1:] == [
        "  x = 1",
        "  y = 1",
        "it misses 1 row: never",
    ]
    assert cli("best", "p.ilp", "--json").json["assignment"] == {"x": 1, "y": 1}


@each_form
def test_check_catches_a_changed_row_and_a_changed_weight(form):
    other = tm2rnn.parse(str(PICK_ONE).replace("x2 + x3 >= 1", "x2 + x3 >= 2"))
    network = tm2rnn.reduce("ilp", PICK_ONE, **form).network
    data = as_data(network)

    assert "as it misses" in tm2rnn.check(other, network=network).divergence.expected
    assert not tm2rnn.check(PICK_ONE, network=as_network(nudged(data, "W", 0, -1))).ok


def test_a_large_program_is_checked_on_solutions_too():
    names = [f"x{each}" for each in range(60)]
    rows = [f"{a} + {b} = 1" for a, b in zip(names[::2], names[1::2], strict=True)]
    program = tm2rnn.parse("\n".join(["ilp pairs", f"binary {' '.join(names)}", *rows]))

    result = tm2rnn.check(program, random=30)

    assert result.ok
    assert 5 < result.accepted < 15


@each_form
def test_nothing_underflows_with_thousands_of_variables(form, tmp_path):
    names = [f"x{each}" for each in range(1_200)]
    program = tm2rnn.parse(f"ilp many\nbinary {' '.join(names)}\nx0 + x1199 = 2")
    tm2rnn.reduce("ilp", program, output=tmp_path, **form)
    instance = json.loads((tmp_path / "instance.json").read_text())
    witness = instance["witness"]

    weights = log_weights(tm2rnn.load(tmp_path / "network.json"), [witness, "0" + witness[1:]])

    assert float(Fraction(instance["threshold"])) == 0
    assert weights[witness] > instance["log_threshold"] > weights["0" + witness[1:]]


@pytest.mark.parametrize("form", [{}, {"guided": True}])
@pytest.mark.parametrize(("row", "answer"), [("0 <= 1", True), ("1 <= 0", False)])
def test_a_program_without_variables(form, row, answer):
    instance = tm2rnn.reduce("ilp", tm2rnn.parse(f"ilp none\n{row}"), **form)

    assert instance.answer is answer
    assert tm2rnn.best(instance.network, above=instance.threshold).verdict == (
        "yes" if answer else "no"
    )


def test_every_corpus_file_gives_its_answer(corpus):
    for case in json.loads((corpus / "ilp/expected.json").read_text()):
        if case["refuse"]:
            continue
        program = tm2rnn.load(corpus / "ilp" / case["file"])
        instance = tm2rnn.reduce("ilp", program)

        assert instance.answer is case["feasible"], case["file"]
        assert tm2rnn.check(program, random=6).ok, case["file"]
        if case["witness"]:
            string = "".join(str(case["witness"][name]) for name in instance.variables)
            assert log_weights(instance.network, [string])[string] > instance.log_threshold
        if case["variables"] <= 14:
            missed = tm2rnn.best(program).missed
            assert case["constraints"] - len(missed) == case["max_satisfied"], case["file"]


def test_a_search_that_runs_out_still_gives_an_assignment():
    names = [f"x{each}" for each in range(40)]
    program = tm2rnn.parse(f"ilp wide\nbinary {' '.join(names)}\n{' + '.join(names)} >= 39")

    found = tm2rnn.best(program, max_prefixes=2_000)

    assert (found.verdict, len(found.assignment), found.missed) == ("undecided", 40, ["row1"])


def test_doomed_prefixes_wait_until_a_good_string_is_known():
    names = [f"x{each}" for each in range(30)]
    rows = [f"{a} + {b} = 1" for a, b in zip(names[:8], names[8:16], strict=True)]
    rows += [f"{name} = 1" for name in names[16:]]
    program = tm2rnn.parse("\n".join(["ilp pairs", f"binary {' '.join(names)}", *rows]))
    network = tm2rnn.reduce("ilp", program, guided=True).network

    found = tm2rnn.best(network, backend="numpy", max_prefixes=3_000)

    assert (found.verdict, rows_missed(program, found.string)) == ("optimal", 0)
