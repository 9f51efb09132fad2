"""Files of examples as people save them, and the sets that they are split into."""

import csv
import gzip
import io
from pathlib import Path

import pytest

import tm2rnn
from tm2rnn.experiments.entropy.settings import Settings
from tm2rnn.experiments.entropy.tasks import TaskExample
from tm2rnn.experiments.entropy.trials import prepare_trials

ROWS = [(f'"so" {n} café, {n % 7}; fine', "pos" if n % 3 else "neg") for n in range(60)]
LABELLED = sorted(TaskExample(tuple(text.split()), (label,)) for text, label in ROWS)
HEADED = [("text", "label"), *ROWS]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(rows, delimiter=",", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **dialect).writerows(rows)
    return text.getvalue()


def trials(name, text=None, seed=0, **options):
    if text is not None:
        data = text.encode()
        Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return prepare_trials([name], Settings(**options), seed, tm2rnn.load)


def trial(*arguments, **options):
    (only,) = trials(*arguments, **options)
    return only


def examples(prepared):
    return sorted(example for part in prepared.task.split for example in part)


def refusal(*arguments, **options):
    with pytest.raises(tm2rnn.InputError) as caught:
        trials(*arguments, **options)
    return str(caught.value)


SAVED = {
    "clean.csv": table(HEADED),
    "zipped.CSV.gz": table(HEADED),
    "announced.csv": "\ufeffsep=;\r\n" + table(HEADED, ";", quoting=csv.QUOTE_ALL),
    "semicolons.csv": table(HEADED, ";"),
    "tabs.csv": table(HEADED, "\t", quoting=csv.QUOTE_ALL),
    "commas.tsv": table(HEADED),
    "headless and padded.tsv": table(((*row, "", "") for row in ROWS), "\t"),
    "quoted.tsv": table(HEADED, "\t"),
    "all quoted.tsv": table(HEADED, "\t", quoting=csv.QUOTE_ALL),
    "unquoted.tsv": "\n".join(map("\t".join, HEADED)),
    "blank rows.csv": table([(), *HEADED[:9], ("", ""), (), *HEADED[9:], ("", "")]),
    "padded.csv": table((*row, "") for row in HEADED),
    "joined.csv": "".join("\ufeff" + table([HEADED[0], *part]) for part in (ROWS[:9], ROWS[9:])),
    "headless.csv": table(ROWS),
    "indexed.csv": table([("", "Label", "Text"), *((n, b, a) for n, (a, b) in enumerate(ROWS))]),
    "line breaks.tsv": table([(a.replace(" ", "\n", 1), b) for a, b in HEADED], "\t"),
    "decomposed.csv": table(HEADED).replace("é", "e\u0301"),
    "bars.csv": '"sep=|"\r\n' + table(HEADED, "|"),
    "reordered.csv": table([HEADED[0], *ROWS[::-1]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(name):
    prepared = trial(name, SAVED[name])

    assert (prepared.task.kind, examples(prepared)) == ("classify", LABELLED)
    assert prepared.task.split == trial("clean.csv", table(HEADED)).task.split


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        ([("What was said", "Mood"), *ROWS], ("what was said", "mood")),
        ([("text", "pos"), *ROWS], ("text", 2)),
        ([("label", "message"), *(row[::-1] for row in ROWS)], (2, 1)),
        ([row[::-1] for row in ROWS], (2, 1)),
        ([("", *row) for row in ROWS], (2, 3)),
    ],
    ids=["own names", "named as a label", "one usual name", "labels first", "indented"],
)
def test_a_choice_of_columns_is_left_to_the_user(rows, columns):
    assert "give --columns" in refusal("a.csv", table(rows))
    assert examples(trial("a.csv", columns=columns)) == LABELLED


@pytest.mark.parametrize("task", [None, "predict", "classify", "translate"])
@pytest.mark.parametrize("header", [("id", "text"), ("no.", "body")])
def test_ids_are_not_measured_unasked(header, task):
    text = table([header, *((n, a) for n, (a, _) in enumerate(ROWS))])

    assert "give --columns" in refusal("a.csv", text, task=task)
    assert examples(trial("a.csv", columns=header[1:])) == [((), a) for a, _ in LABELLED]


def test_a_first_row_is_a_header_by_name_and_an_example_by_number():
    rows = [("Hi.", "Salut."), *((f"the cat {n}", f"le chat {n}") for n in range(60))]
    assert "give --columns" in refusal("a.tsv", table(rows, "\t"))

    numbered, named = trial("a.tsv", columns=(1, 2)), trial("a.tsv", columns=rows[0])

    assert (len(examples(numbered)), len(examples(named))) == (61, 60)
    assert numbered.notes == ['line 1 of a.tsv is read as an example: "Hi." "Salut."']
    assert named.notes == []


def test_no_row_is_left_out_in_silence():
    prepared = trial("a.csv", SAVED["joined.csv"], columns=(1, 2))

    assert prepared.notes == [
        "line 1 of a.csv is read as a header: text label",
        "left out 1 repeat of the header of a.csv",
    ]
    assert len(examples(trial("a.csv", table(ROWS * 2)))) == 120


@pytest.mark.parametrize("labels", [("question", "answer"), (1, 2)])
@pytest.mark.parametrize("columns", [None, (1, 2)])
def test_a_label_is_not_taken_for_a_column_name(labels, columns):
    text = table((a, labels[n % 2]) for n, (a, _) in enumerate(ROWS))

    assert len(examples(trial("a.csv", text, columns=columns))) == 60


def test_columns_that_pandas_numbered_are_not_an_example():
    text = table([(0, 1), *((a, int(b == "pos")) for a, b in ROWS)])

    assert "give --columns" in refusal("a.csv", text)
    assert len(examples(trial("a.csv", columns=(0, 1)))) == 60


@pytest.mark.parametrize(
    "rows",
    [
        [("said", "mood"), *ROWS],
        [(f"so {n}, fine", n % 2) for n in range(60)],
        [("text", "mood"), "ab"],
    ],
)
def test_a_separator_that_no_header_shows_must_be_announced(rows):
    assert "a first line such as sep=;" in refusal("a.csv", table(rows, ";"))


def test_held_out_columns_are_found_by_name():
    Path("test.csv").write_text(table(row[::-1] for row in HEADED[:9]), "utf-8")

    split = trial("a.csv", table(HEADED), test="test.csv").task.split

    assert split.test == [(tuple(text.split()), (label,)) for text, label in ROWS[:8]]


@pytest.mark.parametrize(
    ("name", "text", "task"),
    [
        ("a.txt", table(HEADED, "\t"), "classify"),
        ("a.txt", "".join(f"{n} X\na Y\n\n" for n in range(60)), "tag"),
        ("a.tsv", "".join(f"a\tX\n{n}\tY\n{n}\tX\n\n" for n in range(60)), "tag"),
    ],
    ids=["spreadsheet", "conll text", "conll table"],
)
def test_a_file_unlike_its_ending_needs_a_task(name, text, task):
    assert "give --task" in refusal(name, text)
    assert name != "a.txt" or "looks like columns" in refusal(name, task="predict", columns=(1,))
    assert len(examples(trial(name, task=task))) == 60


def test_a_cell_may_be_as_long_as_an_example():
    limit = csv.field_size_limit()
    long = " ".join(["antidisestablishmentarianism"] * 7_000)

    found = examples(trial("a.csv", table([*HEADED, (long, "pos")])))

    assert max(len(each.source) for each in found) == 7_000
    assert "cannot read this row" in refusal("a.csv", '"open')
    assert csv.field_size_limit() == limit < len(long)


@pytest.mark.parametrize(
    ("role", "name"),
    [("data", f"b.{ending}") for ending in ("txt", "csv", "tsv", "conll", "dat", "toml")]
    + [("dev", "b.csv"), ("test", "b.dat"), ("vectors", "b.vec")],
)
def test_utf_16_is_refused_by_name(name, role):
    Path(name).write_text(table(HEADED), "utf-16-le")
    Path("a.csv").write_text(table(HEADED), "utf-8")

    refused = refusal(name) if role == "data" else refusal("a.csv", **{role: name})

    assert f"{name} is not UTF-8 text: it has NUL bytes" in refused


def test_quotes_in_unquoted_cells_do_not_join_rows():
    rows = [(f'"a {n}' if n % 2 else f'a {n}"', "xy"[n % 2]) for n in range(1, 61)]

    found = examples(trial("raw.tsv", "\n".join(map("\t".join, rows))))

    assert found == sorted(TaskExample(tuple(a.split()), (b,)) for a, b in rows)


@pytest.mark.parametrize("columns", [("said", "MOOD"), (3, 1), ("3", "mood")])
def test_columns_are_chosen_by_name_or_number(columns):
    text = table([("mood", "id", "said"), *((b, n, a) for n, (a, b) in enumerate(ROWS))])

    assert examples(trial("wide.csv", text, columns=columns)) == LABELLED
    assert "3 columns: mood id said" in refusal("wide.csv")
    assert "did you mean 'said'" in refusal("wide.csv", columns=("sayd", "mood"))


def test_sequences_as_outputs_are_translated_and_one_column_is_predicted():
    text = table([("question", "answer"), *((a, f"it is {a}") for a, _ in ROWS)])

    assert trial("qa.csv", text).task.kind == "translate"
    assert "one column" in refusal("qa.csv", task="predict", columns=(1, 2))
    assert examples(trial("qa.csv", columns=("question",))) == [((), a) for a, _ in LABELLED]


def test_plain_text_is_a_line_an_example():
    text = "".join(f"ab  {n}\r\n\r\n" for n in range(10, 70))

    assert examples(trial("a.txt", text))[0] == ((), ("ab", "10"))
    assert len(examples(trial("a.txt"))) == 60


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.tsv"])
def test_characters_are_the_text_as_it_is(name):
    texts = [f" a  e\u0301\xa0é\f{n} " for n in range(60)] + ["  "]
    texts += ["", "\ta\t"] if name == "a.txt" else []
    lines = texts if name == "a.txt" else ["text", *texts]

    found = examples(trial(name, "".join(f"{line}\r\n" for line in lines), characters=True))

    assert ["".join(each.target) for each in found] == sorted(texts)


def test_conllu_leaves_out_multiword_tokens_and_empty_nodes():
    def sentence(n):
        rows = ["1-2|del|_|_|_", "1|de|_|ADP|s", "2|el|_|DET|d", "2.1|va|_|VERB|v"]
        rows.append(f"3|{n} 000|_|NUM|z")
        return "# text = del\n" + "".join(f"{row}|_|_|_|_|_\n" for row in rows) + "\n"

    text = "".join(map(sentence, range(10, 70))).replace("|", "\t")

    assert examples(trial("a.conllu", text))[0] == (("de", "el", "10 000"), ("ADP", "DET", "NUM"))
    assert examples(trial("a.conllu", columns=("form", "xpos")))[0].target == ("s", "d", "z")


def test_conll_columns_tell_a_hash_from_a_comment():
    sentences = (f"# a comment of many words\n# # B\n#tag X I\n{n} CD O\n\n" for n in range(10, 70))
    text = "-DOCSTART- -X- O\n\n" + "".join(sentences)

    assert examples(trial("a.conll", text))[0] == (("#", "#tag", "10"), ("B", "I", "O"))
    assert examples(trial("eng.train", text, task="tag")) == examples(trial("a.conll"))


@pytest.mark.parametrize(
    ("header", "comment"),
    [("", "# id {0} domain=en\n"), ("", "# a b={0} c\n"), ("word a b tag\n", "")],
)
def test_conll_comments_and_headers_as_wide_as_tokens_are_left_out(header, comment):
    sentence = comment + "a _ _ O\n{0}\xa0000 _ _ B\n\n"

    found = examples(trial("a.conll", header + "".join(map(sentence.format, range(10, 70)))))

    assert found == [(("a", f"{n}\xa0000"), ("O", "B")) for n in range(10, 70)]


@pytest.mark.parametrize(
    ("name", "count", "tokens", "labels"),
    [
        ("en_pud.conllu.gz", 1_000, 21_180, {"NOUN", "PUNCT"}),
        ("en_pud.iob2.gz", 1_000, 21_176, {"O", "B-PER"}),
        ("polarity.tsv.gz", 10_662, 10_662, {"pos", "neg"}),
    ],
)
def test_real_files_need_no_options(corpus, name, count, tokens, labels):
    found = examples(trial(str(corpus / "text" / name)))
    targets = [label for example in found for label in example.target]

    assert (len(found), len(targets)) == (count, tokens)
    assert labels <= set(targets)
    assert any("Obama" in each.source or "film" in each.source for each in found)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", table([*HEADED[:5], ("a",), *ROWS]), "a.csv:6: this row has 1 column"),
        ("a.csv", table([*HEADED[:5], "abc", *ROWS]), "a.csv:6: this row has 3 columns"),
        ("a.csv", table([*HEADED[:5], ("a", ""), *ROWS]), "a.csv:6: the text or its label is"),
        ("a.csv", table(HEADED) + '"open,pos\nmore,neg\n', "a.csv:62: cannot read this row"),
        ("a.csv", table(HEADED[:30]), "too little data: 25 different examples for training"),
        ("a.csv", table(HEADED[:9] * 3), "too little data"),
        ("a.csv", "", "too little data"),
        ("a.csv", table((a, "pos") for a, _ in ROWS), "every label in the training data is 'pos'"),
        (
            "a.csv",
            table([HEADED[0], *((a, a[:7].replace(" ", "")) for a, _ in ROWS)]),
            "a label of their own",
        ),
        ("a.tsv", "one\ntwo\n", "its first row has 1 column: one"),
        ("a.csv", "Reviews\n" + table(HEADED), "remove any title"),
        ("a.conll", "a X\nb Y\n\nc\n", "a.conll:4: this row has 1 column, and most have 2"),
        ("a.conll", "a X\nb Y\n", "is all one sentence"),
        ("a.csv", table((f"字{n}", n % 2) for n in range(60)), "give --characters"),
        ("a.txt", "a\n" + "b " * 10_001, "a.txt:2: this example is past the limit"),
        ("a.dat", "some words\n", "its ending names no task"),
        ("a.toml", "data = 'a.csv'", "lists no tasks"),
        ("a.toml", "[[task]]\ndata = a.csv", "line 2"),
        ("a.toml", "[[task]]\ndata = 'a.csv'\nepoch = 2", "did you mean 'epochs'"),
        ("a.toml", "seed = 2\n[[task]]\ndata = 'a.csv'", "give it as the option --seed"),
        ("a.toml", "[[task]]\ndata = 'a.csv'\ncolumns = 'a,b'", '["text", "label"]'),
        ("a.toml", "[[task]]\ndata = 'a.csv'\nwidth = 'x'", "task 1: width must be a whole"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_data_is_explained(name, text, message):
    assert message in refusal(name, text)


def test_labels_spelt_in_two_ways_are_noted():
    notes = trial("a.csv", table([*HEADED, ("so", "Pos")])).notes

    assert "'Pos' and 'pos' count as different labels" in notes


def test_an_input_is_in_one_set_whatever_its_labels():
    text = table([*HEADED, *ROWS, *((a, "odd") for a, _ in ROWS)])
    splits = [trial("a.csv", text, seed).task.split for seed in (0, 1)]

    for split in splits:
        assert [len(part) for part in split] == [144, 18, 18]
        assert [len({each.source for each in part}) for part in split] == [48, 6, 6]
        assert len({each.source for part in split for each in part}) == 60
    assert splits[0].test != splits[1].test


@pytest.mark.parametrize("given", [False, True])
def test_a_common_input_is_shared_among_the_sets(given):
    common = ("as before", "pos")
    Path("test.csv").write_text(table([*HEADED[:9], common]), "utf-8")

    text = table(HEADED + [common] * 60)
    split = trial("a.csv", text, test="test.csv" if given else None).task.split

    for part in split:
        assert 0 < part.count((("as", "before"), ("pos",))) < len(part)


def test_given_files_are_held_out_of_training():
    Path("dev.tsv").write_text(table([HEADED[0], *ROWS[4:12]], "\t"), "utf-8")
    Path("test.csv").write_text(table([*HEADED[:7], ("new new", "pos")]), "utf-8")

    prepared = trial("a.csv", table(HEADED), dev="dev.tsv", test="test.csv")

    assert [len(part) for part in prepared.task.split] == [48, 6, 7]
    assert prepared.notes == [
        "left out 2 development examples found in held-out data",
        "left out 12 training examples found in held-out data",
    ]
    assert "new" not in prepared.encoder.sources.numbers


def test_a_toml_file_has_settings_and_paths_of_its_own():
    Path("sub").mkdir()
    Path("sub/a.csv").write_text(table(HEADED), "utf-8")
    text = """width = 5
        [[task]]
        data = "a.csv"
        name = "moods"
        [[task]]
        data = "sample:anbn"
        task = "tag"
        width = 7
        epochs = 2"""

    found = trials("sub/all.toml", text, width=3, epochs=9, n=100)

    assert [(each.name, each.task.kind, each.width, each.epochs) for each in found] == [
        ("moods", "classify", 5, 9),
        ("sample:anbn", "tag", 7, 2),
    ]


@pytest.mark.parametrize("header", ["", "3 2\r\n"])
@pytest.mark.parametrize("other", ["absent", "</s>", "\xa0", "", "fine wine", ". . ."])
def test_vectors_go_to_their_words(header, other):
    Path("v.vec").write_bytes(f"{header}café, 0.5 -1e1 \r\n{other} 1 2\r\nfine 3 4\r\n".encode())

    prepared = trial("a.csv", table(HEADED), vectors="v.vec")
    numbers = dict(prepared.encoder.input_words())

    found = {number: list(vector) for number, vector in prepared.vectors.items()}
    assert found == {numbers["café,"]: [0.5, -10], numbers["fine"]: [3, 4]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a 1 2\nfine 1\n", "v.vec:2: 1 number, not 2"),
        ("a 1 2\nfine 1 2 3\n", "v.vec:2: 3 numbers, not 2"),
        ("fine 1 nan\n", "v.vec:1: 'nan' is not a finite number"),
        ("fine 1,5 2\n", "'1,5' is not a finite number"),
        ("9 2\nfine 1 2\n", "announces 9 vectors, but has 1"),
        ("absent 1 2\n", "none of the task's words"),
    ],
)
def test_bad_vectors_are_explained(text, message):
    Path("v.vec").write_text(text)

    assert message in refusal("a.csv", table(HEADED), vectors="v.vec")
