"""The families hold what they promise, by oracles that read only the files."""

import hashlib
import math
import re
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import tm2rnn
from tests.support.set_helpers import cases, contents, lines, pool_of_this_process
from tm2rnn.experiments.benchmark_sets import api
from tm2rnn.experiments.benchmark_sets.draws import Draws
from tm2rnn.experiments.benchmark_sets.programs import ProgramFamily

FORMS = [{}, {"gap": 100}, {"padded": True}, {"guided": True}]


@pytest.fixture(autouse=True)
def in_an_empty_folder_and_this_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "open_pool", pool_of_this_process)


def generated(family, n, seed=0, **options):
    tm2rnn.generate(family, n=n, output="set", seed=seed, **options)
    return list(cases("set"))


def rows_met(folder):
    """For every assignment, in the order of its string as a number, which rows it meets."""
    text = (folder / "source.ilp").read_text()
    names = re.search(r"binary (.*)", text)[1].split()
    columns = dict(zip(names, np.array(list(product((0, 1), repeat=len(names)))).T, strict=True))
    rows = [line for line in text.splitlines() if ">=" in line]
    return np.array([eval(row, {}, columns) for row in rows]).T, names


def test_a_planted_program_is_solved_by_its_witness():
    for folder, instance, answer in generated("planted", 8, variables=11, rows=50):
        met, names = rows_met(folder)

        assert (met.shape[1], names) == (50, instance["variables"])
        assert answer["answer"] is True
        assert met[int(answer["witness"], 2)].all()


@pytest.mark.parametrize(("variables", "core"), [(6, 4), (12, 4), (12, 8)])
def test_an_infeasible_program_misses_by_one_row_for_the_reason_given(variables, core):
    for folder, _, answer in generated("infeasible", 6, variables=variables, core=core):
        met, names = rows_met(folder)
        equations = re.findall(r"(x\d+) \+ (x\d+) \+ (x\d+) is (odd|even)", answer["evidence"])

        assert (answer["answer"], answer["witness"]) == (False, None)
        assert (~met).sum(axis=1).min() == 1
        assert (met.mean(axis=0) == 7 / 8).all()
        assert len(equations) == core
        used = [name for *triple, _ in equations for name in triple]
        assert {used.count(name) for name in used} == {2}
        assert sum(parity == "odd" for *_, parity in equations) % 2
        bits = np.array(list(product((0, 1), repeat=variables)))
        for *triple, parity in equations:
            holds = bits[:, list(map(names.index, triple))].sum(axis=1) % 2 == (parity == "odd")
            forcing = met[:, met[holds].all(axis=0)]
            assert (forcing.all(axis=1) == holds).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("family", "verdict"), [("planted", "yes"), ("infeasible", "no")])
def test_exact_search_of_the_network_agrees(family, verdict, form):
    ((folder, instance, _),) = generated(family, 1, variables=6, **form)

    network = tm2rnn.load(folder / "network.json")

    assert tm2rnn.best(network, above=instance["threshold"]).verdict == verdict


def test_counting_signs_is_no_better_than_guessing():
    programs, agreements = ProgramFamily.from_options(400, 6_000, 4), []
    for seed in range(3):
        program, solution, _ = programs.draw("p", Draws(seed), is_feasible=True)
        votes = np.zeros(400)
        for row in program.rows:
            votes[list(row.terms)] += list(row.terms.values())
        agreements += list((votes > 0) == np.array(solution.bits, bool))

    assert np.mean(agreements) == pytest.approx(0.5, abs=0.05)


def test_a_seed_draws_the_same_program_everywhere():
    ((folder, _, answer),) = generated("planted", 1, seed=2**128)

    digest = hashlib.sha256((folder / "source.ilp").read_bytes()).hexdigest()[:16]

    assert (answer["witness"], digest, answer["settings"]["seed"]) == (
        "00110101011110001101",
        "6da4db77c07ac63e",
        2**128,
    )


