-- A small video site: 300 channels, and 500,000 samples of their videos over 29 days.
PRAGMA journal_mode = WAL;

CREATE TABLE channels (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL,
    subscribers INTEGER
);

CREATE TABLE videos (
    id         INTEGER PRIMARY KEY,
    channel_id INTEGER NOT NULL REFERENCES channels,
    region     TEXT NOT NULL,
    title      TEXT,
    views      INTEGER,
    fetched_at DATETIME NOT NULL
);

-- SQLite lets a form store '' in a column of numbers. The sync reports what it makes of that.
INSERT INTO channels
SELECT value, 'channel ' || value, iif(value % 100 = 0, '', value * value * 37 % 900000)
FROM generate_series(1, 300);

INSERT INTO videos
SELECT
    id,
    1 + draw % 300,
    CASE draw / 300 % 4 WHEN 0 THEN 'JP' WHEN 1 THEN 'KR' WHEN 2 THEN 'TW' ELSE 'VN' END,
    CASE draw / 300 % 4
        WHEN 0 THEN '今日の料理 '
        WHEN 1 THEN '주말 여행 '
        WHEN 2 THEN '夜市小吃 '
        ELSE 'Phố cổ Hà Nội '
    END || (draw % 997),
    draw / 1200 % (100 + draw % 300 * 400),
    datetime('2026-06-01', (id * 5) || ' seconds')
FROM (SELECT value AS id, value * value % 2147483647 * 48271 % 2147483647 AS draw
      FROM generate_series(1, 500000));
