// The query tab: runs the editor's SQL, shows the result, and in live mode keeps it current.

import { download, firstRows } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { createEditor, quoteName } from "./editor.js";
import { grid, SHOWN_ROWS } from "./grid.js";
import { columnList } from "./lake.js";
import { plot } from "./plot.js";
import { count, counted } from "./words.js";

const MOST_ROWS = 10_000;

let tables = [];
let version = ""; // Changes with each commit.
let last = null; // The latest run: its sql, the lake's version then, and its result.
let running = null;

const editor = createEditor({
  parent: byId("editor"),
  text: sessionStorage.getItem("tarn-sql") ?? "",
  getTables: () => tables,
  onRun: () => run(editor.sql()),
  onChange: (text) => sessionStorage.setItem("tarn-sql", text),
});

export const isLive = () => byId("live").checked;

function showFailure(error) {
  byId("failure").hidden = !error;
  // A failure after the first rows can only break the connection.
  const broke = "The answer broke off: the query failed midway, or the server cannot be reached.";
  byId("failure").textContent = error instanceof TypeError ? broke : (error?.message ?? "");
}

function showResult() {
  const result = last?.result;
  const type = byId("show-as").querySelector(":checked").value;
  let content = result && type === "table" ? grid(result) : null;
  byId("chart").hidden = !result || type === "table";
  try {
    if (!byId("chart").hidden) plot(byId("chart").firstChild, type, result);
  } catch (error) {
    byId("chart").hidden = true;
    content = h("p.empty", error.message);
  }
  if (last) patch(byId("result"), [content]);
  byId("download").disabled = !result;
  byId("summary").textContent = result ? summary(result, type) : "";
}

function summary({ rows, cut }, type) {
  const shown = type === "table" ? Math.min(rows.length, SHOWN_ROWS) : rows.length;
  const all = `${cut ? "over " : ""}${counted(rows.length, "row")}`;
  const amount = cut || shown < rows.length ? `First ${count(shown)} of ${all}` : all;
  const time = isLive() ? ` · updated ${last.at.toLocaleTimeString("en-GB")}` : "";
  return `${amount} · ${count(last.milliseconds)} ms${time}`;
}

async function run(sql) {
  if (!sql.trim()) return;
  running?.abort();
  const mine = new AbortController();
  running = mine;
  const slow = setTimeout(() => {
    byId("stop").hidden = false;
  }, 300);
  const attempt = { sql, version, at: new Date() };
  try {
    attempt.result = await firstRows(sql, MOST_ROWS, mine.signal);
  } catch (error) {
    attempt.error = mine.signal.aborted ? new Error("Stopped.") : error;
  }
  clearTimeout(slow);
  if (running !== mine) return;
  running = null;
  byId("stop").hidden = true;
  last = { ...attempt, milliseconds: Date.now() - attempt.at };
  showFailure(last.error);
  showResult();
}

export function openTable(name) {
  editor.replace(`SELECT *\nFROM ${quoteName(name)}\nLIMIT 100`);
  run(editor.sql());
}

export function hearLake(items) {
  tables = items.filter((item) => item.snapshot != null);
  version = JSON.stringify(tables.map(({ name, snapshot, sql }) => [name, snapshot, sql]));
  const entry = (table) =>
    h(
      "details",
      h(
        "summary",
        h("span.name", { title: table.name }, table.name),
        h("small", table.rows == null ? table.kind : count(table.rows)),
      ),
      columnList(table),
    );
  patch(byId("schema"), [h("h2", "Tables"), ...tables.map(entry)]);
  // The server may have been busy, or away.
  const passing = last?.error instanceof TypeError || last?.error?.status === 503;
  if (isLive() && last && !running && (last.version !== version || passing)) run(last.sql);
}

byId("run").addEventListener("click", () => run(editor.sql()));
byId("stop").addEventListener("click", () => running?.abort());
byId("live").addEventListener("change", () =>
  isLive() && !last ? run(editor.sql()) : showResult(),
);
byId("show-as").addEventListener("change", showResult);
byId("download").addEventListener("click", ({ target }) => {
  if (target.value) download(last.sql, target.value).catch(showFailure);
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showResult);
