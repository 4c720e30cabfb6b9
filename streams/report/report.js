"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const number = (value) => (value || 0).toLocaleString("en");
const levelOf = (s) => (s.cleared ? "cleared" : s.peak >= data.severe ? "severe" : "raised");

function when(ts) {
  const date = new Date(ts * 1000);
  return isNaN(date) ? `${ts} s` : `${date.toISOString().replace("T", " ").slice(0, -8)} UTC`;
}

// Strings among the children become text nodes, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const picture = (label, height, children) =>
  fill(svg("svg", { viewBox: `0 0 320 ${height}`, role: "img" }), { "aria-label": label }, children);

function chart({ label, points, low, high, ends, markX, markY, height = 110 }) {
  const xs = points.map(([x]) => x);
  const first = Math.min(...xs), span = Math.max(...xs) - first || 1;
  const x = (value) => 42 + (272 * (value - first)) / span;
  const y = (value) => height - 18 - ((height - 36) * (value - low)) / (high - low || 1);
  const rule = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const text = (at, top, anchor, words) => svg("text", { x: at, y: top, "text-anchor": anchor }, words);
  return picture(label, height, [
    text(42, 10, "start", label),
    rule("axis", 42, y(low), 314, y(low)),
    ...(markX === undefined ? [] : [rule("mark", x(markX), y(low), x(markX), y(high))]),
    ...(markY === undefined ? [] : [rule("mark", 42, y(markY), 314, y(markY))]),
    svg("polyline", { class: "line", points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    ...points.map(([a, b]) => svg("circle", { class: "dot", cx: x(a), cy: y(b), r: 2 })),
    text(37, y(high) + 4, "end", number(high)),
    text(37, y(low) + 2, "end", number(low)),
    text(42, height - 4, "start", ends[0]),
    text(314, height - 4, "end", ends[1]),
  ]);
}

function comment(session, [user, weight, pieces]) {
  const role = session.aggressors.includes(user) ? "aggressor" : session.targets.includes(user) ? "target" : "";
  const words = pieces.map(([piece, share]) => {
    const span = html("span", {}, piece);
    span.style.background = `rgb(240 68 56 / ${0.5 * share * Math.min(1, 2 * weight)})`;
    return span;
  });
  return html(
    "li",
    { class: weight >= 0.5 ? "hostile" : "" },
    html("b", {}, html("bdi", {}, user)),
    role && html("span", { class: `tag ${role}` }, role),
    html("bdi", { class: "words" }, ...words),
    pieces.some(([piece]) => piece) ? "" : html("span", { class: "note" }, "the text is gone"),
    weight >= 0.1 ? html("span", { class: "note" }, `weight ${weight.toFixed(2)}`) : "",
  );
}

function thread(session) {
  const points = [...session.history].sort((a, b) => a[0] - b[0]);
  const ends = [when(points[0][0]), when(points.at(-1)[0])];
  const note = session.sessions
    ? `In ${session.sessions.join(", ")}. \`ucd user\` shows every comment.`
    : "Evidence only. `ucd explain` shows the whole thread.";
  return [
    chart({ label: "Score over time", points, low: 0, high: 1, ends, markY: data.threshold, height: 84 }),
    session.whole ? "" : html("p", { class: "note" }, note),
    html("ol", {}, ...session.comments.map((each) => comment(session, each))),
  ];
}

function row(session) {
  const level = levelOf(session), people = session.aggressors;
  const who = people.slice(0, 3).join(", ") + (people.length > 3 ? ` and ${people.length - 3} more` : "");
  const details = html(
    "details",
    { class: "session" },
    html(
      "summary",
      {},
      html("span", { class: `tag ${level}` }, `${level} ${session.peak.toFixed(2)}`),
      html("b", {}, html("bdi", {}, session.id)),
      html("span", {}, html("bdi", {}, who), " → ", html("bdi", {}, session.targets.join(", ") || "target unclear")),
      html("span", { class: "note" }, `${number(session.count)} comments, ${when(session.ts)}`),
    ),
  );
  details.addEventListener("toggle", () => details.append(...thread(session)), { once: true });
  return details;
}

const listed = [...data.sessions, ...data.campaigns].sort((a, b) => b.peak - a.peak);
let matches = [];
function showMore() {
  const list = byId("sessions"), from = list.childElementCount;
  list.append(...matches.slice(from, from + PAGE).map(row));
  byId("more").hidden = list.childElementCount >= matches.length;
  byId("shown").textContent = `${number(list.childElementCount)} of ${number(matches.length)}`;
  return list.children[from];
}

function filter() {
  const wanted = byId("find").value.trim().toLowerCase(), level = byId("level").value;
  const named = (s) => [s.id, ...s.targets, ...s.aggressors].some((n) => n.toLowerCase().includes(wanted));
  matches = listed.filter((s) => (!level || levelOf(s) === level) && named(s));
  byId("sessions").replaceChildren();
  showMore();
}

function place([id, across, down, alerted]) {
  const x = 8 + 304 * across, y = 8 + 224 * down, title = svg("title", {}, id);
  if (!alerted) return svg("circle", { class: "dot", cx: x, cy: y, r: 2.5 }, title);
  const diamond = svg("path", { class: "alerted", d: `M${x} ${y - 4}l4 4-4 4-4-4z` }, title);
  diamond.addEventListener("click", () => {
    [byId("find").value, byId("level").value] = [id, ""];
    filter();
    byId("find").focus();
  });
  return diamond;
}

byId("summary").textContent =
  `${number(data.sessions.length)} of ${number(data.total)} sessions raised an alert, ` +
  `at threshold ${data.threshold} with model ${data.model}. Campaigns across sessions: ${number(data.campaigns.length)}.`;
byId("find").addEventListener("input", filter);
byId("level").addEventListener("change", filter);
byId("more").addEventListener("click", () => showMore().querySelector("summary").focus());
filter();

byId("map").append(data.map.length ? picture("Map of sessions", 240, data.map.map(place)) : "Too few sessions to map.");
byId("volume").append(
  chart({
    label: "Sessions that would alert", points: data.volume, low: 0, high: data.volume[0][1],
    ends: ["threshold 0.05", "0.95"], markX: data.threshold,
  }),
);
byId("volume-table").append(
  html("tr", {}, html("th", {}, "threshold"), html("th", {}, "sessions")),
  ...data.volume.map(([at, count]) => html("tr", {}, html("td", {}, at.toFixed(2)), html("td", {}, number(count)))),
);
byId("drift").textContent = data.drift.length
  ? `A worker would have asked for a refit: ${data.drift.map((d) => `${when(d.ts)} (${d.signal})`).join("; ")}.`
  : "The monitor saw no change of language that calls for a refit.";
for (const [signal, values] of Object.entries(data.signals)) {
  if (values.length < 2) continue;
  const [low, high] = [Math.floor(Math.min(...values)), Math.ceil(Math.max(...values))];
  const points = values.map((value, at) => [at, value]);
  const label = `${signal}, in standard deviations`;
  byId("signals").append(chart({ label, points, low, high, ends: ["first sessions", "last"], height: 76 }));
}
