"""Nexmark's stream of an auction site, as JSON Lines. Each event is a function of its number.

Of every 50 events one is a person, three are auctions and 46 are bids. A bid goes to one of the
100 newest auctions and comes from one of the 1,000 newest people, or else from the hot one.
"""

from pathlib import Path

from bench.process import run
from bench.programs import DUCKDB, quote

EVENTS_PER_SECOND = 10_000  # Of the events' own time.

MACROS = f"""
    CREATE MACRO draw(n, salt, bound) AS (hash(n * 16 + salt) % bound::UBIGINT)::BIGINT;
    CREATE MACRO pick(n, salt, choices) AS choices[1 + draw(n, salt, len(choices))];
    CREATE MACRO word(n, salt, size) AS left(repeat(md5((n * 16 + salt)::VARCHAR), 16), size);
    CREATE MACRO moment(n) AS strftime(
        TIMESTAMP '2026-06-24' + to_microseconds(n * 1000000 // {EVENTS_PER_SECOND}),
        '%Y-%m-%dT%H:%M:%S.%gZ');
    CREATE MACRO price(n) AS round(100 * 10 ** (draw(n, 0, 6000000) / 1e6))::BIGINT;
    CREATE MACRO recent(n, salt, newest, active, hot_in_4) AS 1000 + CASE
        WHEN draw(n, salt, 4) < hot_in_4 THEN newest // 100 * 100
        ELSE newest - draw(n, salt + 1, least(newest + 1, active)) END;
    CREATE MACRO person(n) AS recent(n, 1, n // 50, 1000, 3);
"""
TOPICS = {
    "person": """
        SELECT 1000 + n // 50 AS id, word(n, 1, 12) AS name,
               word(n, 2, 7) || '@example.com' AS email, word(n, 3, 16) AS credit_card,
               pick(n, 4, ['Phoenix', 'Boise', 'Portland', 'Bend', 'Seattle', 'Redmond']) AS city,
               pick(n, 5, ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY']) AS state,
               moment(n) AS date_time, word(n, 6, 100) AS extra
        FROM events WHERE n % 50 = 0""",
    "auction": """
        SELECT 1000 + n // 50 * 3 + n % 50 - 1 AS id, word(n, 3, 20) AS item_name,
               word(n, 4, 100) AS description, price(n) AS initial_bid,
               price(n) + price(n + 7) AS reserve, moment(n) AS date_time,
               moment(n + 1 + draw(n, 5, 3300)) AS expires, person(n) AS seller,
               10 + draw(n, 6, 5) AS category, word(n, 7, 320) AS extra
        FROM events WHERE n % 50 BETWEEN 1 AND 3""",
    "bid": """
        SELECT recent(n, 3, n // 50 * 3 + 2, 100, 2) AS auction, person(n) AS bidder,
               price(n) AS price,
               if(draw(n, 5, 2) = 0, pick(n, 6, ['Google', 'Facebook', 'Baidu', 'Apple']),
                  'channel-' || draw(n, 6, 10000)) AS channel,
               format('https://www.example.com/{}/{}/{}/item.htm?query=1{}', word(n, 7, 4),
                      word(n, 8, 4), word(n, 9, 4),
                      if(draw(n, 10, 10) > 0, '&channel_id=' || draw(n, 6, 10000), '')) AS url,
               moment(n) AS date_time, 'x' || word(n, 11, 31) AS extra
        FROM events WHERE n % 50 > 3""",
}


def write_events(folder: Path, first: int, count: int) -> dict[str, Path]:
    """Returns each topic's file."""
    files = {topic: folder / f"{topic}.jsonl" for topic in TOPICS}
    copies = (f"COPY ({sql}) TO {quote(files[t])} (FORMAT json);" for t, sql in TOPICS.items())
    events = f"CREATE VIEW events AS FROM range({first}, {first + count}) AS numbers(n);"
    run(DUCKDB.command(MACROS + events + "".join(copies)))
    return files
