// Numbers and times in words. What is unknown is a dash.

const known = (write) => (value) => (value == null ? "–" : write(value));

export const count = known((number) => number.toLocaleString("en"));

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const size = known((bytes) => {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 4);
  const amount = bytes / 1000 ** power;
  const digits = power > 0 && amount < 100 ? 1 : 0;
  return `${amount.toFixed(digits)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
});

export function duration(seconds) {
  const [unit, length] = Object.entries({ d: 86400, h: 3600, min: 60 }).find(
    ([, length]) => seconds >= 2 * length || seconds === length,
  ) ?? ["s", 1];
  return `${Math.round(seconds / length)} ${unit}`;
}

export const ago = known((seconds) => (seconds < 3 ? "just now" : `${duration(seconds)} ago`));

export const instant = known((text) => text.slice(0, 19).replace("T", " "));
