// A moderator's verdicts. Each is stored by itself, so that two tabs do not overwrite each other.

const VERDICTS = ["bullying", "harmless"];
const MARK_PREFIX = `ucd ${data.name} `;
const marks = new Map();
const verdictOf = (record) => marks.get(record.id)?.verdict;

function withStorage(work) {
  try {
    work(localStorage);
  } catch {
    put("unstored", "This browser will not store your marks. They are lost when this page is closed or reloaded, ",
      "so save them first.");
  }
}

function readMark(key, value) {
  const [verdict, ts] = (value ?? "").split(" "), id = key.slice(MARK_PREFIX.length);
  if (VERDICTS.includes(verdict) && Number(ts)) marks.set(id, { verdict, ts: Number(ts) });
  else marks.delete(id);
}

function loadMarks() {
  withStorage((storage) => {
    for (const key of Object.keys(storage)) if (key.startsWith(MARK_PREFIX)) readMark(key, storage.getItem(key));
    storage.setItem(MARK_PREFIX, "");
    storage.removeItem(MARK_PREFIX);
  });
  addEventListener("storage", ({ key, newValue }) => {
    if (!key?.startsWith(MARK_PREFIX)) return;
    readMark(key, newValue);
    draw();
  });
}

function toggleMark(record, verdict) {
  const key = MARK_PREFIX + record.id, value = verdictOf(record) === verdict ? null : `${verdict} ${Date.now() / 1000}`;
  readMark(key, value);
  withStorage((storage) => (value ? storage.setItem(key, value) : storage.removeItem(key)));
  draw();
}

function markButtons(record) {
  const buttons = VERDICTS.map((verdict) => {
    const button = html("button", { type: "button", "data-verdict": verdict }, `Mark ${verdict}`);
    button.addEventListener("click", () => toggleMark(record, verdict));
    return button;
  });
  return [buttons, html("span", { class: "note undo" }, "Press it again to undo.")];
}

function showMark(row, record) {
  const verdict = verdictOf(record);
  row.querySelector(".marked").replaceChildren(verdict ? tag(verdict, `marked ${verdict}`) : "");
  for (const button of row.querySelectorAll("[data-verdict]")) {
    button.setAttribute("aria-pressed", button.dataset.verdict === verdict);
  }
}

function drawMarks() {
  const bullying = [...marks.values()].filter(({ verdict }) => verdict === "bullying").length;
  put("marked", `${number(marks.size)} of ${number(records.length)} marked`,
    marks.size > 0 && `: ${number(bullying)} bullying, ${number(marks.size - bullying)} harmless`);
  byId("save").disabled = !marks.size;
  byId("verdicts").hidden = !marks.size;
}

function saveMarks() {
  const lines = records.filter(verdictOf).map(
    ({ id, session }) => `${JSON.stringify({ incident_id: id, session_id: session, ...marks.get(id) })}\n`,
  );
  const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
  html("a", { href, download: "verdicts.jsonl" }).click();
}
