// All that the reader has chosen lives in the URL's fragment, and the page is drawn from that alone.

const FILTERS = ["find", "level", "kind", "category", "community", "mark"];
const fragment = () => new URLSearchParams(location.hash.slice(1));

// A value that no control could show is left out.
function readState() {
  const given = fragment(), tried = Math.round(100 * Number(given.get("threshold"))) / 100;
  const state = {
    person: given.get("person") ?? "",
    alert: given.getAll("alert"),
    page: Math.max(Math.floor(Number(given.get("page"))) || 0, 0),
    threshold: tried > 0 && tried < 1 ? tried : 0,
  };
  for (const name of FILTERS) {
    const value = given.get(name) ?? "", { options } = byId(name);
    state[name] = !options || [...options].some((option) => option.value === value) ? value : "";
  }
  return state;
}

function addressOf(state) {
  const pairs = Object.entries(state).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return `#${new URLSearchParams(pairs.filter(([, value]) => value))}`;
}
const linkTo = (state, ...children) => html("a", { href: addressOf(state) }, children);
const personLink = (person) => linkTo({ person }, isolated(person));
const sessionLink = (session) => linkTo({ find: session }, isolated(session));

// A run of changes with the same `gesture`, such as the letters of a name, is one step of Back.
let lastGesture;
function go(changes, gesture) {
  const address = addressOf({ ...readState(), ...changes });
  if (address !== (location.hash || "#")) {
    history[gesture && gesture === lastGesture ? "replaceState" : "pushState"](null, "", address);
    lastGesture = gesture;
  }
  draw();
}
const narrow = (changes, gesture) => go({ ...changes, alert: [], page: 0 }, gesture);
const endGesture = () => (lastGesture = undefined);
