// Which records a state picks. Find takes a whole id, in any letter case, and never a part of one.

const MOST_SUGGESTED = 8;
const ROLES = ["target", "aggressor", "defender", "bystander"];
const folded = (id) => id.trim().replace(/^@(?=.)/, "").normalize("NFC").toLowerCase();

const foldedPeople = once(() => data.people.map(folded));
const foldedSessions = once(() => records.map((record) => record.sessions.map(folded)));

function peopleCalled(find) {
  const wanted = folded(find), found = [];
  foldedPeople().forEach((name, person) => name === wanted && found.push(person));
  return found;
}

// A function that gives one person's role in a record, if they have any.
function rolesOf(person) {
  const wroteIn = new Set(data.unshown.filter(([, people]) => people.includes(person)).map(([session]) => session));
  return (record) => {
    if (record.target === person) return "target";
    if (record.aggressors.includes(person)) return "aggressor";
    if (record.defenders.includes(person)) return "defender";
    const unshown = record.kind === "thread" && wroteIn.has(record.session);
    return unshown || record.others.includes(person) ? "bystander" : "";
  };
}

function finder(find) {
  const wanted = folded(find), roles = peopleCalled(find).map(rolesOf), sessions = foldedSessions();
  return (record) =>
    sessions[record.rank].includes(wanted) || record.ids.includes(wanted) || roles.some((role) => role(record));
}

// Whether the threshold that is tried would be this record's.
const isGoverned = (record, state) => Boolean(state.community) || (record.community?.general ?? true);

function picked(state) {
  const tests = [
    state.person && rolesOf(data.people.indexOf(state.person)),
    state.find.trim() && finder(state.find),
    state.level && (({ level }) => (state.level === "standing" ? level !== "cleared" : level === state.level)),
    state.kind && ((record) => record.kind === state.kind),
    state.category && ((record) => record.categories.includes(state.category)),
    state.community && ((record) => record.community?.table === state.community),
    state.mark && ((record) => (verdictOf(record) ?? "unmarked") === state.mark),
    state.threshold && ((record) => record.score >= state.threshold || !isGoverned(record, state)),
  ].filter(Boolean);
  return records.filter((record) => tests.every((test) => test(record)));
}

function drawSuggestions({ find }) {
  const wanted = folded(find);
  if (!wanted) return put("suggested");
  const exact = peopleCalled(find).map((person) => data.people[person]);
  if (exact.length) return put("suggested", "The page of ", firstOf(exact, MOST_SUGGESTED, personLink));
  if (records.some(finder(find))) return put("suggested");
  const people = data.people.filter((_, person) => foldedPeople()[person].includes(wanted));
  const sessions = records.flatMap(({ sessions, rank }) =>
    sessions.filter((_, at) => foldedSessions()[rank][at].includes(wanted)),
  );
  put("suggested", "Nothing in an alert has this whole id.",
    people.length > 0 && [" People with it in theirs: ", firstOf(people, MOST_SUGGESTED, personLink), "."],
    sessions.length > 0 && [" Sessions: ", firstOf([...new Set(sessions)], MOST_SUGGESTED, sessionLink), "."]);
}
