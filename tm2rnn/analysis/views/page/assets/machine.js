// The left column: what the machine holds, and what the network reads out.

const BLANKS_AROUND_HEAD = 14;
const TOKENS_AROUND = 24;
const mostRules = Math.max(
  1,
  ...frames.map((frame) => (frame.rules?.length ?? 0) + ("moreRules" in frame)),
);
const MANY_CHANCES = 12;

function card(kind, title, remark, ...children) {
  const node = make(`div.card.${kind}`, make("h3", title, make("small", remark)), children);
  node.classList.toggle("faulty", node.querySelector(".fault") !== null);
  return node;
}

function cell(classes, digit, symbol) {
  return make(`div.cell${classes}`, make("span.digit", digit), make("span.symbol", symbol));
}

function tokensCard(frame) {
  const near = frames
    .slice(Math.max(0, index - TOKENS_AROUND), index + TOKENS_AROUND + 1)
    .filter((each) => "token" in each && Math.abs(each.time - frame.time) <= TOKENS_AROUND);
  const cells = near.map((each) => {
    const classes = flag("here", each === frame) + flag("blank", each.time > frame.time);
    const token = make("span.symbol", trace.tokens[each.token]);
    return button(`.cell${classes}`, `token ${each.time}`, () => jump(frames.indexOf(each)), token);
  });
  const dots = (hasMore) => hasMore && make("div.cell.bare", make("span.symbol", "…"));
  const [hasEarlier, hasLater] = [
    near[0]?.time > 1,
    (near.at(-1)?.time ?? 0) < (trace.lastToken ?? trace.last),
  ];
  const remark = frame.time ? "the outlined one has just been read" : "none has been read yet";
  return card(
    "output",
    "tokens",
    remark,
    make("div.strip", dots(hasEarlier), cells, dots(hasLater)),
  );
}

function controlCard(frame) {
  const hasRule = "rule" in frame;
  const listed = frame.rules?.some(([, fires]) => fires) || frame.rule === null;
  const rules = listed ? (frame.rules ?? []) : hasRule ? [[frame.rule, true]] : [];
  const list = make(
    "div",
    rules.map(([text, fires]) => make(`code.rule${flag("fires", fires)}`, text)),
    listed &&
      frame.moreRules > 0 &&
      make("small.rule", `… and ${counted(frame.moreRules, "more rule")} of this state`),
  );
  // Room for the longest list keeps the cards below from jumping as the run plays.
  list.style.minHeight = `calc(${mostRules} * var(--rule-height))`;
  const when = trace.isRealtime ? "the marked rule read this token" : "the marked rule fires next";
  return card(
    "control",
    "state and rule",
    hasRule && (frame.rule === null ? "no rule applies" : when),
    "state" in frame &&
      make(
        "div",
        make("span.pill", frame.state ?? "stuck"),
        frame.call && make("small", ` ${frame.call}`),
      ),
    hasRule && list,
    frame.stateFault && make("p.fault", `For the state, the network has ${frame.stateFault}.`),
    frame.ruleFault && make("p.fault", `For the rule, the network has ${frame.ruleFault}.`),
  );
}

/** One number's cells, from the top or from the head outwards. A tape is padded with blanks. */
function cellsOf(store, part, isHead) {
  const held = Math.max(part.digits?.length ?? 0, part.symbols?.length ?? 0);
  const length = store.blank === null ? held : Math.max(held + !part.more, BLANKS_AROUND_HEAD);
  const cells = Array.from({ length }, (_, at) => {
    const digit = part.digits ? (part.digits[at] ?? 0) : "?";
    const symbol = part.symbols ? (part.symbols[at] ?? store.blank ?? "") : "?";
    const looks =
      flag("blank", store.bound ? symbol === store.blank : digit === 0) +
      flag("beyond", at >= held) +
      flag("here", isHead && !at);
    return cell(looks + flag("wrong", part.wrong.includes(at)), digit, symbol);
  });
  return part.more ? [...cells, cell(".bare", "…", `${grouped(part.more)} more`)] : cells;
}

