// The SQL editor, which completes the lake's tables and columns.

import { acceptCompletion, autocompletion, closeBrackets, ifNotIn } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { PostgreSQL, SQLDialect, sql } from "@codemirror/lang-sql";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

// PostgreSQL's list has hundreds of words that are common names of columns.
const KEYWORDS = `all and anti any array as asc asof between by case cast columns cross cube current
  describe desc distinct else end escape except exclude exists filter first following from full group
  grouping having ilike in inner intersect interval is join last lateral left like limit natural not
  nulls offset on or order outer over partition pivot preceding qualify range recursive replace right
  rollup row rows sample select semi sets similar summarize then try_cast unbounded union unpivot
  using values when where window with`.replace(/\s+/g, " ");
const FUNCTIONS = `abs any_value arg_max arg_min avg coalesce concat contains count current_date
  date_diff date_trunc dense_rank epoch lag lead length list lower max median min now nullif
  quantile_cont rank regexp_extract regexp_matches round row_number split_part strftime string_agg sum
  time_bucket trim unnest upper`.replace(/\s+/g, " ");
const DUCKDB = SQLDialect.define({ ...PostgreSQL.spec, keywords: KEYWORDS, builtin: FUNCTIONS });
const RESERVED = new Set(
  `${KEYWORDS} analyze at both check column constraint create default do false
  for foreign into null only primary references show some table to true unique`.split(/\s+/),
);

export function quoteName(name) {
  const plain = /^[\p{L}_][\p{L}\d_]*$/u.test(name) && !RESERVED.has(name.toLowerCase());
  return plain ? name : `"${name.replaceAll('"', '""')}"`;
}

// Offers every table, and the columns of those that the text names, or of all until it names one.
function completeNames(context, tables) {
  const word = context.matchBefore(/[\p{L}\d_]*/u);
  if (word.from === word.to && !context.explicit && !context.matchBefore(/\./)) return null;
  const text = context.state.doc.toString().toLowerCase();
  const named = tables.filter((table) => text.includes(table.name.toLowerCase()));
  const option = (name, detail, boost) => ({ label: name, apply: quoteName(name), detail, boost });
  const afterFrom = context.matchBefore(/\b(from|join)\s+[\p{L}\d_]*/iu);
  const columns = (named.length > 0 ? named : tables).flatMap((table) => table.columns);
  return {
    from: word.from,
    options: [
      ...tables.map((table) => option(table.name, table.kind, afterFrom ? 20 : 5)),
      ...columns.map((column) => option(column.name, column.type.toLowerCase(), 10)),
    ],
  };
}

// `getTables` is asked at each completion.
export function createEditor({ parent, text, getTables, onRun, onChange }) {
  const run = () => {
    onRun();
    return true;
  };
  const names = ifNotIn(["String", "QuotedIdentifier", "LineComment", "BlockComment"], (context) =>
    completeNames(context, getTables()),
  );
  const view = new EditorView({
    parent,
    doc: text,
    extensions: [
      keymap.of([
        { key: "Mod-Enter", run },
        { key: "Tab", run: acceptCompletion },
        ...defaultKeymap,
        ...historyKeymap,
      ]),
      sql({ dialect: DUCKDB, upperCaseKeywords: true }),
      DUCKDB.language.data.of({ autocomplete: names }),
      autocompletion({ icons: false }),
      syntaxHighlighting(classHighlighter),
      history(),
      lineNumbers(),
      bracketMatching(),
      closeBrackets(),
      placeholder("SELECT …"),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (docChanged) onChange(state.doc.toString());
      }),
    ],
  });
  return {
    // The selection, if there is one.
    sql() {
      const { from, to } = view.state.selection.main;
      return from < to ? view.state.sliceDoc(from, to) : view.state.doc.toString();
    },
    replace: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
  };
}
