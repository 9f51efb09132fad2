import json
from collections import Counter
from random import Random

import lark
import pytest
from hypothesis import settings

import tm2rnn
from tests.support.generators import given_afresh, randoms
from tests.support.stock_layers import Stock
from tests.support.words import members, verdicts, words_up_to
from tm2rnn.frontends.automata.grammars import routes
from tm2rnn.frontends.automata.grammars.lalr import NoTable

ROUTES = {"regular": "finite", "bounded": "realtime", "not LALR": "chart", ", but": "shift-reduce"}
AMBIGUOUS = 'start: start "+" start | start "*" start | "(" start ")" | "n"'
PALINDROMES = 'start: "a" start "a" | "b" start "b" | "a" | "b" |'


def grammar(text):
    return tm2rnn.parse(text, format="lark", filename="g.lark")


def route_of(spec):
    (note,) = (each for each in spec.warnings if each.message.startswith("this grammar"))
    return next(route for sign, route in ROUTES.items() if sign in note.message)


def earley(text, words):
    # Lark refuses a rule whose [x] collides with another alternative, but not one whose x? does.
    parser = lark.Lark(text.replace("[", "(").replace("]", ")?"), ambiguity="forest")

    def parses(word):
        try:
            parser.parse("".join(word))
        except lark.UnexpectedInput:
            return False
        return True

    return list(map(parses, words))


def random_grammar(random, letters="abc"):
    names = ["start", "x", "y"][: random.randint(1, 3)]
    terminals = [f'"{letter}"' for letter in letters]

    def symbol():
        return random.choice(names if random.random() < 0.35 else terminals)

    def part():
        shape = random.choice(
            ["{}"] * 12 + ["{}?", "{}*", "{}+", "({} | {})", "[{} {}]", "{}~1..2"]
        )
        return shape.format(symbol(), symbol())

    def alternative():
        if random.random() < 0.4:
            inner, last = random.choice(names), random.choice(["", "", *names])
            return f"{random.choice(terminals)} {inner} {random.choice(terminals)} {last}"
        return " ".join(part() for _ in range(random.choice([0, 1, 1, 2, 2, 3])))

    rules = ({alternative() for _ in range(random.randint(2, 3))} for _ in names)
    return "\n".join(f"{x}: {' | '.join(sorted(y))}" for x, y in zip(names, rules, strict=True))


def with_neighbours(text, words, random):
    """Longer strings are seldom members, so these grow out of the short members."""
    found = [word for word, is_in in zip(words, earley(text, words), strict=True) if is_in]
    pairs = [(random.choice(found), random.choice(found)) for _ in range(25 if found else 0)]
    cuts = ((x, y, random.randint(0, len(x))) for x, y in pairs)
    return [*words, *(x[:at] + y + x[at:] for x, y, at in cuts)]


def test_every_route_gives_the_verdicts_of_earleys_parser():
    random, taken = Random(0), Counter()
    while min(taken[route] for route in ROUTES.values()) < 8:
        spec = grammar(text := random_grammar(random))
        taken[route := route_of(spec)] += 1
        if taken[route] <= 8:
            words = with_neighbours(text, words_up_to(3, "abc"), random)

            assert verdicts(spec, words) == earley(text, words), text


@settings(max_examples=12)
@given_afresh(randoms)
def test_the_chart_parser_is_right_for_grammars_that_do_not_need_it(random):
    text, words = random_grammar(random, "ab") + '\n%extend start: "a"', words_up_to(4)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(routes, "regular_automaton", lambda _: None)
        patch.setattr(routes, "lalr_table", lambda _: NoTable("forced"))
        spec = grammar(text)

    assert verdicts(spec, words) == earley(text, words)


@pytest.mark.parametrize(
    ("text", "route"),
    [
        ('start: "a"* "a" ("b" | start)?', "finite"),
        ("start: start start start |", "finite"),
        ('start: "a" start "b" |', "realtime"),
        ('start: start "+" t | t\nt: t "*" f | f\nf: "(" start ")" | "n"', "realtime"),
        ('start: item start |\nitem: "(" item ")" | "a"', "realtime"),
        ("start: item*\nitem: " + " | ".join(f'"o{n}" start "c{n}"' for n in range(8)), "realtime"),
        ('start: "(" start ")" start |', "shift-reduce"),
        ('start: "$" start "b" |', "shift-reduce"),
        ('start: "i" start | "i" start "e" start | "x"', "chart"),
        ('start: start | "a" start "b" |', "chart"),
        (PALINDROMES, "chart"),
    ],
)
def test_each_grammar_takes_the_best_route_and_is_proved(text, route):
    spec = grammar(text)

    assert route_of(spec) == route
    assert isinstance(spec, tm2rnn.Machine) == (route in ("shift-reduce", "chart"))
    assert str(tm2rnn.parse(str(spec))) == str(spec)
    assert tm2rnn.prove(spec).verdict == "proved"


