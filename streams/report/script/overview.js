// What never changes: the totals, the refused rows, the map and the drift plots.

const SIGNALS = new Map([
  ["unfamiliar", "The share of words that the model was not fitted on. New slang or another language raises it."],
  ["distance", "How far comments lie from the nearest kind of calm talk that the model knows. New topics raise it."],
  ["energy", "How unlikely the model finds the comments, as calm talk. Any unusual traffic raises it."],
]);

function drawSummary() {
  const { inFull, inBrief, crowded, general } = data, bare = records.length - inFull - inBrief;
  put("summary", `${kindsOf(records) || "No alerts"}. `,
    `${number(data.alerted)} of ${counted(data.sessions, "session")} had an incident, `,
    `at threshold ${general.threshold}`, general.exceptions > 0 && " or their community's own",
    ", with model ", isolated(data.model), ".");
  put("limits",
    inFull < records.length && [
      `To open quickly, this report shows the threads of the first ${counted(inFull, "alert")}, `,
      `and only the evidence of the next ${number(inBrief)}. `,
      bare > 0 && `It has no comments of the last ${number(bare)}. `,
    ],
    crowded > 0 && `In ${counted(crowded, "very busy session")}, Find knows the first ${number(data.mostAuthors)} ` +
      "people who wrote, and those whose comments are shown.");
}

const refusedRows = (count, ...why) => html("li", {}, html("b", {}, counted(count, "row")), why);

function refusal({ reason, count, varies, places }) {
  const where = spaced(places.map(([source, line]) => [isolated(source), ` line ${line}`]), ", ");
  const rest = count > places.length && ` and ${number(count - places.length)} more`;
  return refusedRows(count, varies ? ", such as: " : ": ", isolated(reason), note(where, rest));
}

function drawRefused() {
  const { count, reasons } = data.refused, rest = reasons.reduce((left, each) => left - each.count, count);
  if (!count) return put("refused", note("No rows were refused."));
  put("refused", html("details", {},
    html("summary", { class: "warning" }, `${counted(count, "row was", "rows were")} refused, and not scored`),
    html("ul", {}, reasons.map(refusal), rest > 0 && refusedRows(rest, ": other reasons"))));
}

function mapPoint([id, across, down, alerted]) {
  const x = 8 + 304 * across, y = 8 + 184 * down, title = svg("title", {}, visible(id));
  if (!alerted) return svg("circle", { class: "dot", cx: x, cy: y, r: 2.5 }, title);
  const diamond = svg("path", { class: "alerted", d: `M${x} ${y - 4}l4 4-4 4-4-4z` }, title);
  diamond.addEventListener("click", () => (location.hash = addressOf({ find: id })));
  return diamond;
}

function drawMap() {
  const { map, sessions } = data, alerted = map.filter((point) => point[3]);
  if (!map.length) return put("map", note("Too few different sessions to map."));
  const extent = map.length < sessions
    ? `A sample of ${number(map.length)} of the ${number(sessions)} sessions.` : `All ${number(sessions)} sessions.`;
  put("map",
    note(`${extent} Those that the model finds alike lie close together (t-SNE); the axes mean nothing. `,
      `Red diamonds had an incident: ${number(alerted.length)} here, of ${number(data.alerted)}.`),
    picture("Map of sessions", 200, [...map.filter((point) => !point[3]), ...alerted].map(mapPoint)));
}

function signalPlot([signal, values]) {
  const { times, alarms } = data.drift;
  const [low, high] = [Math.floor(2 * Math.min(0, ...values)) / 2, Math.ceil(2 * Math.max(0, ...values)) / 2];
  const placeOf = (alarm) => times.filter((ts) => ts < alarm.ts).length - 0.5;
  const marksX = alarms.filter((alarm) => alarm.signal === signal).map(placeOf);
  return html("figure", {},
    chart({ label: signal, points: [...values.entries()], low, high, ends: endsOf(times), marksX, height: 76 }),
    html("figcaption", { class: "note" }, SIGNALS.get(signal)));
}

function drawDrift() {
  const { samples, sampleSize, leastSamples, leastShift, alarms, times, signals } = data.drift;
  const alarm = ({ ts, signal, shift }) =>
    [timeOf(ts), ` (${signal} ${shift > 0 ? "rose" : "fell"} by ${Math.abs(shift)})`];
  put("drift",
    html("p", {}, alarms.length ? ["The language changed enough to call for a refit: ", firstOf(alarms, 10, alarm), "."]
      : samples < leastSamples ? `Too little traffic to tell: ${samples} of the ${leastSamples} samples needed.`
      : "No change of language calls for a refit."),
    times.length > 0 && [
      note(`From ${number(samples)} samples of up to ${sampleSize} comments of a session, in order of time. `,
        "Each step is the mean of equally many. ",
        "The unit is a standard deviation, and 0 is the talk that the model was fitted on. ",
        `A lasting shift of ${leastShift} or more is drift, and is marked with a dashed line.`),
      signals.map(signalPlot),
    ]);
}
