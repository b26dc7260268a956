// The calls to the server. The token lasts as long as the tab.

const MOST_CHARACTERS = 10_000_000; // Of a result that the page holds.

export const setToken = (token) => sessionStorage.setItem("tarn-token", token);
export const getToken = () => sessionStorage.getItem("tarn-token") ?? "";

// Throws an Error with the server's words and `status`, unless the reply is a success.
async function call(path, options) {
  // A header holds bytes.
  const token = String.fromCharCode(...new TextEncoder().encode(getToken()));
  const reply = await fetch(path, { ...options, headers: { Authorization: `Bearer ${token}` } });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({ error: { message: reply.statusText } }));
  const message = error.hint ? `${error.message}\n\nHint: ${error.hint}` : error.message;
  throw Object.assign(new Error(message), { status: reply.status });
}

export const getJson = async (path) => (await call(path)).json();

const query = (request, signal) =>
  call("query", { method: "POST", body: JSON.stringify(request), signal });

// Reads CSV as it comes, and yields each row. A bare empty field is NULL.
async function* csvRows(reader) {
  let row = [];
  let field = "";
  let quoted = false;
  let inQuotes = false;
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    for (const character of piece.value) {
      if (character === '"') {
        if (quoted && !inQuotes) field += '"';
        quoted = true;
        inQuotes = !inQuotes;
      } else if (inQuotes || (character !== "," && character !== "\n")) {
        field += character;
      } else {
        row.push(field || quoted ? field : null);
        [field, quoted] = ["", false];
        if (character === "\n") {
          yield row;
          row = [];
        }
      }
    }
  }
}

// The first rows of an answer, as exact text. JSON would round numbers and reorder columns.
export async function firstRows(sql, most, signal) {
  const reply = await query({ sql, format: "csv" }, signal);
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  const lines = [];
  let room = MOST_CHARACTERS;
  let cut = false;
  for await (const row of csvRows(reader)) {
    cut = lines.length > most || room < 0;
    if (cut) break;
    lines.push(row);
    room -= row.join().length;
  }
  await reader.cancel();
  return { columns: lines[0], rows: lines.slice(1), cut };
}

export async function download(sql, format) {
  const reply = await query({ sql, format, spreadsheet: true });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await reply.blob());
  link.download = `result.${format}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