def stopping_time(folder, limit):
    """By the text of the rules. None if it is still running at the limit."""
    text = (folder / "source.tm").read_text()
    counters = {"a": 0, "b": 0, "fuel": int(re.search(r'example "(\d+)"', text)[1])}
    rules = [line.split("->") for line in text.splitlines() if "->" in line]
    rules = [[list(map(str.strip, side.split(","))) for side in rule] for rule in rules]
    state = "q0"
    for step in range(limit):
        for (source, *guards), (target, *actions) in rules:
            if source == state and all(eval(g.replace("=", "=="), {}, counters) for g in guards):
                exec(";".join(actions), {}, counters)
                state = target
                break
        else:
            return step
    return None


def test_halting_is_a_mix_within_the_steps_from_options():
    found = generated("halting", 16, states=5, steps=40)

    times = [stopping_time(folder, 100) for folder, *_ in found]

    assert [answer["answer"] for *_, answer in found] == [time is not None for time in times]
    assert 4 <= times.count(None) <= 12
    assert all(20 < time <= 40 for time in times if time)
    assert {len(tm2rnn.load(folder / "source.tm").rules) for folder, *_ in found} == {3 * 5 + 1}


@pytest.mark.parametrize("question", ["consistency", "equivalence", "minimization"])
def test_the_other_questions_of_a_machine(question):
    for folder, instance, answer in generated("halting", 4, seed=1, steps=2, question=question):
        halts = stopping_time(folder, 10) is not None

        assert instance["question"] == question
        assert answer["answer"] == (halts == (question == "consistency"))
        assert (folder / "other.json").exists() == (question == "equivalence")


def test_every_choice_of_primes_comes_once():
    chosen = []
    for folder, _, answer in generated("primes", 10, primes=2, largest=11):
        chosen.append(re.findall(r"relu count(\d+)", (folder / "source.rnn").read_text()))

        assert len(answer["witness"]) == 5 * (math.prod(map(int, chosen[-1])) + 2) // 4

    assert len(set(map(frozenset, chosen))) == 10
    with pytest.raises(tm2rnn.InputError, match="10 choices of 2, too few for 11"):
        tm2rnn.generate("primes", n=11, output="set", primes=2, largest=11)


@pytest.mark.parametrize("family", ["planted", "infeasible", "halting"])
def test_only_the_answers_file_tells(family):
    found = generated(family, 6, seed=None, export="safetensors")
    (seed,) = {str(each["settings"]["seed"]) for *_, each in found}
    Path("set/answers.jsonl").unlink()

    handed_out = contents("set")

    secrets = ["planted", "infeasible", seed, *(each["witness"] for *_, each in found)]
    for name, data in handed_out.items():
        assert not any(each.encode() in name.encode() + (data or b"") for each in secrets if each)
    # With every instance.json the same, none can say anything of its own answer.
    (instance,) = {str(instance): instance for _, instance, _ in found}.values()
    assert (instance["answer"], instance["witness"]) == (None, None)
    assert "answers.jsonl" in instance["evidence"]


def exported(folder):
    return pytest.importorskip("safetensors.numpy").load_file(folder / "network.safetensors")


def float_log_weights(saved, strings):
    """Of strings of one length, with every operation in float32."""
    end = len(saved["readout.bias"]) - 1
    tokens = np.array([[end, *string, end] for string in strings]).T
    hidden, total = saved["h0"][0], np.zeros(len(strings), np.float32)
    for read, following in pairwise(tokens):
        drive = hidden @ saved["rnn.weight_hh_l0"].T + saved["rnn.weight_ih_l0"].T[read]
        hidden = np.maximum(drive + saved["rnn.bias_ih_l0"], 0)
        logits = hidden @ saved["readout.weight"].T + saved["readout.bias"]
        logits -= logits.max(axis=1, keepdims=True)
        total += logits[range(len(strings)), following] - np.log(np.exp(logits).sum(axis=1))
    assert hidden.dtype == logits.dtype == np.float32
    return total


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("family", ["planted", "infeasible"])
def test_floats_said_to_keep_the_answer_rank_every_string_rightly(family, form):
    ((folder, instance, _),) = generated(family, 1, variables=6, export="safetensors", **form)
    saved, solved = exported(folder), rows_met(folder)[0].all(axis=1)
    assert instance["export"]["keeps_answer"] is True

    for length in range(instance["length"] + 2):
        strings = list(product(range(3 if form.get("guided") else 2), repeat=length))
        is_above = float_log_weights(saved, strings) > np.float32(instance["log_threshold"])

        assert list(is_above) == [
            length == instance["length"]
            and 2 not in each
            and solved[int("".join(map(str, each[:6])), 2)]
            for each in strings
        ]


