// A result as a table.

import { h } from "./dom.js";

export const SHOWN_ROWS = 500;
const SHOWN_CHARACTERS = 2000;

// Whether the column has a value, and all its values match.
export function columnMatches(rows, column, pattern) {
  const values = rows.map((row) => row[column]).filter((value) => value !== null);
  return values.length > 0 && values.every((value) => pattern.test(value));
}

export const isNumeric = (rows, column) =>
  columnMatches(rows, column, /^-?((0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?|inf|nan)$/);

export function grid({ columns, rows }) {
  const kinds = columns.map((_, column) => (isNumeric(rows, column) ? ".number" : ""));
  const cell = (value, column) => {
    if (value === null) return h(`td.null${kinds[column]}`, "NULL");
    const text = value.length > SHOWN_CHARACTERS ? `${value.slice(0, SHOWN_CHARACTERS)}…` : value;
    return h(`td${kinds[column]}`, text.length > 24 ? { title: text } : {}, text);
  };
  return h(
    "table.grid",
    h(
      "thead",
      h(
        "tr",
        columns.map((name, column) => h(`th${kinds[column]}`, name)),
      ),
    ),
    h(
      "tbody",
      rows.slice(0, SHOWN_ROWS).map((row) => h("tr", row.map(cell))),
    ),
  );
}
