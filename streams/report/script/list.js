// One page of the list. Its rows are made anew only when the choice of them changes.

const PAGE = 50;
const list = { choice: null, matches: [], page: 0, rows: new Map() };

function summaryOf(record, role) {
  const name = (person) => isolated(data.people[person]), { kind, session, sessions, community } = record;
  const title = kind === "campaign" ? `campaign in ${counted(sessions.length, "session")}` : isolated(session);
  const who = [
    record.aggressors.length ? firstOf(record.aggressors, 3, name) : "nobody named",
    html("span", { role: "img", "aria-label": "against" }, " → "),
    record.target === null ? "target unclear" : name(record.target),
  ];
  const facts = [
    record.categories.map(categoryName).join(", "),
    community && ["in ", isolated(community.table)],
    commentsOf(record),
    timeOf(record.ts),
  ];
  return html("summary", {}, spaced([
    tag(record.level, `${record.level} ${record.score.toFixed(2)}`),
    html("b", {}, title),
    html("span", { class: "who" }, who),
    role && tag(role, `as ${role}`),
    html("span", { class: "marked" }),
    html("span", { class: "note about" }, spaced(facts, " · ")),
  ]));
}

const isOpenIn = (state, record) => record.ids.some((id) => state.alert.includes(id));

function rowOf(record, role) {
  const row = html("details", { class: "alert" }, summaryOf(record, role));
  const unfold = once(async () => {
    row.append(threadView(record, await threadOf(record)));
    showMark(row, record);
  });
  row.addEventListener("toggle", () => {
    if (row.open) unfold();
    const state = readState();
    if (!row.isConnected || row.open === isOpenIn(state, record)) return;
    const open = [...list.rows].filter(([, each]) => each.open).map(([{ id }]) => id);
    go({ alert: open, page: list.page > 1 ? list.page : 0 });
  });
  return row;
}

// With no page given, it is the one that holds the open alert.
function pageOf(state) {
  const linked = state.alert.length ? list.matches.findIndex((record) => isOpenIn(state, record)) : 0;
  return Math.max(Math.min(state.page || Math.ceil((linked + 1) / PAGE), Math.ceil(list.matches.length / PAGE)), 1);
}

function drawRows(state) {
  const from = (list.page - 1) * PAGE, { length } = list.matches, pages = Math.ceil(length / PAGE);
  const roleIn = state.person ? rolesOf(data.people.indexOf(state.person)) : () => "";
  list.rows = new Map(list.matches.slice(from, from + PAGE).map((record) => [record, rowOf(record, roleIn(record))]));
  put("alerts", [...list.rows.values()]);
  const range = pages > 1 && `${number(from + 1)} to ${number(from + list.rows.size)} of `;
  const among = length < records.length ? ` found, of ${number(records.length)}` : " in all";
  put("shown", range, number(length), among, state.threshold > 0 && `, with threshold ${state.threshold} tried`);
  const turn = (page, words) => page >= 1 && page <= pages && linkTo({ ...state, alert: [], page }, words);
  const here = aside(`Page ${number(list.page)} of ${number(pages)}`);
  put("pages", pages > 1 && [turn(list.page - 1, "Previous"), here, turn(list.page + 1, "Next")]);
}

// A mark does not take its row away from under the reader, even if the filter is for marks.
function drawList(state) {
  const choice = addressOf({ ...state, alert: [], page: 0 }), isNew = choice !== list.choice;
  if (isNew) Object.assign(list, { choice, matches: picked(state) });
  const page = pageOf(state);
  if (isNew || page !== list.page) {
    list.page = page;
    drawRows(state);
  }
  for (const [record, row] of list.rows) {
    row.open = isOpenIn(state, record);
    showMark(row, record);
  }
  const isAmong = (some, id) => some.some((record) => record.ids.includes(id));
  const missing = state.alert.filter((id) => !isAmong([...list.rows.keys()], id) && !isAmong(records, id));
  put("missing", missing.length > 0 && ["This report has no alert ", firstOf(missing, 3, isolated), "."]);
}
