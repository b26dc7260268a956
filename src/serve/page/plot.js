// A result as a chart. The first column is the x axis, and each other column of numbers is a
// series. A further column of text splits each series by its values.

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { columnMatches, isNumeric } from "./grid.js";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

const COLORS = [
  "#149aa5",
  "#e8863a",
  "#7a6fe0",
  "#dd5583",
  "#5aa846",
  "#3f86dd",
  "#c7a320",
  "#8a94a0",
];
const MOST_SERIES = 24;
const TIME = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?(\+00)?)?$/;
const DAY = 86_400_000;

const parseTime = (text) =>
  Date.parse(text.length > 10 ? `${text.replace(" ", "T").replace("+00", "")}Z` : text);

// Ticks at round times, in UTC.
function timeAxis(times, width) {
  const [first, last] = [Math.min, Math.max].map((pick) => times.reduce((a, b) => pick(a, b)));
  const rough = (last - first) / Math.max(width / 130, 2);
  const least = times.every((time) => time % DAY === 0) ? DAY : 0;
  const steps = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600].map((seconds) => seconds * 1000);
  const step =
    steps.find((step) => step >= Math.max(rough, least)) ??
    Math.max(Math.ceil(rough / DAY), 1) * DAY;
  const ticks = [];
  for (let value = Math.ceil(first / step) * step; value <= last; value += step)
    ticks.push({ value });
  const [from, to] = step >= DAY ? [0, 10] : step >= 60_000 ? [5, 16] : [11, 19];
  return { ticks, label: (time) => new Date(time).toISOString().slice(from, to).replace("T", " ") };
}

// Throws, with advice, if the rows make no chart.
function seriesOf({ columns, rows }) {
  const others = columns.map((_, column) => column).slice(1);
  const measures = others.filter((column) => isNumeric(rows, column));
  if (measures.length === 0) {
    throw new Error("A chart needs a first column for its x axis, and then a column of numbers.");
  }
  const splitter = others.find((column) => !measures.includes(column));
  // Where each x comes once, a column of text is only a remark.
  const split = splitter && new Set(rows.map((row) => row[0])).size < rows.length;
  const groups = Map.groupBy(rows, (row) => (split ? (row[splitter] ?? "NULL") : null));
  if (groups.size * measures.length > MOST_SERIES) {
    throw new Error(`A chart shows at most ${MOST_SERIES} series. Select fewer columns or groups.`);
  }
  return [...groups].flatMap(([group, members]) =>
    measures.map((column) => ({
      label:
        group === null
          ? columns[column]
          : measures.length > 1
            ? `${group} · ${columns[column]}`
            : group,
      points: members.map((row) => ({ text: row[0] ?? "NULL", exact: row[column] })),
    })),
  );
}

export function plot(canvas, type, result) {
  const series = seriesOf(result);
  const repeats = ({ points }) => new Set(points.map(({ text }) => text)).size < points.length;
  if (type === "bar" && series.some(repeats)) {
    throw new Error("Some bars would hide others. GROUP BY the first column.");
  }
  const isTime = type === "line" && columnMatches(result.rows, 0, TIME);
  const toX = isTime ? parseTime : type === "line" && isNumeric(result.rows, 0) ? Number : null;
  const datasets = series.map(({ label, points }, i) => {
    const data = points.map((point) => ({
      ...point,
      x: (toX ?? String)(point.text),
      y: Number(point.exact ?? Number.NaN),
    }));
    const color = COLORS[i % COLORS.length];
    return {
      label,
      data: toX ? data.filter(({ x }) => Number.isFinite(x)).sort((a, b) => a.x - b.x) : data,
      borderColor: color,
      backgroundColor: color,
      borderDash: [[], [6, 3], [2, 3]][Math.floor(i / COLORS.length)],
      pointRadius: points.length > 20 ? 0 : 3,
    };
  });

  const style = getComputedStyle(canvas);
  Chart.defaults.color = style.color;
  Chart.defaults.font.family = style.fontFamily;
  const times = datasets.flatMap(({ data }) => data.map(({ x }) => x));
  const axis = isTime && timeAxis(times, canvas.parentNode.clientWidth);
  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 6 });
  const options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "nearest", axis: "x", intersect: false },
    datasets: { line: { borderWidth: 2 }, bar: { borderRadius: 3, maxBarThickness: 56 } },
    scales: {
      x: {
        type: toX ? "linear" : "category",
        bounds: "data",
        afterBuildTicks: (scale) => Object.assign(scale, axis && { ticks: axis.ticks }),
        offset: type === "bar",
        grid: { display: false },
        border: { color: style.borderColor },
        ticks: {
          maxRotation: toX ? 0 : 45,
          autoSkip: toX !== null || datasets[0].data.length > 30,
          ...(axis && { callback: axis.label }),
        },
      },
      y: {
        beginAtZero: type === "bar",
        grid: { color: style.borderColor },
        border: { display: false },
        ticks: { maxTicksLimit: 7, callback: (value) => compact.format(value) },
      },
    },
    plugins: {
      legend: { align: "end", labels: { usePointStyle: true, boxHeight: 7, padding: 16 } },
      tooltip: {
        callbacks: {
          title: ([first]) => first?.raw.text,
          label: ({ dataset, raw }) => ` ${dataset.label}: ${raw.exact}`,
        },
      },
    },
  };

  const shown = Chart.getChart(canvas);
  if (shown?.config.type === type) {
    // A live update keeps the series that were switched off.
    const off = shown.data.datasets.filter((_, i) => !shown.isDatasetVisible(i));
    for (const dataset of datasets)
      dataset.hidden = off.some(({ label }) => label === dataset.label);
    Object.assign(shown, { data: { labels: [], datasets }, options }).update();
  } else {
    shown?.destroy();
    new Chart(canvas, { type, data: { datasets }, options });
  }
}
