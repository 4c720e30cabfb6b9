// An incident or a campaign, once it is opened.

function factsOf(record, { alerts, meta, threshold }) {
  const people = (list) => list.length > 0 && spaced(list.map((person) => personLink(data.people[person])), ", ");
  const most = (list) => list.length >= data.mostNamed && ` (only ${data.mostNamed} are kept)`;
  const sent = alerts.map(([status, ts, score, reason]) =>
    [`${status} `, timeOf(ts), reason ? `, as its evidence was ${reason}` : ` at ${score.toFixed(2)}`]);
  const facts = [
    ["Target", record.target !== null && people([record.target])],
    ["Aggressors", people(record.aggressors), most(record.aggressors)],
    ["Defenders", people(record.defenders)],
    ["Sessions", record.kind === "campaign" && spaced(record.sessions.map(sessionLink), ", "), most(record.sessions)],
    ["Alerts", spaced(sent, "; "), ` (threshold ${threshold})`],
    ...meta.map(([name, value]) => [isolated(name), outsideLink(value, isolated(value)) || isolated(value)]),
  ];
  const given = facts.filter(([, value]) => value);
  return html("dl", {}, given.map(([name, ...value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function scoresOf({ history, scored, threshold }) {
  const label = `Score over time${history.length < scored ? ` (${history.length} of ${number(scored)} scores)` : ""}`;
  if (history.length < 2) return null;
  const ends = endsOf(history.map(([ts]) => ts));
  return chart({ label, points: history, low: 0, high: 1, ends, markY: threshold, height: 84 });
}

function coverageOf(record, { comments }) {
  const left = record.count - comments.length, isCampaign = record.kind === "campaign";
  if (!left) return `Showing ${record.count > 1 ? "all " : ""}${commentsOf(record)}.`;
  const why = record.rank >= data.inFull ? "this report has too many alerts to hold them all"
    : isCampaign ? "only so many are kept of one campaign"
    : "talk far from the attack, remarks at other people, or more than one thread has room for";
  return [
    `Showing ${number(comments.length)} of ${commentsOf(record)}. Left out: ${number(left)} (${why}). `,
    html("code", {}, isCampaign ? "ucd user" : "ucd explain"),
    isCampaign ? " lists what a person has received." : " shows how a session stands.",
  ];
}

function threadView(record, thread) {
  const aggressors = new Set(record.aggressors.map((person) => data.people[person]));
  const roleOf = (user) => (user === data.people[record.target] ? "target" : aggressors.has(user) ? "aggressor" : "");
  return html(
    "div",
    { class: "thread" },
    html("div", { class: "actions" }, markButtons(record), linkTo({ alert: record.id }, "Link to this alert")),
    html("div", { class: "facts" }, factsOf(record, thread), scoresOf(thread)),
    html("p", { class: "note coverage" }, coverageOf(record, thread)),
    commentList(thread.comments, roleOf),
  );
}
