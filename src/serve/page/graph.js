// Draws how sources, tables, views and loads feed one another, from left to right.

import { h } from "./dom.js";
import { linkTo } from "./model.js";

const ROW = 58; // Pixels.
const GAP = 0.24; // Of a column's width.

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

// Gives each node its `column` and its `row`, near the nodes that it is joined to.
function layOut(nodes) {
  const depth = (node) => {
    if (node.column === undefined) {
      node.column = node.kind === "source" ? 0 : 1; // Which also ends a cycle.
      node.column = Math.max(node.column, ...node.from.map((input) => depth(input) + 1));
    }
    return node.column;
  };
  const columns = Array.from({ length: Math.max(...nodes.map(depth)) + 1 }, () => []);
  for (const node of nodes) columns[node.column].push(node);
  const stack = (column, wish) => {
    let next = 0;
    for (const node of column.toSorted((a, b) => wish(a) - wish(b))) {
      node.row = Math.max(next, Math.floor(2 * wish(node)) / 2);
      next = node.row + 1;
    }
  };
  const rowOf = (others) => mean(others.map((other) => other.row)) || 0;
  stack(columns[0], () => 0);
  // The first tables only keep the order of their sources, which then move to their middle.
  stack(columns[1], (node) => (node.from.length ? rowOf(node.from) / nodes.length : 1) / 3);
  for (const column of columns.slice(2)) stack(column, (node) => rowOf(node.from));
  stack(columns[0], (source) => rowOf(nodes.filter((node) => node.from.includes(source))));
  return columns.length;
}

function nodesOf(items) {
  const nodes = items.map((item) => ({ ...item }));
  const readable = nodes.filter((node) => node.kind !== "load");
  const byName = new Map(readable.map((node) => [node.name.toLowerCase(), node]));
  const sources = new Map();
  const source = ({ address, name, label }) => {
    if (!sources.has(address))
      sources.set(address, { kind: "source", address, name, label, from: [] });
    return sources.get(address);
  };
  for (const node of nodes) {
    const inputs = node.inputs.map((name) => byName.get(name.toLowerCase())).filter(Boolean);
    node.from = [...node.sources.map(source), ...inputs];
  }
  return [...sources.values(), ...nodes];
}

export function graph(items, chosen) {
  const nodes = nodesOf(items);
  const width = layOut(nodes) - GAP;
  const height = (Math.max(...nodes.map((node) => node.row)) + 1) * ROW;
  const middle = (node) => (node.row + 0.5) * ROW;
  const edge = (from, to) => {
    const [start, end] = [from.column + 1 - GAP, to.column];
    const [turn, y, toY] = [end - GAP / 2, middle(from), middle(to)];
    return h(`path${[from.id, to.id].includes(chosen) ? ".chosen" : ""}`, {
      d: `M${start} ${y}H${end - GAP}C${turn} ${y} ${turn} ${toY} ${end} ${toY}`,
    });
  };
  const percent = (columns) => `${(100 * columns) / width}%`;
  const box = (node) =>
    h(
      `${node.id ? "a" : "div"}.node.${node.kind}${node.id === chosen ? ".chosen" : ""}`,
      {
        style: `left: ${percent(node.column)}; width: ${percent(1 - GAP)}; top: ${middle(node)}px`,
        title: node.address ?? node.name,
        ...(node.id && { href: linkTo(node, chosen) }),
      },
      h("span.name", node.name),
      h("small", node.label),
      node.state && h(`span.state.${node.state}`, { title: node.state }),
    );
  return h(
    "div.graph",
    { style: `height: ${height}px; min-width: ${width * 190}px; max-width: ${width * 340}px` },
    h(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" },
      nodes.map((node) => node.from.map((input) => edge(input, node))),
    ),
    nodes.map(box),
  );
}
