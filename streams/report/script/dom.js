"use strict";
// Building the page. Strings among a node's children become text nodes, never markup.

const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}
const present = (children) => children.flat(Infinity).filter(Boolean);
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const put = (id, ...children) => byId(id).replaceChildren(...present(children));
const note = (...children) => html("p", { class: "note" }, children);
const aside = (...children) => html("span", { class: "note" }, children);
const tag = (kind, words = kind) => html("span", { class: `tag ${kind}` }, words);
const spaced = (parts, between = " ") => parts.filter(Boolean).map((part, at) => [at > 0 && between, part]);

const number = (value) => (value || 0).toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

function firstOf(items, most, show) {
  const rest = items.length - most;
  return [spaced(items.slice(0, most).map(show), ", "), rest > 0 && ` and ${number(rest)} more`];
}

// A stray direction control can end the isolation of a <bdi>, so these are spelled out.
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const visible = (text) => text.replace(CONTROLS, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
const isolated = (text) => html("bdi", {}, visible(text));

function outsideLink(url, ...children) {
  const isWeb = /^https?:\/\//i.test(url ?? "") && URL.canParse(url);
  return isWeb && html("a", { href: url, rel: "noopener noreferrer", target: "_blank" }, children);
}

function when(ts, seconds = false) {
  const [day, time] = new Date(ts * 1000).toISOString().split("T");
  return `${day} ${time.slice(0, seconds ? 8 : 5)}`;
}
const timeOf = (ts, seconds) => html("time", { datetime: new Date(ts * 1000).toISOString() }, when(ts, seconds));
