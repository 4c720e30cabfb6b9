// Draws the page from its state, and turns what the reader does into a new state.

function draw() {
  const state = readState();
  for (const name of FILTERS) if (byId(name).value !== state[name]) byId(name).value = state[name];
  byId("clear").hidden = !(state.threshold || FILTERS.some((name) => state[name]));
  drawPerson(state);
  drawSuggestions(state);
  drawList(state);
  drawThreshold(state);
  drawMarks();
}

// After a link, Back or Forward, the keyboard and the screen reader go where the reader did.
function arrive() {
  endGesture();
  draw();
  const opened = [...list.rows.values()].findLast((row) => row.open)?.firstChild;
  const place = opened ?? byId("person-title") ?? byId("alerts-title");
  place.focus({ preventScroll: true });
  const { top, bottom } = place.getBoundingClientRect();
  if (opened || top < 0 || bottom > innerHeight) (opened ?? place.parentNode).scrollIntoView();
}

function addChoices(id, values, label) {
  for (const value of values) byId(id).append(html("option", { value, dir: "auto" }, label(value)));
  byId(id).parentNode.hidden = !values.length;
}

const isMet = (category) => records.some((record) => record.categories.includes(category));
addChoices("category", data.categories.filter(isMet), categoryName);
addChoices("community", data.communities.map(({ table }) => table).sort(), visible);

byId("find").addEventListener("input", ({ target }) => narrow({ find: target.value }, "typing"));
byId("find").addEventListener("change", endGesture);
for (const name of FILTERS.slice(1)) {
  byId(name).addEventListener("change", ({ target }) => narrow({ [name]: target.value }));
}
byId("threshold").addEventListener("input", ({ target }) => {
  drawThreshold({ ...readState(), threshold: target.valueAsNumber });
});
byId("threshold").addEventListener("change", ({ target }) => narrow({ threshold: target.valueAsNumber }, "sliding"));
byId("threshold").addEventListener("blur", endGesture);
byId("clear").addEventListener("click", () => {
  narrow(Object.fromEntries([...FILTERS, "threshold"].map((name) => [name, ""])));
  byId("find").focus();
});
byId("save").addEventListener("click", saveMarks);
addEventListener("hashchange", arrive);

loadMarks();
drawSummary();
drawRefused();
drawMap();
drawDrift();
if (location.hash) arrive();
else draw();
