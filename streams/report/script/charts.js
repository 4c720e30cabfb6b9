// Small pictures, in SVG.

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const picture = (label, height, children) =>
  svg("svg", { viewBox: `0 0 320 ${height}`, role: "img", "aria-label": label }, children);

// `points` are in order of x. `marksX` and `markY` are drawn as dashed lines.
function chart({ label, points, low, high, ends, marksX = [], markY, height = 110 }) {
  const [first, last] = [points[0], points.at(-1)], span = last[0] - first[0] || 1;
  const x = (value) => 42 + 272 * Math.min(Math.max((value - first[0]) / span, 0), 1);
  const y = (value) => height - 18 - ((height - 36) * (value - low)) / (high - low || 1);
  const rule = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const text = (at, top, anchor, words) => svg("text", { x: at, y: top, "text-anchor": anchor }, words);
  return picture(`${label}: from ${number(first[1])} at ${ends[0]} to ${number(last[1])} at ${ends[1]}`, height, [
    text(42, 10, "start", label),
    rule("axis", 42, y(low), 314, y(low)),
    marksX.map((at) => rule("mark", x(at), y(low), x(at), y(high))),
    markY !== undefined && rule("mark", 42, y(markY), 314, y(markY)),
    svg("polyline", { class: "line", points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
    points.length <= 20 && points.map(([a, b]) => svg("circle", { class: "dot", cx: x(a), cy: y(b), r: 2.5 })),
    text(37, y(high) + 4, "end", number(high)),
    text(37, y(low) + 2, "end", number(low)),
    text(42, height - 4, "start", ends[0]),
    text(314, height - 4, "end", ends[1]),
  ]);
}

const endsOf = (times) => [when(times[0]), when(times.at(-1))];
