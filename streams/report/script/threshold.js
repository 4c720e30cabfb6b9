// Trying another threshold, for everybody or for the community that is chosen, and how to set it.

const scopeOf = (state) => communityOf(state.community) ?? data.general;
const reaching = ({ peaks }, threshold) =>
  peaks.reduce((sum, [step, count]) => sum + (step >= Math.round(100 * threshold) ? count : 0), 0);
const code = (...children) => html("pre", {}, html("code", {}, children));
const tomlKey = (name) => (/^[\w-]+$/.test(name) ? name : ['"', isolated(name.replace(/["\\]/g, "\\$&")), '"']);

function howToSet({ table, exceptions, inherits }, value) {
  const setting = `threshold = ${value}`, file = ["the TOML file that ", html("code", {}, "UCD_CONFIG"), " names"];
  return [
    table === null
      ? [
          html("p", {}, "To set it, scan again with one of:"),
          code(`ucd scan FILE --threshold ${value}`),
          code(`UCD_THRESHOLD=${value} ucd scan FILE`),
          html("p", {}, "Or put this at the top of ", file, ":"),
          code(setting),
        ]
      : [
          html("p", {}, "To set it, put this in ", file, ", and scan again:"),
          code("[communities.", tomlKey(table), `]\n${setting}`),
        ],
    exceptions > 0 && note(`That does not change ${counted(exceptions, "community", "communities")}, set elsewhere.`),
    inherits && note('A table of its own takes the place of [communities."*"], so copy the rules that it should keep.'),
  ];
}

function effectOf(state, scope, value) {
  const inScope = (record) => (state.community ? record.community === scope : isGoverned(record, state));
  const listed = records.filter(inScope), lost = listed.filter((record) => record.score < value);
  const marked = (verdict) => `${number(lost.filter((each) => verdictOf(each) === verdict).length)} ${verdict}`;
  return [
    `${counted(reaching(scope, value), "session reaches", "sessions reach")} it. `,
    value < scope.threshold && "Scan again to list the new alerts. ",
    value > scope.threshold && [
      `Below it: ${number(lost.length)} of ${counted(listed.length, "alert")}`,
      marks.size ? `, of which you marked ${VERDICTS.map(marked).join(" and ")}.` : ".",
    ],
  ];
}

function drawThreshold(state) {
  const scope = scopeOf(state), value = state.threshold || scope.threshold;
  byId("threshold").value = value;
  put("tried", String(value), state.community && [" in ", isolated(state.community)]);
  put("effect", effectOf(state, scope, value));
  put("setting", state.threshold > 0 && howToSet(scope, value));
  const steps = Array.from({ length: 19 }, (_, at) => (at + 1) / 20);
  const points = steps.map((at) => [at, reaching(scope, at)]);
  put("volume", chart({
    label: "Sessions that reach each threshold", points, low: 0, high: points[0][1],
    ends: ["0.05", "0.95"], marksX: [value],
  }));
  put("volume-table",
    html("tr", {}, html("th", {}, "threshold"), html("th", {}, "sessions")),
    points.map(([at, count]) => html("tr", {}, html("td", {}, at.toFixed(2)), html("td", {}, number(count)))));
}
