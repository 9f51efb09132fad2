import json
from dataclasses import asdict

import pytest
import torch
from safetensors.torch import load_file

import tm2rnn
from tests.support.samples import sample
from tests.support.trained_models import Model, counting, remembering_a
from tests.support.words import members

HAS_A = 'language has_a\nreads a b\nmatches ".*a.*"'
ANBN_ON_A_TAPE = """machine anbn
tape t over _ a b X blank _
start first
accept yes
example "ab"
first, t = a -> last, write t _, right t
first, t = _ -> yes
last, t != _ -> last, right t
last, t = _  -> cross, left t
cross, t = b -> back, write t _, left t
back, t != _ -> back, left t
back, t = _  -> first, right t
"""


def has_a():
    return tm2rnn.parse(HAS_A)


def test_a_slow_drift_is_found_and_shortened():
    model = remembering_a(0.999)

    result = tm2rnn.audit(has_a(), model, time_limit=5)

    # 0.999^693 is below 1/2, and 0.999^695 is clearly so.
    assert (result.verdict, result.expected, result.found) == ("differ", True, False)
    assert result.string == ["a", *"b" * 695]
    assert (result.fails_from, result.length) == (696, 14)
    logits = model.last(result.string)
    assert result.margin == pytest.approx(float(logits[0] - logits[1]))


@pytest.mark.parametrize("reference", ["sample:anbn", ANBN_ON_A_TAPE], ids=["counter", "tape"])
def test_a_model_that_stops_counting_is_refuted(reference):
    spec = tm2rnn.load(reference) if reference.startswith("sample") else tm2rnn.parse(reference)
    model = counting(leak=0.0005)

    result = tm2rnn.audit(spec, model, tokens="a b", time_limit=5)

    assert result.verdict == "differ"
    # After a^32 b^31 the count has leaked by more than 1/2, and so looks like 0.
    assert result.string == [*"a" * 32, *"b" * 31]
    assert tm2rnn.run(spec, result.string).accepted == result.expected
    assert bool(model.last(result.string) > 0) == result.found


def test_a_model_that_counts_exactly_is_only_the_same_so_far():
    results = [tm2rnn.audit(sample("anbn"), counting(leak=0), time_limit=0.5) for _ in range(2)]

    assert (results[0].verdict, results[0].margin) == ("same_so_far", 0.5)
    assert results[0].longest > results[0].length > 5
    assert results[0].sampled > 2 ** results[0].length
    assert results[0] == results[1] or any("ran out" in x for y in results for x in y.notes)


@pytest.mark.parametrize("cell", ["relu", "tanh", "lstm", "gru"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16], ids=str)
def test_a_counterexample_is_the_shortest_and_is_the_models_own(cell, dtype, tmp_path):
    model = Model(cell, layers=2, embedding=4, seed=3).to(dtype)
    path = model.saved(tmp_path / "m.safetensors")

    result = tm2rnn.audit(has_a(), path, tokens="b a", cell=cell)

    wrong = [x for x in ("a", "b", "bb") if bool(model.last(x, "ba").argmax()) != ("a" in x)]
    assert len(result.string) == len(wrong[0])
    logits = model.last(result.string, "ba")
    assert bool(logits.argmax()) == result.found != result.expected
    assert result.margin == pytest.approx(float((logits[0].double() - logits[1]).abs()))


def test_next_token_logits_are_judged_as_evaluate_judges_them():
    model, spec = Model("lstm", tokens=3, outputs=3), sample("anbn")

    result = tm2rnn.audit(spec, model, tokens="a b $")

    failure = tm2rnn.evaluate(spec, model, [result.string]).shortest_failure
    assert (failure.position, failure.expected, failure.found) == (
        len(result.string),
        result.expected,
        result.found,
    )


def test_without_predict_a_token_is_viable_if_a_member_goes_on_with_it(tmp_path):
    language = tm2rnn.parse('language l\nmatches "a(ba)*"')
    tm2rnn.export(language, tmp_path / "m.safetensors", cell="gru")
    logits_only = {
        x: y for x, y in load_file(tmp_path / "m.safetensors").items() if "probes" not in x
    }
    drawn = "digraph { i -> p; q [shape=doublecircle]; p -> q [label=a]; q -> p [label=b]; %s }"

    assert (
        tm2rnn.audit(tm2rnn.parse(drawn % "p -> dead [label=b]"), logits_only).verdict
        == "equivalent"
    )
    found = tm2rnn.audit(tm2rnn.parse(drawn % "q -> q [label=a]; q -> r [label=b]"), logits_only)
    assert found.verdict == "equivalent"
    wrong = tm2rnn.audit(
        tm2rnn.parse(drawn.replace("label=a", "label=b") % "q -> q [label=a]"), logits_only
    )
    assert (wrong.string, wrong.expected, wrong.found) == ([], ["b"], ["a"])


def test_the_empty_string_counts_only_if_the_model_reads_a_boundary():
    spec = tm2rnn.parse('language l\nreads a b\nmatches "(.*a.*)?"')

    result = tm2rnn.audit(spec, remembering_a(1.5))
    read_first = tm2rnn.audit(spec, tm2rnn.to_torch(has_a()))

    assert result.verdict == "equivalent"
    assert "empty string, on which the model happens to be wrong" in result.notes[0]
    assert (read_first.string, read_first.length, read_first.notes) == ([], None, [])


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"tokens": "b a"}, 'on 0% with --tokens "a b"'),
        ({"accept_class": 0}, "on 0% with --accept-class 1"),
        ({"cell": "tanh"}, "on 0% with --cell relu"),
    ],
)
def test_a_wrong_option_is_named_as_the_likely_cause(options, advice):
    result = tm2rnn.audit(has_a(), remembering_a(1.5).state_dict(), **{"cell": "relu"} | options)

    assert result.verdict == "differ"
    assert advice in result.notes[-1]


