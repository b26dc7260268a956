// Signs in, asks for the status again and again, and shows the part that the address names.

import { firstRows, getJson, getToken, setToken } from "./api.js";
import { byId, h, patch } from "./dom.js";
import { quoteName } from "./editor.js";
import { drawLake } from "./lake.js";
import { itemsOf } from "./model.js";
import { hearLake, isLive, openTable } from "./query.js";
import { counted } from "./words.js";

let status = null;
let history = { table: null, snapshots: [] };
const viewColumns = new Map();
let timer;
let round = 0;

const place = () => new URLSearchParams(location.hash.slice(1));

function showHealth(state, words) {
  patch(byId("health"), [h(`span.state.${state}`, words)]);
}

function draw() {
  const querying = place().has("query");
  document.querySelector("nav").hidden = !status;
  byId("lake").hidden = !status || querying;
  byId("query").hidden = !status || !querying;
  byId("to-lake").ariaCurrent = querying ? null : "page";
  byId("to-query").ariaCurrent = querying ? "page" : null;
  byId("lake-path").textContent = status?.lake ?? "";
  if (!status) return byId("health").replaceChildren();
  const items = itemsOf(status);
  const problems = items.filter((item) => item.problem).length + (status.config_error ? 1 : 0);
  showHealth(problems ? "failed" : "ok", problems ? counted(problems, "problem") : "Healthy");
  hearLake(items);
  const chosen = place().get("show");
  if (!querying) drawLake(status, items, chosen, history.table === chosen ? history.snapshots : []);
}

// The catalog does not know a plain view's columns. They are asked for once, and show when known.
function addViewColumns(table) {
  const key = `${table.snapshot} ${table.table}`;
  table.columns = viewColumns.get(key) ?? [];
  if (viewColumns.has(key)) return;
  viewColumns.set(key, table.columns);
  firstRows(`FROM (DESCRIBE ${quoteName(table.table)})`, Infinity).then(
    ({ rows }) => table.columns.push(...rows.map(([name, type]) => ({ name, type }))),
    () => {}, // A query of the view will tell why.
  );
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++round;
  try {
    const latest = await getJson("status");
    const table = place().get("show");
    const path = `log?${new URLSearchParams({ table, limit: 8 })}`;
    const known = latest.tables.some((entry) => entry.table === table);
    const snapshots = known ? (await getJson(path)).snapshots : [];
    if (mine !== round) return;
    [status, history] = [latest, { table, snapshots }];
    status.tables.filter(({ view }) => view && !view.materialized).forEach(addViewColumns);
    byId("sign-in").hidden = true;
    draw();
  } catch (error) {
    if (mine !== round) return;
    if (error.status === 401) return askForToken();
    showHealth("failed", error.status ? error.message : "Cannot reach the server");
  }
  if (!document.hidden) timer = setTimeout(refresh, isLive() ? 500 : 2000);
}

function askForToken() {
  status = null;
  draw();
  byId("sign-in").hidden = false;
  byId("wrong-token").hidden = !getToken();
  byId("token").focus();
}

function followAddress() {
  // A token or a table in the address is used once, and then leaves it and the browser's history.
  if (place().has("token")) {
    setToken(place().get("token"));
    window.history.replaceState(null, "", "#");
  }
  if (place().get("query")) {
    openTable(place().get("query"));
    window.history.replaceState(null, "", "#query");
  }
  draw();
  if (getToken()) refresh();
  else askForToken();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  refresh();
});
addEventListener("hashchange", followAddress);
document.addEventListener("visibilitychange", () => document.hidden || followAddress());
followAddress();
