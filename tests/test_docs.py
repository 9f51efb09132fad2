"""The manual's examples work as printed."""

import re
import shlex
from pathlib import Path

import pytest

import tm2rnn

ROOT = Path(__file__).parent.parent


PAGES = [
    str(page.relative_to(ROOT))
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search(r"```(python|console)", page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, cli):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    assert blocks

    for kind, text in blocks:
        if kind == "python":
            exec(text, {})
        elif kind == "console":
            for command, output in re.findall(r"\$ tm2rnn (.*)\n([^$]*)", text):
                assert cli(*shlex.split(command)).out == output
        elif kind == "morphett":
            Path("flip.txt").write_text(text)
        elif text.startswith(("machine", "realtime", "language", "network")):
            spec = tm2rnn.parse(text)
            Path(spec.name + (".lang" if text.startswith("language") else ".tm")).write_text(text)
            assert tm2rnn.check(spec).ok