function stripOf(store, held) {
  const { left, right, value } = held.parts;
  if (store.kind === "tape") {
    const halves = [
      cellsOf(store, left, false).reverse(),
      cell(".bare", "·", ""),
      cellsOf(store, right, true),
    ];
    return make("div.strip", halves);
  }
  const cells = cellsOf(store, value, true);
  const start = cell(
    ".bare",
    value.digits?.length ? "0." : value.digits && "0",
    cells.length ? "" : "empty",
  );
  return make("div.strip", start, cells);
}

const READING = {
  tape: "two numbers, each read outwards from the point",
  stack: "one number, top first",
  queue: "one number, front first",
};

const ORDER = { tape: "the head is outlined", stack: "top first", queue: "front first" };
const HALVES = { left: "left: ", right: "right: ", value: "" };

/** A bounded store's contents, and a bar for how much of its bound each half has used. */
function boundedContents(store, held) {
  const unit = store.kind === "counter" ? grouped(store.bound) : counted(store.bound, "cell");
  const gauges = Object.entries(held.parts).map(([half, { length, isOverfull }]) =>
    make(
      `div.gauge${flag("overflow", isOverfull)}`,
      shade(make("div.bar"), `${isLong(length) ? length[1] : length}/${store.bound}`),
      make("code", `${HALVES[half]}${brief(length)} of ${unit}`, isOverfull && ", past the bound"),
    ),
  );
  return [
    store.kind === "counter" ? make("div.count", held.count ?? "?") : stripOf(store, held),
    gauges,
    held.fault && make("p.fault", held.fault),
  ];
}

function storeCard(store, place, frame) {
  const held = frame.stores[place];
  const later = frame.storesAfter?.[place];
  const putOff =
    frame.time + 1 === trace.parted &&
    trace.isRealtime &&
    !later &&
    make("p.quiet", "The next step has what the network makes of this token.");
  const beforeToken =
    later && make("p.quiet", "Before this token, as ", layerName(frame.time), " holds it:");
  const afterToken = make("p.quiet", "After it, as ", layerName(frame.time + 1), " will:");
  if (store.bound)
    return card(
      "number.bounded",
      store.title,
      ORDER[store.kind],
      beforeToken,
      boundedContents(store, held),
      later && [afterToken, boundedContents(store, later)],
      putOff,
    );
  const code = store.code.map(([symbol, digit], at) => [
    at > 0 && ", ",
    make("code", symbol),
    at ? ` has ${digit}` : ` has the digit ${digit}`,
  ]);
  const numbers = Object.entries(held.parts).map(([part, { number }]) => {
    const link = (at, isOn) => source(at, isOn, `${part} of ${place}`, () => choose(at));
    return [
      make("dt", part),
      make("dd", sum(store.forms[part], frame.values, link), " = ", make("b", inFull(number))),
    ];
  });
  const fault = (each) => each?.fault && make("p.fault", each.fault);
  // This card shows the contents as one text. It also serves any encoding without digits.
  if (store.kind === "counter") {
    const counts = make("div.count", held.count ?? "?", later && ` → ${later.count ?? "?"}`);
    const remark = later && [
      "before this token, in ",
      layerName(frame.time),
      "; and after it, in ",
      layerName(frame.time + 1),
    ];
    return card(
      "number",
      store.title,
      remark,
      counts,
      fault(held) ?? fault(later),
      make("dl", numbers),
      putOff,
    );
  }
  return card(
    "number",
    store.title,
    [`${READING[store.kind]}, in base ${store.base}; `, code, store.moreSymbols && ", …"],
    beforeToken,
    stripOf(store, held),
    fault(held),
    make("dl", numbers),
    later && [afterToken, stripOf(store, later), fault(later)],
    putOff,
  );
}

