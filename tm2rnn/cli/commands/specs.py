"""`convert` and `samples`."""

import tm2rnn
from tm2rnn.cli import options
from tm2rnn.cli.loading import Loader, takes_specs
from tm2rnn.cli.options import option
from tm2rnn.cli.output import aligned, report
from tm2rnn.core.names import printable


@takes_specs
def convert(
    spec: str = options.SPEC,
    output: str | None = option("-o --output FILE", "Save the text."),
    force: bool = options.FORCE,
    as_json: bool = options.JSON,
    *,
    load: Loader,
) -> None:
    """Print a spec of any format in tm2rnn's language."""
    result = tm2rnn.convert(load.spec(spec), output=output, force=force)
    text = result.text.removesuffix("\n") if output is None else f"saved to {printable(output)}"
    report(result, [text], as_json)


def samples(as_json: bool = options.JSON) -> None:
    """List the specs that ship with tm2rnn."""
    result = tm2rnn.list_samples()
    rows = [(f"sample:{each.name}", each.kind, each.description) for each in result.samples]
    report(result, aligned(rows), as_json)
