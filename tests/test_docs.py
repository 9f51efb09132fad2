"""The manual's examples work as printed."""

import re
import shlex
from pathlib import Path

import pytest

import tm2rnn

ROOT = Path(__file__).parent.parent


PAGES = [
    str(page.relative_to(ROOT))
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
    if re.search(r"```(python|console)", page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, cli, proved_exports):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks

    for kind, text in blocks:
        if kind == "python":
            exec(text, {})
        elif kind == "console":
            for command, output in re.findall(r"\$ tm2rnn (.*)\n((?:(?!\$ ).*\n)*)", text):
                assert cli(*shlex.split(command)).out == output
        elif kind == "morphett":
            Path("flip.txt").write_text(text)
        elif kind == "lark":
            page_text = (ROOT / page).read_text("utf-8")
            Path(re.search(r"`(\w+\.lark)`", page_text)[1]).write_text(text)
        elif text.startswith(("machine", "realtime", "language", "network")):
            spec = tm2rnn.parse(text)
            Path(spec.name + (".lang" if text.startswith("language") else ".tm")).write_text(text)
            assert tm2rnn.check(spec).ok


def test_the_table_of_sizes_is_todays():
    page = (ROOT / "docs/construction.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w-]+)`.* \| ReLU \| (\d+) \| ([\d,]+) \| 1 \| (\d+) \|", page, re.M)
    assert len(rows) > 10

    for name, *figures in rows:
        spec = tm2rnn.load(f"sample:{name}")
        network, plain = tm2rnn.compile(spec), tm2rnn.compile(spec, optimize=False)
        assert figures == [str(network.neurons), f"{network.nonzeros:,}", str(plain.neurons)]


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                anchors = [
                    re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
                ]
                assert anchor in anchors, (page.name, path, anchor)


def test_the_manual_names_all_that_is_public():
    page = (ROOT / "docs/python.md").read_text("utf-8")

    assert [
        name for name in tm2rnn.__all__ if not re.search(rf"`(tm2rnn\.)?{name}[`(]", page)
    ] == []