@pytest.mark.parametrize(
    ("family", "options"), [("halting", {"steps": 30}), ("primes", {"primes": 2, "largest": 7})]
)
def test_floats_said_to_keep_a_pulse_do(family, options):
    found = generated(family, 4, seed=1, export="safetensors", **options)
    assert family == "primes" or {answer["answer"] for *_, answer in found} == {True, False}

    for folder, instance, answer in found:
        saved = exported(folder)
        best = max(float_log_weights(saved, [[0] * length])[0] for length in range(50))

        assert instance["export"]["keeps_answer"] is True
        assert (best > instance["log_threshold"]) == answer["answer"]


def test_a_count_of_steps_that_outgrows_float32_leaves_the_end_unlikely():
    found = generated("halting", 4, seed=1, steps=2, export="safetensors")
    folder = next(folder for folder, _, answer in found if not answer["answer"])
    saved = {name: each.copy() for name, each in exported(folder).items()}
    saved["h0"][..., tm2rnn.load(folder / "network.json").neuron_names.index("time")] = 2**24 - 3

    assert float_log_weights(saved, [[0] * 10])[0] < -1e7


@pytest.mark.parametrize(
    ("family", "options", "in_float64"),
    [
        ("planted", {"variables": 60, "padded": True}, True),
        ("halting", {"steps": 300_000, "seed": 2}, True),
        ("halting", {"question": "consistency"}, None),
        ("primes", {"primes": 7, "largest": 17}, True),
    ],
)
def test_floats_are_not_vouched_for_past_the_bound(family, options, in_float64):
    for dtype, verdict in (("float32", None), ("float64", in_float64)):
        result = tm2rnn.generate(
            family, n=1, output=dtype, export="safetensors", dtype=dtype, **{"seed": 0, **options}
        )

        ((_, instance, _),) = cases(dtype)
        assert instance["export"]["keeps_answer"] is verdict
        assert lines(f"{dtype}/manifest.jsonl")[0]["keeps_answer"] is verdict
        assert result.kept_by_floats == bool(verdict)


def test_onnx_is_what_export_writes():
    pytest.importorskip("onnx")
    ((folder, instance, _),) = generated("halting", 1, question="equivalence", export="onnx")

    for name in ("network", "other"):
        tm2rnn.export(tm2rnn.load(folder / f"{name}.json"), "alone.onnx", unbounded=True)
        assert (folder / f"{name}.onnx").read_bytes() == Path("alone.onnx").read_bytes()
    assert instance["export"]["file"] == "network.onnx"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("halting --guided", "'guided' does not apply to the family 'halting'"),
        ("primes --steps 0", "'steps' does not apply"),
        ("planted --largest 9", "'largest' does not apply"),
        ("planted --gap 3 --padded", "choose one"),
        ("planted --dtype float64", "is for an export"),
        ("planted --variables 5", "6 or more"),
        ("planted --core 5", "even number up to 12"),
        ("infeasible --rows 39", "from 40 to 1,170 rows"),
        ("halting --states 1", "2 or more"),
        ("planted -n 0", "1 or more"),
    ],
)
def test_bad_options_write_nothing(cli, arguments, message):
    finished = cli("generate", "-n", 1, "-o", "set", *arguments.split())

    assert (finished.status, Path("set").exists()) == (2, False)
    assert message in finished.err
