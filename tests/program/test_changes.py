"""`tarn changes` gives the net difference between two snapshots."""

from harness.samples import synced_events


def changes(tarn, table, since, *options):
    return tarn.run("changes", table, "--since", since, "-csv", *options).out.splitlines()


def test_changes_are_net_and_paired_by_key(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT, v TEXT);
        INSERT INTO t VALUES (1, 'a', 'same'), (2, 'a', 'old'), (3, 'a', 'gone'), (4, 'a', 'back');
    """)
    tarn.sync(db, "--partition-by", "k")
    first = tarn.snapshot()
    db.execute("UPDATE t SET v = 'away' WHERE id = 4; INSERT INTO t VALUES (9, 'c', 'brief')")
    tarn.sync()
    second = tarn.snapshot()
    db.execute("""
        UPDATE t SET k = 'b', v = NULL WHERE id = 2;
        UPDATE t SET v = 'back' WHERE id = 4;
        DELETE FROM t WHERE id IN (3, 9);
        INSERT INTO t VALUES (5, 'a', 'new');
    """)
    tarn.sync()
    expected = ["_change,id,k,v", "update,2,b,", "delete,3,a,gone", "insert,5,a,new"]
    assert changes(tarn, "t", first) == expected
    assert changes(tarn, "t", first, "--at", second)[1:] == ["update,4,a,away", "insert,9,c,brief"]
    assert changes(tarn, "t", tarn.snapshot()) == expected[:1]
    tarn.run("changes", "t", "--since", second, "--at", first, code=2)


def test_without_a_key_each_copy_of_a_row_counts(tarn, db):
    db.execute("CREATE TABLE t (v INTEGER); INSERT INTO t VALUES (1), (1), (1), (NULL)")
    tarn.sync(db)
    first = tarn.snapshot()
    db.execute("UPDATE t SET v = NULL WHERE rowid < 3")
    tarn.sync()
    assert changes(tarn, "t", first)[1:] == ["delete,1", "delete,1", "insert,", "insert,"]


def test_a_key_belongs_to_its_shard(tarn, db):
    db.execute("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (1)")
    for site in "ab":
        (tarn.folder / f"{site}.shard").write_bytes(db.path.read_bytes())
    tarn.sync("a.shard", "--set", "site=a")
    first = tarn.snapshot()
    tarn.sync("b.shard", "--set", "site=b")
    tarn.run("drop", "t", "--shard", "site=a")
    assert changes(tarn, "t", first)[1:] == ["delete,1,a", "insert,1,b"]


def test_a_new_schema_changes_only_rows_whose_values_differ(tarn, db):
    db.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);
        INSERT INTO t VALUES (1, 1), (2, 2), (3, 3);
    """)
    tarn.sync(db)
    first = tarn.snapshot()
    db.execute("""
        ALTER TABLE t ADD _change TEXT;
        UPDATE t SET n = 2.5 WHERE id = 2;
        UPDATE t SET _change = 'x' WHERE id = 3;
    """)
    tarn.sync()
    assert changes(tarn, "t", first) == ["__change,id,n,_change", "update,2,2.5,", "update,3,3.0,x"]


def test_a_table_that_was_made_or_dropped(tarn, db):
    synced_events(tarn, db, rows=2)
    first = tarn.snapshot()
    assert [line[:8] for line in changes(tarn, "events", 0)[1:]] == ["insert,1", "insert,2"]
    tarn.run("drop", "events")
    assert [line[:8] for line in changes(tarn, "events", first)[1:]] == ["delete,1", "delete,2"]


def test_files_that_both_snapshots_have_are_not_read(tarn, db):
    synced_events(tarn, db)
    first = tarn.snapshot()
    db.execute("DELETE FROM events WHERE id = 1")
    tarn.sync()
    for file in tarn.lake.glob(".tarn/data/events/k=k[023]/*"):
        file.unlink()
    assert changes(tarn, "events", first)[1:] == ["delete,1,k1,0,9e37"]