def test_a_conflict_is_never_resolved_by_shifting_or_by_priority():
    spec = grammar('start: x "b" "c" | "a" "b" y\nx.2: "a" | "(" x ")"\ny: "d"')

    assert members(spec, 3, "abcd") == {"abc", "abd"}
    assert "before 'b', a parser could reduce by 'x -> a', or read on" in spec.warnings[0].message
    assert spec.warnings[0].span.line == 2


def test_the_chart_parser_takes_polynomial_time():
    sums, mirrored = "n+n*" * 10, "ab" * 15 + "ba" * 15

    assert verdicts(grammar(AMBIGUOUS), [sums + "n", sums], max_steps=100_000) == [True, False]
    assert verdicts(grammar(PALINDROMES), [mirrored, mirrored + "b"]) == [True, False]


def test_a_bounded_chart_parser_gives_the_same_verdicts():
    spec = grammar(AMBIGUOUS)

    assert [tm2rnn.run(spec, x, cells=64).accepted for x in ("n+n*n", "n+*n")] == [True, False]


@pytest.mark.parametrize(
    ("text", "accepted", "rejected"),
    [
        ('start: NUM "+" _X\nNUM: /[0-9]+/\n_X: "x"', ["NUM + _X"], ["NUM +", "NUM + NUM"]),
        ('start: "+" PLUS\nPLUS: "+"', ["+ PLUS", "PLUS +"], ["+"]),
        ('start: "a".."c" "if"i "\\"" "\\\\"', ['b if " \\'], ['if b " \\']),
        ("start: /[0-9]/ A\n%declare A", ["/[0-9]/ A"], ["A A"]),
        ('start: sep{"a", ","}\nsep{x, s}: x (s x)*', ["a", "a,a"], ["a,", ""]),
        ('start: on{two, b}\non{f, x}: f{x}\ntwo{x}: x x\nb: "b"', ["bb"], ["b"]),
        ('?start: "a" -> one\n  | "b"~2 -> two\n%ignore " "', ["a", "b b"], ["b"]),
        ("start: WORD INT?\n%import common (WORD, INT)", ["WORD", "WORD INT"], ["INT"]),
        ('start: "a"\n%override start: "b"', ["b"], ["a"]),
    ],
)
def test_a_token_is_a_terminals_text_or_its_name(text, accepted, rejected):
    found = verdicts(grammar(text), [*accepted, *rejected])

    assert found == [True] * len(accepted) + [False] * len(rejected)


@pytest.mark.parametrize(
    ("text", "member", "other"),
    [
        ('start: "a".."z" "a".."z"~4', "house", "horses"),
        ('start: ("a" | "b")~16', "ab" * 8, "ab" * 9),
        ('start: ("a" | "b" "c")~2..400', "a" * 399 + "bc", "a" * 401),
        ("start: " + " ".join(f'"t{n}"?' for n in range(40)), "t3 t30 t39", "t30 t3"),
    ],
    ids=range(4),
)
def test_a_small_grammar_stays_small(text, member, other):
    spec = grammar(text)

    assert route_of(spec) == "finite"
    assert verdicts(spec, [member, other]) == [True, False]


@pytest.mark.parametrize(
    ("text", "warning"), [('"if"i', "only to a lexer"), ('"else if"', "cannot be typed")]
)
def test_a_terminal_that_needs_a_lexer_gets_a_warning(text, warning):
    assert warning in grammar(f"start: {text}").warnings[0].message


def test_a_grammar_that_derives_nothing_gets_a_warning():
    spec = grammar('start: "a" start')

    assert "derives no string" in spec.warnings[0].message
    assert members(spec, 2) == set()


