// The overview: totals, the graph, and a row for each table, view and load.

import { byId, h, patch } from "./dom.js";
import { graph } from "./graph.js";
import { linkTo } from "./model.js";
import { ago, count, duration, instant, size } from "./words.js";

const heading = (...names) =>
  h(
    "thead",
    h(
      "tr",
      names.map((name) => h(...name.split(":"))),
    ),
  );

function totals(items) {
  const sum = (key) => items.reduce((total, item) => total + (item[key] ?? 0), 0);
  const figures = {
    "Tables and views": count(items.filter((item) => item.kind !== "load").length),
    Rows: count(sum("rows")),
    "On disk": size(sum("bytes")),
    "Parquet files": count(sum("files")),
  };
  const figure = ([name, value]) => h("div.card", h("dt", name), h("dd", value));
  return h("dl.totals", Object.entries(figures).map(figure));
}

function schedule({ job, view }) {
  if (!job) return "–";
  if (job.retries > 0) return `retry ${job.retries}`;
  if (view) return view.materialized ? "after each sync" : "–";
  if (job.every_seconds === null) return "following";
  return `every ${duration(job.every_seconds)}`;
}

function historyTable(snapshots) {
  const change = (sign, rows) => (rows ? sign + count(rows) : "");
  return h(
    "table",
    heading(
      "th:Time (UTC)",
      "th.wide:Operation",
      "th.number:Added",
      "th.number:Removed",
      "th.number:Rows",
    ),
    h(
      "tbody",
      snapshots.map((snapshot) =>
        h(
          "tr",
          h("td", { title: `Snapshot ${snapshot.snapshot}` }, instant(snapshot.time)),
          h("td.wide", snapshot.operation),
          h("td.number.good", change("+", snapshot.rows_added)),
          h("td.number.bad", change("−", snapshot.rows_removed)),
          h("td.number", count(snapshot.rows)),
        ),
      ),
    ),
  );
}

export const columnList = (item) =>
  h(
    "ul.columns",
    item.columns.map(({ name, type }) =>
      h(
        "li",
        h("span.name", { title: name }, name),
        item.partition_keys?.includes(name) && h("span.tag", "partition"),
        h("small", { title: type }, type.toLowerCase()),
      ),
    ),
  );

function details(item, snapshots) {
  const part = (title, ...content) => h("div", h("h3", title), content);
  const origin =
    item.sql ?? [...item.sources.map(({ address }) => address), ...item.inputs].join("\n");
  return h(
    "div.details",
    item.columns.length > 0 && part("Columns", columnList(item)),
    h(
      "div",
      origin && part("From", h("pre", origin)),
      item.target && part("To", h("pre", item.target)),
      snapshots.length > 0 && part("History", h("div.scroll", historyTable(snapshots))),
      item.snapshot != null &&
        h("a.button", { href: `#${new URLSearchParams({ query: item.name })}` }, "Query it"),
    ),
  );
}

function rowsOf(item, chosen, snapshots) {
  const across = (...content) => h("tr.across", h("td", { colspan: 7 }, content));
  const open = item.id === chosen;
  return h(
    `tbody${open ? ".chosen" : ""}`,
    h(
      "tr",
      h(
        "td.item",
        h("a.name", { href: linkTo(item, chosen), "aria-expanded": open }, item.name),
        item.kind !== "table" && h("span.tag", item.kind),
      ),
      h("td", h(`span.state.${item.state}`, item.state)),
      h("td", { title: instant(item.synced_at) }, ago(item.age_seconds)),
      h("td.wide", schedule(item)),
      h("td.number", count(item.rows)),
      h("td.number.wide", size(item.bytes)),
      h("td.number.wide", count(item.files)),
    ),
    item.problem && across(h("pre.problem", item.problem)),
    open && across(details(item, snapshots)),
  );
}

export function drawLake(status, items, chosen, snapshots) {
  const card = (title, content) => h("section.card", h("h2", title), content);
  const fault = status.config_error;
  const list = h(
    "table.items",
    heading(
      "th:Name",
      "th:State",
      "th:Synced",
      "th.wide:Schedule",
      "th.number:Rows",
      "th.number.wide:Size",
      "th.number.wide:Files",
    ),
    items.map((item) => rowsOf(item, chosen, snapshots)),
  );
  patch(byId("lake"), [
    fault && h("pre.problem", `The new settings were not loaded: ${fault.message}`),
    totals(items),
    items.length > 0 && card("Flow", h("div.scroll.flow", graph(items, chosen))),
    card(
      "Tables",
      items.length > 0
        ? h("div.scroll", list)
        : h("p.empty", "The lake is empty. Fill it with ", h("code", "tarn sync app.db"), "."),
    ),
  ]);
}
