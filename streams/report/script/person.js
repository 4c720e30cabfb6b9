// One person's page: their part in each alert, and the hostile comments that are in none.

const MOST_COUNTERPARTS = 20;

function counterparts(label, people) {
  const times = new Map();
  for (const person of people) if (person !== null) times.set(person, (times.get(person) ?? 0) + 1);
  const show = ([person, count]) => [personLink(data.people[person]), count > 1 && ` (${number(count)} times)`];
  const commonest = [...times].sort((a, b) => b[1] - a[1]);
  return times.size > 0 && [html("dt", {}, label), html("dd", {}, firstOf(commonest, MOST_COUNTERPARTS, show))];
}

function partsPlayed(name) {
  const roleIn = rolesOf(data.people.indexOf(name));
  const as = Object.fromEntries(ROLES.map((role) => [role, records.filter((record) => roleIn(record) === role)]));
  const cleared = (own) => own.filter((record) => record.level === "cleared").length;
  const parts = ROLES.filter((role) => as[role].length).map((role) => [
    html("dt", {}, `As ${role}`),
    html("dd", {}, kindsOf(as[role]), cleared(as[role]) > 0 && `, ${number(cleared(as[role]))} cleared`),
  ]);
  if (!parts.length) return html("p", {}, "They are in no alert of this report.");
  return html("dl", {}, parts,
    counterparts("Attacked by", as.target.flatMap((record) => record.aggressors)),
    counterparts("Attacks", as.aggressor.map((record) => record.target)));
}

function strayList(verb, comments) {
  if (!comments.length) return null;
  const label = `${verb} ${counted(comments.length, "other hostile comment")}`;
  const folder = html("details", {}, html("summary", {}, label));
  folder.addEventListener("toggle", () => folder.append(commentList(comments)), { once: true });
  return folder;
}

async function showStrays(name, place) {
  const strays = await unpack("strays"), { count, kept } = data.strays;
  const lists = [
    strayList("Received", strays.filter(({ aim }) => aim === name)),
    strayList("Sent", strays.filter(({ user }) => user === name)),
  ];
  fill(place, {}, [lists, (lists.some(Boolean) || kept < count) && note(
    "Hostile comments that no alert shows may be forgotten once they are 30 days old.",
    kept < count && ` Of ${number(count)} such comments, by anybody, this report holds the latest ${number(kept)}.`,
  )]);
}

let personDrawn = "";
function drawPerson({ person }) {
  if (person === personDrawn) return;
  personDrawn = person;
  byId("person").hidden = !person;
  put("alerts-title", person ? ["Alerts with ", isolated(person)] : "Alerts, most severe first");
  if (!person) return put("person");
  const title = html("h2", { id: "person-title", tabindex: -1 }, isolated(person)), strays = html("div", {});
  put("person", linkTo({}, "← All alerts"), title, partsPlayed(person), strays);
  showStrays(person, strays);
}
