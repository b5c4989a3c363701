"""Reading each format, beside a json.loads loop that extracts the same fields, with and without making a frame.

The records are simulated, with the nesting and about the size of real ones. --large also ingests a 5 GB Reddit dump.
"""

import argparse
import csv
import html
import json
import random
import re
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl
import zstandard
from common import GROUNDSWELL, measure, measure_process, show

from groundswell.sources import read_batches
from groundswell.sources.events import read_events

START = 1_700_000_000
WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in ("a", "e", "ão", "ou", "i") for c in ("n", "r", "st", "lé", "")]
TWITTER_TIME = "%a %b %d %H:%M:%S %z %Y"


def words(rng, count=20):
    return " ".join(rng.choices(WORDS, k=count))


def moment(n):
    return datetime.fromtimestamp(START + n // 2, UTC)


def iso(n):
    return moment(n).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def extras(rng, count):
    """Fields that no reader wants: flags, counters, nulls and addresses."""
    values = (False, None, rng.randrange(10_000), f"https://example.org/{rng.getrandbits(96):x}", True, "", [])
    return {f"other_field_{index}": values[index % len(values)] for index in range(count)}


def some(rng, make):
    return [make(rng.choice(WORDS)) for _ in range(rng.choice((0, 0, 0, 1, 2)))]


def tweet_v1(n, rng, original=False):
    user = {"id_str": str(rng.randrange(10**6)), "screen_name": rng.choice(WORDS), "location": words(rng, 2)}
    user |= {"followers_count": n % 900, "friends_count": n % 300, "description": words(rng, 15), **extras(rng, 35)}
    entities = {
        "hashtags": some(rng, lambda word: {"text": word, "indices": [0, 5]}),
        "urls": some(rng, lambda word: {"expanded_url": f"https://example.org/{word}", **extras(rng, 3)}),
        "user_mentions": some(rng, lambda word: {"screen_name": word, **extras(rng, 4)}),
    }
    tweet = {
        "id_str": str(10**18 + n),
        "created_at": moment(n).strftime(TWITTER_TIME),
        "text": words(rng),
        "lang": "en",
    }
    tweet |= {"user": user, "entities": entities, "coordinates": None, "place": None, **extras(rng, 20)}
    return tweet if original or n % 3 else {**tweet, "retweeted_status": tweet_v1(n + 10**8, rng, True)}


def loop_v1(tweet):
    original, user, place = tweet.get("retweeted_status"), tweet["user"], tweet.get("place") or {}
    shown = original or tweet
    shown = shown.get("extended_tweet", shown)
    entities = shown["entities"]
    yield {
        "id": tweet["id_str"],
        "time": datetime.strptime(tweet["created_at"], TWITTER_TIME),
        "text": html.unescape(shown.get("full_text") or shown["text"]),
        "author": user["id_str"],
        "handle": user["screen_name"].lower(),
        "language": tweet.get("lang"),
        "reply_to": tweet.get("in_reply_to_status_id_str"),
        "repost_of": original and original["id_str"],
        "mentions": [item["screen_name"].lower() for item in entities["user_mentions"]],
        "hashtags": [item["text"] for item in entities["hashtags"]],
        "links": [item["expanded_url"] for item in entities["urls"]],
        "followers": user["followers_count"],
        "following": user["friends_count"],
        "place": place.get("full_name"),
        "profile_location": user.get("location"),
    }


def flat_v2(n, rng):
    metrics = {"followers_count": n % 900, "following_count": n % 300, "tweet_count": n}
    user = {"id": str(n), "username": rng.choice(WORDS), "location": words(rng, 2), "public_metrics": metrics}
    entities = {
        "hashtags": some(rng, lambda word: {"tag": word, "start": 0, "end": 5}),
        "urls": some(rng, lambda word: {"expanded_url": f"https://example.org/{word}", **extras(rng, 5)}),
        "mentions": some(rng, lambda word: {"username": word, "start": 0, "end": 5}),
    }
    tweet = {"id": str(10**18 + n), "created_at": iso(n), "text": words(rng), "lang": "en", "author_id": str(n)}
    tweet |= {"conversation_id": str(n), "context_annotations": [{"domain": extras(rng, 4)} for _ in range(3)]}
    return tweet | {"entities": entities, "author": user | extras(rng, 12), **extras(rng, 10)}


def page_v2(n, rng):
    tweets = [flat_v2(n * 100 + index, rng) for index in range(100)]
    return {"includes": {"users": [tweet.pop("author") for tweet in tweets]}, "data": tweets, "meta": {}}


def loop_v2(line):
    users = {user["id"]: user for user in line.get("includes", {}).get("users", ())}
    for tweet in line.get("data", [line]):
        user, entities = tweet.get("author") or users[tweet["author_id"]], tweet.get("entities", {})
        references = {item["type"]: item["id"] for item in tweet.get("referenced_tweets", ())}
        yield {
            "id": tweet["id"],
            "time": datetime.fromisoformat(tweet["created_at"]),
            "text": html.unescape(tweet["text"]),
            "author": tweet["author_id"],
            "handle": user["username"].lower(),
            "language": tweet.get("lang"),
            "reply_to": references.get("replied_to"),
            "repost_of": references.get("retweeted"),
            "mentions": [item["username"].lower() for item in entities.get("mentions", ())],
            "hashtags": [item["tag"] for item in entities.get("hashtags", ())],
            "links": [item["expanded_url"] for item in entities.get("urls", ())],
            "followers": user["public_metrics"]["followers_count"],
            "following": user["public_metrics"]["following_count"],
            "place": tweet.get("geo", {}).get("full_name"),
            "profile_location": user.get("location"),
        }


def frame(n, rng):
    subject = {
        "cid": f"{rng.getrandbits(232):x}",
        "uri": f"at://did:plc:{rng.getrandbits(96):x}/app.bsky.feed.post/{n}",
    }
    record = {"$type": "app.bsky.feed.post", "createdAt": iso(n), "text": words(rng), "langs": ["en"]}
    record["facets"] = some(rng, lambda word: {"features": [{"$type": "#tag", "tag": word}], "index": extras(rng, 2)})
    if n % 2:
        record["reply"] = {"parent": subject, "root": subject}
    commit = {"rev": f"{n:013}", "operation": "create", "collection": record["$type"], "rkey": f"{n:013}"}
    commit |= {"record": record, "cid": subject["cid"]}
    did = f"did:plc:{rng.getrandbits(96):x}"
    return {"did": did, "time_us": (START + n // 2) * 10**6 + 5, "kind": "commit", "commit": commit}


def loop_bluesky(line):
    commit = line["commit"]
    if commit["collection"] == "app.bsky.feed.post" and commit["operation"] != "delete":
        record = commit["record"]
        features = [feature for facet in record.get("facets", ()) for feature in facet["features"]]
        yield {
            "id": f"at://{line['did']}/{commit['collection']}/{commit['rkey']}",
            "time": min(
                datetime.fromisoformat(record["createdAt"]), datetime.fromtimestamp(line["time_us"] / 1e6, UTC)
            ),
            "text": record["text"],
            "author": line["did"],
            "language": (record.get("langs") or [None])[0],
            "reply_to": record["reply"]["parent"]["uri"] if "reply" in record else None,
            "mentions": [feature["did"] for feature in features if "did" in feature],
            "hashtags": [feature["tag"] for feature in features if "tag" in feature],
            "links": [feature["uri"] for feature in features if "uri" in feature],
        }


def status(n, rng):
    name = rng.choice(WORDS)
    account = {"acct": name, "url": f"https://example.org/@{name}", "followers_count": n % 900, "following_count": 7}
    links = some(rng, lambda word: f'<a href="https://example.org/{word}" rel="nofollow"><span>{word}</span></a>')
    post = {"id": str(n), "uri": f"https://example.org/statuses/{n}", "created_at": iso(n), "visibility": "public"}
    post |= {"content": f"<p>{words(rng)}</p><p>{words(rng, 8)} {' '.join(links)}</p>", "spoiler_text": ""}
    post |= {"tags": some(rng, lambda word: {"name": word, "url": "https://example.org/tags"}), "mentions": []}
    return post | {"account": {**account, "note": words(rng, 30), **extras(rng, 25)}, **extras(rng, 20)}


def loop_mastodon(post):
    if post["visibility"] == "public":
        shown, account = post.get("reblog") or post, post["account"]
        text = re.sub(r"<[^>]*>", "", re.sub(r"<br\s*/?>|</p>", "\n", shown["content"]))
        yield {
            "id": post["uri"],
            "time": datetime.fromisoformat(post["created_at"]),
            "text": f"{shown['spoiler_text']}\n{html.unescape(text)}".strip(),
            "author": account["acct"].lower(),
            "alias": post["id"],
            "language": post.get("language"),
            "reply_to": post.get("in_reply_to_id"),
            "mentions": [item["acct"].lower() for item in shown["mentions"]],
            "hashtags": [item["name"] for item in shown["tags"]],
            "links": re.findall(r'<a href="([^"]*)"(?![^>]*mention)', shown["content"]),
            "followers": account["followers_count"],
            "following": account["following_count"],
        }


def comment(n, rng):
    thing = {"id": f"{n:x}", "created_utc": START + n // 2, "author": rng.choice(WORDS), "body": words(rng, 40)}
    thing |= {"subreddit": "boston", "parent_id": f"t1_{n // 2:x}", "link_id": "t3_a", "edited": False}
    return thing | {"permalink": f"/r/boston/comments/a/{n:x}/", **extras(rng, 40)}


def loop_reddit(thing):
    if thing["body"] not in ("[deleted]", "[removed]"):
        text = html.unescape(thing["body"])
        yield {
            "id": "t1_" + thing["id"],
            "time": datetime.fromtimestamp(float(thing["created_utc"]), UTC),
            "text": text,
            "author": None if thing["author"] == "[deleted]" else thing["author"],
            "reply_to": thing["parent_id"],
            "mentions": re.findall(r"u/([\w-]+)", text),
            "links": re.findall(r"https?://\S+", text),
            "community": thing["subreddit"],
        }


def row(n, rng):
    return {"id": str(n), "time": iso(n), "text": words(rng), "author": str(n % 5000), "location": rng.choice(WORDS)}


def loop_table(post):
    yield {**post, "time": datetime.fromisoformat(post["time"])}


FORMATS = {  # the maker of a record, the loop's reader of one, and the posts in one
    "twitter-v1.jsonl": (tweet_v1, loop_v1, 1),
    "twitter-v2-pages.jsonl": (page_v2, loop_v2, 100),
    "twitter-v2-flat.jsonl": (flat_v2, loop_v2, 1),
    "bluesky.jsonl": (frame, loop_bluesky, 1),
    "mastodon.jsonl": (status, loop_mastodon, 1),
    "mastodon.json": (status, loop_mastodon, 1),
    "reddit.jsonl": (comment, loop_reddit, 1),
    "table.jsonl": (row, loop_table, 1),
    "table.csv": (row, loop_table, 1),
}


def tool(cells, unread=12):
    """A tool's table, from the pattern of each cell and, after a colon, the field that a loop takes from it."""
    fields = {header.partition(":")[0]: header.partition(":")[2] for header in cells}

    def make(n, rng):
        values = {"id": 10**18 + 7 * n, "t": moment(n), "epoch": START + n // 2, "text": words(rng), "user": n % 5000}
        values |= {"word": rng.choice(WORDS), "iso": iso(n)}
        record = {header: pattern.format(**values) for header, pattern in zip(fields, cells.values(), strict=True)}
        return record | {key: str(value or "") for key, value in extras(rng, unread).items()}

    written = next(pattern for header, pattern in cells.items() if header.endswith(":time"))
    parse, taken = TIME_PARSERS.get(written, datetime.fromisoformat), [item for item in fields.items() if item[1]]

    def loop(record):
        post = {field: record[header] for header, field in taken}
        yield post | {"time": parse(post["time"]), "text": html.unescape(post["text"])}

    return make, loop, 1


LOCAL, OF_TWITTER, OF_MELTWATER = "{t:%Y-%m-%d %H:%M:%S}", f"{{t:{TWITTER_TIME}}}", "{t:%d-%b-%Y %I:%M%p}"
TIME_PARSERS = {
    "{epoch}": lambda cell: datetime.fromtimestamp(float(cell), UTC),
    OF_TWITTER: lambda cell: datetime.strptime(cell, TWITTER_TIME),
    OF_MELTWATER: lambda cell: datetime.strptime(cell, "%d-%b-%Y %I:%M%p"),
    f"{LOCAL} PST": lambda cell: datetime.fromisoformat(cell[:19] + {"PST": "-08:00"}[cell[20:]]),
}
TOOLS = {
    "twint": f"id:id={{id}}|created_at:time={LOCAL} PST|timezone=-0800|user_id:author={{user}}|tweet:text={{text}}",
    "snscrape": "id:id={id}|date:time={iso}|rawContent:text={text}|user_id:author={user}|outlinks=",
    "rtweet": f"status_id:id=x{{id}}|created_at:time={LOCAL}|screen_name:author={{word}}|text:text={{text}}|is_quote=",
    "tags": f"id_str:id={{id}}|from_user:author={{word}}|text:text={{text}}|created_at:time={OF_TWITTER}",
    "tcat": f"id:id={{id}}|time:time={{epoch}}|created_at={LOCAL}|from_user_name:author={{word}}|text:text={{text}}",
    "tweet-harvest": f"id_str:id={{id}}|created_at:time={OF_TWITTER}|full_text:text={{text}}|tweet_url=|"
    "user_id_str:author={user}|location:profile_location={word}",
    "twitwi": "id:id={id}|timestamp_utc:time={epoch}|user_screen_name:author={word}|text:text={text}",
    "nodexl": f"Vertex 1:author={{word}}|Vertex 2=b|Tweet:text={{text}}|Tweet Date (UTC):time={LOCAL}|"
    f"Imported ID:id={{id}}",
    "4cat": f"id:id={{id}}|thread_id=1|timestamp={LOCAL}|unix_timestamp:time={{epoch}}|body:text={{text}}|"
    "author:author={word}",
    "crowdtangle": f"User Name:author={{word}}|Likes at Posting=1|Post Created:time={LOCAL} PST|URL:id={{id}}|"
    "Message:text={text}",
    "meta": "id:id={id}|creation_time:time={iso}|post_owner.id:author={user}|text:text={text}",
    "meltwater": f"Date:time={OF_MELTWATER}|URL:id={{id}}|Hit Sentence:text={{text}}|Influencer:author={{word}}",
    "youtube": f"id:id={{id}}|publishedAt:time={LOCAL}|text:text={{text}}|authorChannelId:author={{user}}",
    "weibo": "id:id={id}|user_id:author={user}|微博正文:text={text}|发布时间:time={t:%Y-%m-%d %H:%M}",
    "telethon": "id:id={id}|date:time={iso}|message:text={text}|sender_id:author={user}",
}
FORMATS |= {f"{name}.csv": tool(dict(cell.split("=") for cell in cells.split("|"))) for name, cells in TOOLS.items()}

# The header and a row of each publisher. A loop takes the place, the date and the value or type from the first three.
PUBLISHERS = {
    "acled-weekly": "ADMIN1,WEEK,EVENTS,COUNTRY,SUB_EVENT_TYPE\n{place},{day},{n},Mali,Attack",
    "acled-monthly": "Admin1,Year,Events,Month,Country,ISO3\n{place},{day:%Y},{n},{day:%B},Mali,MLI",
    "ucdp": "adm_1,date_start,type_of_violence,country\n{place},{day},1,Mali",
    "ccc": "locality,date,type,state,macroevent\n{place},{day},rally,OH,",
    "noaa": "CZ_NAME_STR,BEGIN_DATE,EVENT_TYPE,STATE_ABBR,BEGIN_TIME,CZ_TIMEZONE\n{place},{day},Hail,OH,1400,EST-5",
    "em-dat": "Country,Start Year,Disaster Type,Start Month,Start Day,DisNo.\n"
    "{place},{day:%Y},Flood,{day:%m},{day:%d},1",
    "flunet": "Country,SDATE,ALL_INF\n{place},{day},{n}",
    "ecdc": "countryname,yearweek,value,indicator\n{place},{day:%G-W%V},{n},ILI",
    "nhsn": "jurisdiction,weekendingdate,totalconfflunewadm\n{place},{day},{n}",
    "nssp": "geography,week_end,percent_visits_influenza,county\n{place},{day},{n},All",
    "flusight": "location_name,date,value,location\n{place},{day},{n},39",
    "delphi": "geo_value,time_value,value,signal\n{place},{day:%Y%m%d},{n},s",
    "infodengue": "municipio_nome,data_iniSE,casos,nivel\n{place},{day},{n},1",
}


def loop_events(path):
    records = []
    with path.open(encoding="utf-8", newline="") as file:
        for record in csv.DictReader(file):
            place, written, value, *_ = record.values()
            day = date(int(written), 1, 1) if len(written) == 4 else date.fromisoformat(written)
            records.append({"location": place, "date": day, "value": float(value) if value.isdigit() else value})
    return records


def compare_events(folder, rows):
    path, unread = folder / "events.csv", [f"other_{index}" for index in range(12)]
    for name, layout in PUBLISHERS.items():
        header, pattern = (",".join([line, *unread]) + "\n" for line in layout.split("\n"))
        cells = ({"place": f"p{n // 500}", "day": date(2010, 1, 2) + timedelta(weeks=n % 500)} for n in range(rows))
        path.write_text(header + "".join(pattern.format(**cell, n=n % 90) for n, cell in enumerate(cells)), "utf-8")
        seconds, records = min((measure(partial(read_events, path)) for _ in range(2)), key=lambda run: run[0])
        bare, looped = measure(partial(loop_events, path))
        framed = bare + measure(partial(pl.DataFrame, looped))[0]
        assert len(records) == len(looped), name
        yield {
            "layout": name,
            "rows/s": rows / seconds,
            "x loop": bare / seconds,
            "x loop into a frame": framed / seconds,
        }


def write(path, records):
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            first = next(records)
            csv.writer(file).writerows([first, first.values(), *(record.values() for record in records)])
        elif path.suffix == ".json":
            file.write(json.dumps(list(records), ensure_ascii=False))
        else:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def read_by_loop(path, loop, framed):
    readers = {".csv": csv.DictReader, ".json": json.load, ".jsonl": lambda file: map(json.loads, file)}
    count = 0
    with path.open(encoding="utf-8", newline="") as file:
        posts = (post for record in readers[path.suffix](file) for post in loop(record))
        while batch := list(islice(posts, 10_000)):
            count += len(pl.DataFrame(batch) if framed else batch)
    return count


def read(path):
    return sum(batch.posts.height for batch in read_batches(path))


def compare(folder, posts):
    for name, (make, loop, each) in FORMATS.items():
        seconds = []
        for size in (posts // 10, posts):
            path, rng = folder / name, random.Random(size)
            write(path, (make(n, rng) for n in range(size // each)))
            seconds.append(min(measure(partial(read, path))[0] for _ in range(2)))
        bare, count = measure(partial(read_by_loop, path, loop, framed=False))
        framed, _ = measure(partial(read_by_loop, path, loop, framed=True))
        assert count == read(path), name
        yield {
            "format": name,
            "MB": path.stat().st_size / 1e6,
            "posts/s": count / seconds[1],
            "x loop": bare / seconds[1],
            "x loop into a frame": framed / seconds[1],
            "time at 10x": seconds[1] / seconds[0],
        }
        path.unlink()


def ingest_dump(folder, gigabytes):
    """A dump is written from a few thousand records under new ids and times, since simulating each takes too long."""
    rng, path, size, count = random.Random(0), folder / "dump.zst", 0, 0
    tails = [json.dumps(comment(n, rng)).split(", ", 2)[2].encode() for n in range(5000)]
    parameters = zstandard.ZstdCompressionParameters.from_level(1, window_log=28)
    with zstandard.ZstdCompressor(compression_params=parameters).stream_writer(path.open("wb")) as file:
        while size < gigabytes * 1e9:
            lines = (
                b'{"id": "%x", "created_utc": %d, %s\n' % (n, START + n // 2, t) for n, t in enumerate(tails, count)
            )
            size, count = size + file.write(b"".join(lines)), count + len(tails)
    (folder / "groundswell.toml").write_text('[posts]\nfiles = ["dump.zst"]\n')
    script = "import sys; from groundswell.sources import read_batches; all(read_batches(sys.argv[1]))"
    for step, argv in {
        "read": [sys.executable, "-c", script, path],
        "ingest": [GROUNDSWELL, "-C", folder, "ingest"],
    }.items():
        seconds, peak = measure_process(argv)
        yield {
            "step": step,
            "GB": size / 1e9,
            "posts": count,
            "seconds": seconds,
            "peak MiB, with a 256 MiB window": peak,
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=50_000)
    parser.add_argument("--large", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        show(f"Reading {given.posts:,} posts", compare(Path(folder), given.posts))
        show(f"Reading {given.posts:,} events", compare_events(Path(folder), given.posts))
        show("A Reddit dump", ingest_dump(Path(folder), 5 if given.large else given.posts / 100_000))


if __name__ == "__main__":
    main()