@pytest.mark.parametrize(
    ("text", "reason", "place"),
    [
        ('start: "a"\nx: ("b"', "ends too soon", "2:8"),
        ('start: "a"\nx: "b" @', "did not expect", "2:8"),
        ('start: "a" item', "'item' used but not defined", "1:12"),
        ('start: x\nx: "a"\nx: "b"', "more than once", "3:1"),
        ('x: "a"', "no rule 'start'", "1:1"),
        ('start: "a" ""', "is not a terminal", "1:12"),
        ('start: "ab".."z"', "is not a terminal", "1:8"),
        ('start: "A" A\nA: /x/', "a quoted terminal, and for a named one", "1:12"),
        ('start: "a"~3..1', "nothing repeats", "1:1"),
        ("start: A\n%import common.NOPE -> A", "'A' used but not defined", "1:8"),
        ("start: x\n%import nowhere.x", "library has no 'nowhere.lark'", "2:9"),
        ("start: x\n%import .other.x", "no file 'other.lark' beside", "2:10"),
        (
            "start: T\nT: T0\n" + "".join(f"T{n}: T{n + 1} T{n + 1}\n" for n in range(40)),
            "limit of 5,000",
            "30:1",
        ),
        ("start: x\n%declare x", "declared, but not defined", "1:1"),
        ('start: "a"~99999999999999', "limit of 50,000", "1:1"),
        ('start: t{"a"}\nt{x}: x | t{u{x}}\nu{x}: x x', "limit of 50,000", ""),
        ("start: " + "(" * 2_000 + '"a"' + ")" * 2_000, "limit of 100", "1:8"),
    ],
    ids=lambda each: each[:24],
)
def test_a_mistake_is_named_at_its_place(text, reason, place):
    with pytest.raises(tm2rnn.SpecError, match=reason) as caught:
        grammar(text)

    assert str(caught.value).startswith(f"g.lark:{place}")


def test_imports_read_only_files_beside_the_grammar(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outside.lark").write_text('x: "o"')
    (home / "link.lark").symlink_to(tmp_path / "outside.lark")
    (home / "pairs.lark").write_text('\ufeffx: "(" y ")"\r\ny: x | "a"\r\n')
    (home / "broken.lark").write_text('y: "a"\nx: )')
    (home / "loop.lark").write_text("%import .loop.y -> z\nx: z\ny: z")

    def importing(name):
        (home / "main.lark").write_text(f"start: x\n%import {name}.x")
        return tm2rnn.load(home / "main.lark")

    assert members(importing(".pairs"), 3, "(a)") == {"(a)"}
    for name, reason in [
        ("outside", "library has no"),
        (".outside", "no file"),
        (".link", "no file"),
        (".broken", r"broken.lark:2:4"),
        (".loop", "limit of 100 imports"),
    ]:
        with pytest.raises(tm2rnn.SpecError, match=reason):
            importing(name)


def random_document(random, depth):
    if not depth:
        return [random.choice(["STRING", "NUMBER", "true", "null"])]
    values = [random_document(random, 0) for _ in range(random.randint(0, 1))]
    values.insert(random.randint(0, len(values)), random_document(random, depth - 1))
    opening, key, closing = random.choice([("[", [], "]"), ("{", ["STRING", ":"], "}")])
    return [opening, *[x for value in values for x in (",", *key, *value)][1:], closing]


def is_json(tokens):
    try:
        json.loads(" ".join({"STRING": '"s"', "NUMBER": "1"}.get(x, x) for x in tokens))
    except ValueError:
        return False
    return True


def test_json_is_right_in_a_stock_layer_on_documents_nested_100_deep(tmp_path):
    tm2rnn.export(tm2rnn.load("sample:json"), tmp_path / "json.safetensors")
    stock, random = Stock(tmp_path / "json.safetensors"), Random(0)
    document = random_document(random, 100)
    edited = [list(document) for _ in range(40)]
    for each in edited[1:]:
        each[random.randrange(len(each))] = random.choice(stock.tokens[:-1])

    probes = stock.probes([["$", *each] for each in edited])

    assert probes["accept"][-1].tolist() == [float(is_json(each)) for each in edited]
    assert probes["accept"][:, 0].tolist() == [0.0] * len(document) + [1.0]
    assert not probes["overflow"].any()


@pytest.mark.parametrize(
    ("grammar", "text"),
    [
        ('start: A start B |\nA: "a"\nB: "b"', "aabb"),
        ("start: /[ab]/+", "a"),
        ('start: "a"i "b"', "Ab"),
        ('start: "a" "b"\n%ignore "-"', "a-b"),
        ('start: start "+" start | NUMBER\n%import common.NUMBER', "1 + 2"),
    ],
)
def test_text_that_a_lexer_would_read_is_an_error_and_no_rejection(grammar, text):
    with pytest.raises(tm2rnn.InputError, match="of the input"):
        tm2rnn.run(tm2rnn.parse(grammar, format="lark"), text)
