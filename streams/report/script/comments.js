// A list of comments: who wrote each, when and to whom, and what has become of it.

const STANCES = { defends: "defends", answers: "answers back" };
const DELETED = { author: "Deleted by its author.", moderator: "Deleted by a moderator." };

function addressees({ replies, repliesTo, parent, mentions = [], aim }) {
  const whom = repliesTo ? personLink(repliesTo) : "a comment that is not shown";
  return [
    replies && aside("replies to ", whom, parent !== undefined && ` (#${parent + 1})`),
    mentions.length > 0 && aside("mentions ", spaced(mentions.map(personLink), ", ")),
    aim && aside("aimed at ", personLink(aim)),
  ];
}

// The text is a block of its own, so no direction control in it can reach what is around it.
function wordsOf({ pieces, weight, stance, deletedBy, cutFrom }) {
  if (!pieces.length) return note(DELETED[deletedBy] ?? "Its text is gone, or was not kept.");
  const words = pieces.map(([piece, share]) => {
    if (!share || stance in STANCES) return piece;
    return html("span", { style: `background: rgb(240 68 56 / ${0.5 * share * Math.min(1, 2 * weight)})` }, piece);
  });
  const kept = [...pieces.map(([piece]) => piece).join("")].length;
  return [
    html("p", { class: "words", dir: "auto" }, words),
    cutFrom && note(`Cut short: ${number(kept)} of ${number(cutFrom)} characters.`),
  ];
}

function commentItem(comment, place, roleOf) {
  const { user, ts, weight, stance, session, edited, url } = comment, role = roleOf(user);
  const head = [
    aside(`#${place + 1}`),
    html("b", {}, personLink(user)),
    role && tag(role),
    STANCES[stance] && tag(stance, STANCES[stance]),
    ...addressees(comment),
    session && aside("in ", sessionLink(session)),
    ts !== null && aside(timeOf(ts, true)),
    edited && tag("edited", weight ? "edited: the weight may be of its earlier text" : "edited"),
    weight && aside(`weight ${weight.toFixed(2)}`),
    outsideLink(url, "original"),
  ];
  return html("li", { class: `comment ${stance ?? ""}` }, html("p", { class: "head" }, spaced(head)), wordsOf(comment));
}

const commentList = (comments, roleOf = () => "") =>
  html("ol", { "aria-label": "Comments" }, comments.map((comment, place) => commentItem(comment, place, roleOf)));