def test_a_model_that_no_option_mends_gets_the_general_advice():
    notes = tm2rnn.audit(sample("flare-parity"), Model("gru").state_dict()).notes

    assert "the likely cause is a wrong --tokens or --accept-class" in notes[-1]


class Wrapped(torch.nn.Module):
    def __init__(self, forward):
        super().__init__()
        self.inner, self._forward = remembering_a(1.5), forward

    def forward(self, given):
        return self._forward(self.inner, given)


@pytest.mark.parametrize(
    "forward",
    [
        lambda model, batch: model(batch[0])[-1:].softmax(-1),
        lambda model, rows: (model(rows.argmax(-1)[:, 0].reshape(rows.shape[0])), None),
    ],
)
def test_a_module_may_be_called_in_any_usual_way(forward):
    result = tm2rnn.audit(has_a(), Wrapped(forward))

    assert (result.verdict, len(result.notes)) == ("equivalent", 1)


def test_a_forward_that_is_not_its_layers_is_refused_and_one_that_cannot_run_is_noted():
    with pytest.raises(tm2rnn.InputError, match="forward is not its layers"):
        tm2rnn.audit(has_a(), Wrapped(lambda model, indices: model(indices).mean(0)))

    assert "only its layers were run" in tm2rnn.audit(has_a(), Wrapped(None)).notes[0]


def test_the_command_reports_extracts_and_draws(cli, tmp_path):
    (tmp_path / "l.lang").write_text(HAS_A)
    remembering_a(0.99).saved(tmp_path / "m.safetensors")
    command = "audit", "l.lang", "m.safetensors", "--cell", "relu", "--time-limit", 3

    found = cli(*command, "--extract", "m.tm", "--plot", "m.svg", "--json")

    assert (found.status, found.json["fails_from"]) == (1, 71)
    assert found.json["extracted"] == {"states": 2, "agreement": 1.0, "strings": 2_000}
    assert cli("compare", "l.lang", "m.tm", "--json").json["results"][0]["verdict"] == "equivalent"
    assert "Along the counterexample, of 71 tokens" in (tmp_path / "m.svg").read_text()
    assert (
        "expected accepted, found rejected, by a margin of"
        in cli(*command, "--extract", "m.tm").out
    )
    assert "is an input" in cli(*command, "--extract", "l.lang").err


def test_the_automaton_describes_the_model_and_not_the_reference(tmp_path):
    model = tm2rnn.to_torch(tm2rnn.parse('language l\nreads a b\nmatches "(ab|b)*"'), cell="lstm")

    result = tm2rnn.audit(has_a(), model, extract=tmp_path / "m.tm")

    assert asdict(result.extracted) == {"states": 2, "agreement": 1.0, "strings": 2_000}
    assert members(tm2rnn.load(tmp_path / "m.tm"), 3) == {"", "b", "ab", "bb", "abb", "bab", "bbb"}


def test_public_networks_are_refuted_with_no_false_counterexample(corpus):
    entries = json.loads((corpus / "trained/expected.json").read_text())
    for entry in [each for each in entries if each["counterexample"]][2::5]:
        spec, path = (
            tm2rnn.load(corpus / "trained" / entry["truth"]),
            corpus / "trained" / entry["file"],
        )
        tokens, cell = entry["tokens"], entry["cell"]
        model = Model(cell, len(tokens), entry["hidden"], layers=entry["layers"])
        model.load_state_dict({x.replace("fc.", "out."): y for x, y in load_file(path).items()})

        result = tm2rnn.audit(spec, path, tokens=tokens, cell=cell)

        assert result.verdict == "differ", entry["file"]
        assert (
            bool(model.last(result.string, tokens).argmax())
            != tm2rnn.run(spec, result.string).accepted
        )


def test_a_model_that_is_asked_to_rank_nothing_is_refused():
    spec = tm2rnn.parse('language l\nmatches "(a|b|c)*abc"')

    with pytest.raises(tm2rnn.InputError, match="--accept-class"):
        tm2rnn.audit(spec, Model("gru", tokens=3, outputs=3).state_dict())


class Pooling(Wrapped):
    def forward(self, indices, lengths):
        return self.inner(indices).sum(0) / lengths


@pytest.mark.parametrize(
    "module",
    [
        Pooling(None),
        Wrapped(
            lambda model, indices: model(indices if len(indices) < 99 else torch.ones_like(indices))
        ),
    ],
)
def test_a_forward_is_tried_with_lengths_and_before_a_proof_on_long_strings(module):
    with pytest.raises(tm2rnn.InputError, match="forward is not its layers"):
        tm2rnn.audit(has_a(), module)


def test_a_state_that_explodes_is_a_mistake_and_can_be_drawn(tmp_path):
    model = Model("relu", hidden=2, outputs=1).holding(
        [[1, 0], [1, 0]], [[9, 0], [0, 9]], [0, 0], [[2, -1]], [0]
    )

    result = tm2rnn.audit(has_a(), model.half(), plot=tmp_path / "m.png")

    assert (result.expected, result.found) == (True, False)
    assert model.last(result.string).isnan()
    assert any("NaN" in note for note in result.notes)


def test_a_padding_row_is_named_as_the_likely_cause():
    model = Model("relu", tokens=3, hidden=2).holding(
        [[0, 1, 0]] * 2, [[1, -1]] * 2, [0, -1], [[0, 0], [1, -1]], [0.5, 0]
    )

    result = tm2rnn.audit(has_a(), model)

    assert 'inputs a b "$"' in result.read_as
    assert any('0% with --tokens "<pad> a b"' in note for note in result.notes)
