"""OpenFst's text, and Graphviz's DOT."""

import json
from statistics import median

import pytest

import tm2rnn
from tests.support.words import members, verdicts

ODD_A = "digraph { i [shape=point]; i -> p; q [shape=doublecircle]; p -> q -> p [label=a] }"


def att(*lines, **options):
    return tm2rnn.parse("\n".join(lines), filename="m.att", **options)


def dot(body, **options):
    return tm2rnn.parse(f"digraph g {{\n{body}\n}}", filename="m.dot", **options)


def test_the_corpus_gives_its_labels_in_few_neurons(corpus):
    ratios = []
    for entry in json.loads((corpus / "automata/expected.json").read_text("utf-8")):
        spec = tm2rnn.load(corpus / "automata" / entry["file"])
        words, labels = zip(*entry["cases"], strict=True)

        assert verdicts(spec, words) == list(labels), entry["file"]
        assert not spec.warnings
        if entry["file"].endswith(".att"):
            ratios.append(tm2rnn.compile(spec).neurons / entry["arcs"])

    assert median(ratios) <= 0.14


@pytest.mark.parametrize(
    "lines",
    [
        ["3\t7\ta\ta", "7\t3\tb\tb", "7"],
        ["3 7 a", "7 3 b", "", "7"],
        ["3 7 a 0.5", "7 3 b", "7 1.5"],
        ["3 7 a 0.5", "7 3 b 2", "7"],
        ["3 7 a a 0.5", "7 3 b b", "7 7 a a Infinity", "7", "3 Infinity"],
        ["3 Infinity", "7 4 b b", "4 3 <eps> <eps>", "03 7 a a", "3 9 a a", "7"],
        ["even odd a", "odd even b", "odd"],
    ],
)
def test_every_layout_of_fstprint_is_read(lines):
    assert members(att(*lines), 4) == {"a", "aba"}


def test_between_tabs_a_space_is_a_label():
    assert members(att("0\t1\t \t ", "1"), 2, " ") == {" "}


def test_weights_get_a_warning():
    assert "weights are ignored" in att("0 1 a", "1 0.5").warnings[0].message


def test_the_label_zero_is_a_symbol():
    spec = att("0 1 0 0", "1 1 1 1", "1")

    assert members(spec, 2, "01") == {"0", "01"}
    assert "without a symbol table it means epsilon" in spec.warnings[0].message


@pytest.mark.parametrize(
    ("lines", "reason", "place"),
    [
        (["0 1 a a", "1 0 b c", "1"], "as in a transducer", "2:7"),
        (["0 1 5 7", "1"], "may be a weight, or the output", "1:7"),
        (["0 1 a", "0 b"], "'b' is not a weight", "2:3"),
        (["0 1 a a 1 2"], "at most five fields", "1:11"),
        (["0 1 a", "0 1 a a 1"], "others do not", "2:7"),
        (["# my dfa", "0 1 a", "1"], "'#' is no state's number", "1:1"),
        (["0,1,a", "1"], "no state's number", "1:1"),
        ([" "], "no automaton", "1:1"),
    ],
)
def test_a_mistake_in_openfst_text_is_named_at_its_place(lines, reason, place):
    with pytest.raises(tm2rnn.SpecError, match=f"^m.att:{place}: .*{reason}"):
        att(*lines)


@pytest.mark.parametrize(
    "body",
    [
        '"" [shape=none]; "" -> p; q [peripheries=2]; p -> q [label="a"]; q -> q [label="a, b"]',
        "node [shape=doublecircle] q; node [shape=circle]\n"
        '__start0 -> p; p -> q [label=a] q -> q [label="a\\nb"]',
        'rankdir=LR; s [style=invis]; s -> p [label="go"]; {node [shape=doublecircle] q}\n'
        "edge [label=a]; {p q} -> q:n; q -> q [label=<<b>b</b>>] // a comment",
        'begin -> p; /* two\nlines */ p -> r [label="&epsilon;"]; r -> q [label="" + "a"]\n'
        'subgraph cluster { q [label="end" shape="doublecircle"] } q -> q [label=b][color=red]\n'
        "q -> p [label=λ]",
        "i -> p; q [shape=doublecircle]; p -> q [style=invis]; q -> p [dir=back xlabel=a]\n"
        'q -> r [label=eps]; r -> q [label="a' + " " * 50_000 + ',b"]',
        "i [shape=point]; i -> {p, r}; q [shape=doublecircle]; p -> q [label=a]\n"
        'r -> r [label=b]; q -> q [label="a,b"]',
    ],
    ids=range(6),
)
def test_the_ways_to_draw_an_automaton_agree(body):
    assert members(dot(body), 2) == {"a", "aa", "ab"}