function verdictLine(frame) {
  const [level, expected] = frame.verdict;
  const hasHalted = frame.probes.some(([name, each]) => name === "halt" && each !== "0");
  const isEarly = frame.time < (trace.lastToken ?? 0) && !hasHalted;
  const word = { 1: "accepted", 0: "rejected" }[level];
  const text = word ? word + (isEarly ? " so far" : "") : `no verdict: accept is ${brief(level)}`;
  const isWrong = expected !== null && level !== (expected ? "1" : "0");
  return make(
    "div.line",
    make(`span.pill.${level === "1" ? "right" : "rest"}`, text),
    isWrong && make("span.fault", `The spec ${expected ? "accepts" : "rejects"} here.`),
  );
}

function chancesCard({ chances, moreChances }) {
  const line = (name, chance, expected = chance) =>
    make(
      "div.chance",
      name,
      shade(make("div.bar"), chance),
      make("code", `≈ ${chance}`),
      expected !== chance && make("code.fault", `The spec has ≈ ${expected}.`),
    );
  const rows = chances.map(([token, ...sides]) => line(make("code", token), ...sides));
  const isLong = (chance) => chance[0].length > 8;
  const isPacked = rows.length > MANY_CHANCES && !chances.some(isLong);
  if (moreChances) {
    const [count, ...sides] = moreChances;
    rows.push(line(make("small", `${grouped(count)} more`), ...sides));
  }
  const remark = `the softmax of E h + e${moreChances ? "; the last row adds up the least likely" : ""}`;
  return card("output", "next token", remark, make(`div.chances${flag("packed", isPacked)}`, rows));
}

function probesCard(frame) {
  const rows = frame.probes.map(([name, level, expected]) =>
    make(
      "div",
      make("dt", name),
      make("dd", inFull(level), expected && make("span.fault", " should be ", inFull(expected))),
    ),
  );
  const [more, areZero] = frame.moreProbes ?? [0];
  return card(
    "output",
    frame.verdict ? "verdict and probes" : "probes",
    "sums of neurons",
    frame.verdict && verdictLine(frame),
    make("dl.probes", rows),
    more > 0 && make("p.quiet", `… and ${counted(more, "more probe")}${areZero ? ", all 0" : ""}`),
  );
}

function overflowCard() {
  const text = "The network has stopped. It is in no state, and neither accepts nor rejects.";
  return card("overflow", "overflow", "", make("p", text));
}

/** Shows a difference that no other card can, such as one in the last digits of a logit. */
function checkCard(frame) {
  const { time, neuron, first, checkedAt, checked } = trace.fault ?? {};
  const found =
    frame.time === checkedAt ? checked : frame.time === time && neuron === null && first;
  if (!found) return false;
  const [what, expected, instead] = found;
  return card("wrong", what, "", make("p.fault", `Expected ${expected}; found ${instead}.`));
}

function drawMachine(frame) {
  const isEarly = stepOf(frame) < 0;
  const origin = frame.interpreted
    ? `run by its interpreter; the ${trace.stores[0]?.bound ? "bars" : "digits"} are the network's`
    : "read from the neurons";
  fill(byId("source"), isEarly ? "not started yet" : origin);
  const cards = make(
    "div",
    trace.readsTokens && tokensCard(frame),
    ("state" in frame || "rule" in frame) && controlCard(frame),
    frame.isOver && make("p.quiet", "The machine has halted, so the network must not halt again."),
    frame.hasOverflowed && overflowCard(),
    frame.chances && chancesCard(frame),
    frame.probes.length > 0 && trace.isRealtime && probesCard(frame),
    frame.stores && trace.stores.map((store, place) => storeCard(store, place, frame)),
    frame.probes.length > 0 && !trace.isRealtime && probesCard(frame),
    !trace.hasLayout &&
      make("p.quiet", "This network has no layout, so no state or store can be read from it."),
  );
  update(
    byId("machine"),
    [...cards.childNodes],
    !cards.querySelector(".fault") && checkCard(frame),
  );
  for (const strip of document.querySelectorAll(".strip")) {
    const here = strip.querySelector(".wrong") ?? strip.querySelector(".here");
    if (here) strip.scrollLeft = here.offsetLeft - (strip.clientWidth - here.offsetWidth) / 2;
  }
}
