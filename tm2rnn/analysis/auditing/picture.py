"""The drift along one string: its margin after each token, and the path of the hidden state."""

import numpy as np
from matplotlib.figure import Figure

from tm2rnn.analysis.auditing.search import short_strings
from tm2rnn.analysis.auditing.trial import String, Trial
from tm2rnn.analysis.driving import Floats
from tm2rnn.analysis.views.pictures import common
from tm2rnn.analysis.views.text.labels import label
from tm2rnn.core.inputs import join_symbols

_SHORT_STRINGS = 600


def draw(trial: Trial, string: String, is_wrong: bool, figure: Figure) -> list[str]:
    text = label(join_symbols(trial.spelt(string), trial.reference.alphabet), 90)
    which = "the counterexample" if is_wrong else "the closest call"
    caption = f"Along {which}, of {len(string):,} tokens: {text}"
    common.set_up(figure, 10, 4, f"{label(trial.model.name, 60)}: drift", caption)
    left, right = figure.subplots(1, 2)

    runs, path, margins = trial.start, [trial.start.hidden[0]], []
    for token in string:
        outputs, states, runs = trial.advance(runs, np.array([[token]]))
        path.append(runs.hidden[0])
        margins.append(trial.margins(outputs[0], states[0])[0])
    if not string:
        margins.append(trial.margins(trial.own_outputs(())[None], runs.states)[0])
    steps = np.arange(len(margins)) + bool(string)
    left.axhline(0, color=common.RED, linewidth=0.8)
    left.plot(
        steps,
        np.where(np.abs(margins) < 1e100, margins, np.nan),
        ".-",
        color=common.BLUE,
        markersize=3,
        linewidth=0.7,
    )
    left.set(title="The right answer's lead; below 0 the model is wrong", xlabel="tokens read")
    common.integer_ticks(left.xaxis)

    usual, kinds = _usual_states(trial)
    is_finite = np.isfinite(usual).all(axis=1)
    usual, kinds = usual[is_finite], kinds[is_finite]
    path = [state for state in path if np.isfinite(state).all()] or [0 * usual.sum(axis=0)]
    points = np.vstack([usual, path])
    centre = points.mean(axis=0)
    axes = np.linalg.svd(points - centre, full_matrices=False)[2][:2].T
    flat, trail = (
        np.pad((x - centre) @ axes, [(0, 0), (0, 2 - axes.shape[1])])
        for x in (usual, np.array(path))
    )
    right.scatter(*flat.T, c=kinds % 10, cmap="tab10", vmin=0, vmax=9, s=9, alpha=0.5, linewidths=0)
    right.plot(*trail.T, ".-", color=common.INK, markersize=2.5, linewidth=0.4, label="this string")
    right.plot(*trail[-1], "X", color=common.RED if is_wrong else common.INK, label="its end")
    coloured = "true state" if trial.reference.is_finite else "right answer"
    right.set(title=f"Hidden states, and those of short strings by {coloured}")
    right.set(xlabel="first principal component", ylabel="second")
    right.legend()
    return []


def _usual_states(trial: Trial) -> tuple[Floats, np.ndarray]:
    runs, levels = trial.start, []
    for length in range(1, len(short_strings(len(trial.inputs), _SHORT_STRINGS)[-1]) + 1):
        levels.append(runs := trial.extend(runs, length)[1])
    hidden, states = map(np.concatenate, zip(*levels, strict=True))
    return hidden, states if trial.reference.is_finite else trial.reference.answer_numbers(states)
