"""Writes small JFLAP files, as version 7 lays them out."""

from xml.sax.saxutils import escape, quoteattr

_PARTS = {"fa": ["read"], "pda": ["read", "pop", "push"], "mealy": ["read", "transout"]}


def graph(kind, transitions, *, final=(), blocks=None, tapes=1):
    """A transition is (from, to, parts...), and the first one leaves the initial state.

    `blocks` gives the tag of each state that is a building block.
    """
    names = list(dict.fromkeys([*(name for each in transitions for name in each[:2]), *final]))
    lines = []
    for number, name in enumerate(names):
        marks = "<initial/>" * (number == 0) + "<final/>" * (name in final)
        element = "state" if blocks is None else "block"
        tag = "" if blocks is None else f"<tag>{blocks.get(name, f'Machine{number}')}</tag>"
        lines.append(
            f'<{element} id="{2 * number}" name={quoteattr(name)}>{tag}{marks}</{element}>'
        )
    for source, target, *parts in transitions:
        tags = _PARTS.get(kind, ["read", "write", "move"] * tapes)
        on_tape = [f' tape="{at // 3 + 1}"' * (tapes > 1) for at in range(len(parts))]
        inside = "".join(
            f"<{tag}{tape}>{escape(part)}</{tag}>"
            for tag, tape, part in zip(tags, on_tape, parts, strict=False)
        )
        ends = f"<from>{2 * names.index(source)}</from><to>{2 * names.index(target)}</to>"
        is_of_a_block = blocks is not None and len(parts) == 1
        attribute = ' block="true"' * is_of_a_block
        lines.append(f"<transition{attribute}>{ends}{inside}</transition>")
    return "\n".join(lines)


def jflap(kind, transitions, *, inner="", **options):
    """The first state is on line 3."""
    tapes = f"<tapes>{options['tapes']}</tapes>" if "tapes" in options else ""
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="no"?><!--Created with JFLAP 7.1.-->\n'
        f"<structure><type>{kind}</type>{tapes}<automaton>\n"
        f"{graph(kind, transitions, **options)}\n{inner}</automaton></structure>\n"
    )


def block(tag, transitions, **options):
    return f"<{tag}>\n{graph('turingbb', transitions, **{'blocks': {}, **options})}\n</{tag}>\n"


def grammar(*productions):
    """Each is written as "S>aSb"."""
    sides = (map(escape, each.split(">", 1)) for each in productions)
    lines = "".join(
        f"<production><left>{x}</left><right>{y}</right></production>\n" for x, y in sides
    )
    return f"<structure><type>grammar</type>\n{lines}</structure>"


def expression(text):
    return f"<structure><type>re</type>\n<expression>{escape(text)}</expression></structure>"
