"""Plays the steps of a behaviour case. A method `play_<verb>` serves each verb."""

import re
from collections import Counter
from pathlib import PurePath

from harness.readers import assert_mirrors, connect_duckdb, glob_of, quote_name, without
from harness.rows import plain

COMMANDS = {
    "sync",
    "view",
    "verify",
    "status",
    "log",
    "changes",
    "restore",
    "drop",
    "erase",
    "compact",
}


def spell(value):
    match plain(value):
        case None:
            return "NULL"
        case "":
            return "(empty)"
        case bool() as flag:
            return str(flag).lower()
        case bytes() as blob:
            return f"x'{blob.hex()}'"
        case other:
            return str(other)


def spell_rows(table, hidden=()):
    table = without(table, hidden)
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return [" ".join(map(spell, row)) for row in rows]


def folder_of(file):
    return str(PurePath(file).parent)


class CasePlayer:
    def __init__(self, tarn, database_class):
        self.tarn = tarn
        self.database_class = database_class
        self.databases = {}
        self.variables = {"lake": str(tarn.lake)}
        self.mirrors = {}
        self.files_before = {}
        self.hidden = getattr(database_class, "hidden_columns", ())

    def close(self):
        for database in self.databases.values():
            database.close()

    def play(self, step):
        if step.verb in COMMANDS:
            self.run_command(step)
        else:
            getattr(self, f"play_{step.verb}")(step)

    def expand(self, words):
        def value(match):
            return self.variables.get(match[1], match[0])

        return [re.sub(r"\$(\w+)", value, word) for word in words]

    def run(self, words, step, code):
        self.files_before = self.tarn.published()
        words = self.expand(words)
        named = [database for database in self.databases.values() if database.address in words]
        if words[0] == "sync" and named and "--cursor" not in words:
            words += getattr(named[0], "sync_options", ())
            words += named[0].options_for(words) if hasattr(named[0], "options_for") else ()
        result = self.tarn.run(*words, code=code)
        printed = result.out + result.err
        for phrase in step.expected or []:
            assert phrase.lower() in printed.lower(), f"no '{phrase}' in:\n{printed}"
        return result

    def run_command(self, step):
        self.run([step.verb, *step.words], step, code=0)
        if step.verb in ("sync", "compact"):
            for table, sql in self.mirrors.items():
                assert_mirrors(self.tarn, self.databases["app"], table, sql, self.hidden)
                self.tarn.run("verify", table)

    def play_exits(self, step):
        self.run(step.words[1:], step, code=int(step.words[0]))

    def play_refuse(self, step):
        result = self.run(step.words, step, code=None)
        assert result.code in (1, 2), f"exited with {result.code}:\n{result.out}{result.err}"
        assert "hint:" in result.err, f"no hint in:\n{result.err}"
        assert self.tarn.published() == self.files_before, "a refusal changed the lake"

    def play_source(self, step):
        (name,) = step.words or ["app"]
        if name not in self.databases:
            self.databases[name] = self.database_class(self.tarn.folder, name)
            self.variables[name] = self.databases[name].address
        self.databases[name].execute(step.body)

    def play_destroy(self, step):
        self.databases.pop(*step.words).destroy()

    def play_mirror(self, step):
        self.mirrors |= dict.fromkeys(step.words, step.body)

    def play_unmirror(self, step):
        del self.mirrors[step.words[0]]

    def play_mark(self, step):
        self.variables[step.words[0]] = str(self.tarn.snapshot())

    def play_query(self, step):
        answer = self.tarn.arrow(step.body, *self.expand(step.words))
        assert spell_rows(answer, self.hidden) == step.expected

    def play_glob(self, step):
        (table,) = step.words
        with connect_duckdb() as reader:
            reader.sql(f"CREATE VIEW {quote_name(table)} AS FROM {glob_of(self.tarn.lake / table)}")
            answer = reader.sql(*self.expand([step.body])).to_arrow_table()
            assert spell_rows(answer, self.hidden) == step.expected

    def play_both(self, step):
        self.play_glob(step)
        assert spell_rows(self.tarn.arrow(step.body), self.hidden) == step.expected

    def play_columns(self, step):
        columns = self.tarn.query(f"DESCRIBE {quote_name(*step.words)}")
        shown = [f"{name} {kind}" for name, kind, *_ in columns if name not in self.hidden]
        assert shown == step.expected

    def play_tables(self, step):
        assert sorted({PurePath(file).parts[0] for file in self.tarn.published()}) == step.expected

    def play_tree(self, step):
        folders = Counter(folder_of(file) for file in self.tarn.published(*step.words))
        assert [f"{name} {count}" for name, count in sorted(folders.items())] == step.expected

    def play_rewrote(self, step):
        changed = self.files_before.items() ^ self.tarn.published().items()
        assert sorted({folder_of(file) for file, _ in changed}) == step.expected
