// The chosen neuron's equation, with the values that go into it at this step.

const FEW_TERMS = 16;
const PAIRS = {
  ramp: "With its .excess twin it clips a sum x to [0, 1], as relu(x) − relu(x − 1).",
  excess: "It is relu(x − 1), and its .ramp twin is relu(x). Their difference clips x to [0, 1].",
};

const panel = byId("equation");
// Below this width, page.css lays the equation across the whole screen.
const narrow = matchMedia("(max-width: 860px)");

/** A term has its value from the step before, so that is where its link leads. */
function termLink(frame, place) {
  const to = frame.time ? index - 1 : index;
  const isHeld = !frame.time || frames[to]?.time === frame.time - 1;
  return (at, isOn) => source(at, isOn, `${place} of ${chosen}`, isHeld && (() => visit(to, at)));
}

function row(classes, ...cells) {
  return make(
    `tr${classes}`,
    cells.map((each) => make("td", each)),
  );
}

function termRows(at, frame, before) {
  const { form, edits = [] } = neurons[at];
  const inputs = { ...before, [trace.size + frame.token]: "1" };
  const link = termLink(frame, "term");
  const isEdited = (from) => edits.some(([each]) => each === from);
  const looks = (from) =>
    flag("edited", isEdited(from)) + flag("wrong", isEdited(from) && isWrong(at, frame));
  return [
    form.terms
      .filter(([from]) => from in inputs)
      .map(([from, weight]) =>
        row(looks(from), inFull(weight), ["× ", link(from, true)], inFull(inputs[from])),
      ),
    form.constant !== "0" && row(looks("b"), inFull(form.constant), "bias", ""),
    (form.more > 0 || frame.isBeforeCut) && row(".quiet", "…", "terms not listed", ""),
  ];
}

function resultRows(at, frame) {
  const value = isKnown(at, frame) ? inFull(frame.values[at] ?? "0") : "not recorded";
  const level = frame.sums[at] ?? frame.values[at];
  const error = frame.errors?.[at];
  const result = frame.time ? "relu" : "initial value";
  const total = frame.time ? `${error ? "exact " : ""}sum` : error && "exact value";
  const isToBlame = error && isWrong(at, frame);
  return [
    total && row(".total", "", total, level ? inFull(level) : "not recorded"),
    row(".result", "", error ? `${result} in ${trace.dtype}` : result, value),
    error && row(`.error${flag("fault", isToBlame)}`, "", "rounding error", inFull(error)),
  ];
}

function expectedRows(at, frame) {
  const [expected, excess] = frame.expected?.[at] ?? [];
  const isAllRounding = String([expected, excess]) === String([frame.sums[at], frame.errors?.[at]]);
  if (!expected || isAllRounding) return false;
  return [
    row(".expected.fault", "", "should be", inFull(expected)),
    (isLong(expected) || isLong(excess)) && row(".fault", "", "off by", inFull(excess)),
  ];
}

function editLines(at, frame) {
  const { edits = [], editCount = 0 } = neurons[at];
  const looks = isWrong(at, frame) || isSuspect(at, frame) ? "fault" : "quiet";
  const more = editCount - edits.length;
  return [
    edits.map(([, text]) => make(`p.edit.${looks}`, `${text}.`)),
    more > 0 && make("p.quiet", `It differs in ${counted(more, "more number")}.`),
  ];
}

function equation(at, frame, before) {
  const { name, meaning, form, readers, moreReaders } = neurons[at];
  const close = button(".link", "close", closeEquation, "✕");
  close.setAttribute("aria-label", "Close");
  const formula = make(
    "p",
    make("code", "relu(", sum(form, before, termLink(frame, "formula")), ")"),
  );
  const isShort = form.terms.length <= FEW_TERMS && !neurons[at].edits && !narrow.matches;
  const isHeld = frames[index - 1]?.time === frame.time - 1;
  const lead = frame.time
    ? [
        "Its terms that are not 0, from ",
        layerName(frame.time - 1),
        !isHeld && ", which this page leaves out",
        ":",
      ]
    : "This is where it starts. Step forward to see it computed.";
  return [
    make(`h3${flag("wrong", isWrong(at, frame))}`, make("span", nameOf(at)), close),
    make("div", editLines(at, frame), isShort && formula, make("p.quiet", lead)),
    make(
      "table",
      make("tbody", frame.time > 0 && termRows(at, frame, before)),
      make("tfoot", resultRows(at, frame)),
      make("tbody", expectedRows(at, frame)),
    ),
    make(
      "div",
      !isShort && formula,
      meaning !== "" && make("p.meaning", meaning),
      make(
        "p.quiet",
        readers.length > 0 && [
          "Read by ",
          readers.map((reader, place) => [place > 0 && "; ", make("code", reader)]),
          moreReaders > 0 && `; and ${grouped(moreReaders)} more`,
          ". ",
        ],
        /\.(ramp|excess)$/.test(name) && PAIRS[name.split(".").at(-1)],
      ),
    ),
  ];
}

let drawnNeuron = null;

function drawEquation(frame, before) {
  panel.className = chosen === null ? "card" : `card open ${kindOf.get(chosen)}`;
  // While one neuron is shown the panel only grows, so that its buttons stay put during play.
  panel.style.minHeight =
    chosen !== null && chosen === drawnNeuron ? `${panel.offsetHeight}px` : "";
  if (chosen !== drawnNeuron) panel.scrollTop = 0;
  drawnNeuron = chosen;
  if (chosen === null)
    return update(panel, make("p.quiet", "Choose a neuron to see its equation at this step."));
  update(panel, equation(chosen, frame, before));
  panel.style.setProperty("--head", `${panel.querySelector("h3").offsetHeight}px`);
  panel.style.setProperty("--foot", `${panel.querySelector("tfoot").offsetHeight}px`);
}