@pytest.mark.parametrize("label", ["a|b", "a b", "[ab]", "0-9", "a, Z/AZ"])
def test_a_label_that_looks_like_more_than_a_token_gets_a_warning(label):
    spec = dot(f'i -> p; p [shape=doublecircle]; p -> p [label="{label}"]')

    assert "is read as one token" in spec.warnings[0].message


def test_a_comma_may_be_a_token():
    spec = dot('i -> p; q [shape=doublecircle]; p -> q [label=","]; q -> q [label="a,,,\\\\"]')

    assert members(spec, 2, ",a\\") == {",", ",,", ",a", ",\\"}


def test_a_strict_graph_has_one_edge_between_two_nodes():
    text = "digraph { i -> p; q [shape=doublecircle]; p -> q [label=a]; p -> q [label=b] }"

    assert members(tm2rnn.parse(text), 1) == {"a", "b"}
    assert members(tm2rnn.parse(f"strict {text}"), 1) == {"b"}


def test_options_supply_the_start_and_the_accepting_states():
    body = "p -> q [label=a]; p -> r [label=a]; r -> p [label=b]"

    assert members(dot(body, start="p", accept="q"), 3) == {"a", "aba"}
    assert members(att("0 1 a", "0 2 a", "2 0 b", accept="1"), 3) == {"a", "aba"}
    assert members(dot("p -> q; q -> r [label=a]", start="p", accept="r"), 2) == {"a"}
    assert "no final state" in dot(body, start="p").warnings[0].message
    with pytest.raises(tm2rnn.InputError, match="no state 'x' to accept in"):
        dot(body, start="p", accept="x")
    with pytest.raises(tm2rnn.InputError, match="has no verdict"):
        tm2rnn.parse(ODD_A, accept="p")


@pytest.mark.parametrize(
    ("body", "reason", "place"),
    [
        ("p -> q [label=a]", "marks no start state", "1:1"),
        ("p -- q", "an automaton is a 'digraph'", "2:3"),
        ('p -> q [label="a]', "never closed", "2:15"),
        ("p -> [label=a]", "did not expect '\\['", "2:6"),
        ("{ p", "ends too soon", "3:1"),
        ('i -> p; p -> p [label="a/x"]', "Mealy machine", "2:23"),
        ("{" * 500 + "}" * 500, "limit of 100", "1:1"),
    ],
    ids=lambda each: each[:20],
)
def test_a_mistake_in_dot_is_named_at_its_place(body, reason, place):
    with pytest.raises(tm2rnn.SpecError, match=f"(?s)^m.dot:{place}: .*{reason}"):
        dot(body)


@pytest.mark.parametrize(
    "text",
    [ODD_A, f"// drawn\n/* by */ {ODD_A}", "0\t1\ta\ta\n1\t0\ta\ta\n1\n", 'start: "a" ("a" "a")*'],
)
def test_a_format_is_recognised_without_its_suffix_however_the_file_was_saved(text):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert members(tm2rnn.parse(saved), 3, "a") == {"a", "aaa"}


def test_a_blow_up_is_refused():
    arcs = ["0 0 a", "0 0 b", "0 1 a", *(f"{n} {n + 1} {x}" for n in range(1, 41) for x in "ab")]

    with pytest.raises(tm2rnn.SpecError, match="limit of 10,000 more states"):
        att(*arcs, "41")
