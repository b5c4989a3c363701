"""Reading feeds and nested exports, beside a plain Python loop that puts the same fields into a frame. In CPU time.

The records are simulated. The loop for a feed uses ElementTree, which reads only well-formed XML; feedparser with its
defaults is timed too.
"""

import argparse
import html
import json
import random
import re
import tempfile
import time
from datetime import UTC, datetime
from email.utils import format_datetime, parsedate_to_datetime
from pathlib import Path
from xml.etree import ElementTree

import feedparser
import polars as pl
from common import show
from formats import START, TWITTER_TIME, comment, iso, loop_reddit, moment, some, tweet_v1, words

from groundswell.sources import read_batches


def telegram(count, rng):
    def message(n):
        pieces = [
            {"type": "plain", "text": words(rng)},
            *some(rng, lambda word: {"type": "hashtag", "text": f"#{word}"}),
        ]
        text = [pieces[0]["text"], *pieces[1:]] if pieces[1:] else pieces[0]["text"]
        fields = {"id": n, "type": "message", "date": iso(n)[:19], "date_unixtime": str(START + n // 2)}
        return fields | {"from": words(rng, 2), "from_id": f"user{n % 900}", "text": text, "text_entities": pieces}

    chat = {"name": "Town", "type": "public_supergroup", "id": 1, "messages": list(map(message, range(count)))}
    return json.dumps(chat, indent=1, ensure_ascii=False)


def loop_telegram(path):
    chat = json.loads(path.read_bytes())
    for message in chat["messages"]:
        pieces = message["text_entities"]
        yield {
            "id": f"{chat['id']}/{message['id']}",
            "time": datetime.fromtimestamp(int(message["date_unixtime"]), UTC),
            "text": "".join(piece["text"] for piece in pieces),
            "author": message["from_id"],
            "reply_to": message.get("reply_to_message_id"),
            "hashtags": [piece["text"][1:] for piece in pieces if piece["type"] == "hashtag"],
            "mentions": [piece["text"][1:] for piece in pieces if piece["type"] == "mention"],
            "links": [piece.get("href", piece["text"]) for piece in pieces if "link" in piece["type"]],
            "community": chat["name"],
        }


def archive(count, rng):
    tweets = [tweet_v1(n, rng, original=True) for n in range(count)]
    for tweet in tweets:
        tweet["full_text"], _ = tweet.pop("text"), tweet.pop("user")
    return "window.YTD.tweets.part0 = " + json.dumps([{"tweet": one} for one in tweets], indent=2, ensure_ascii=False)


def loop_archive(path):
    for wrapper in json.loads(path.read_bytes().partition(b"=")[2]):
        tweet, entities = wrapper["tweet"], wrapper["tweet"]["entities"]
        yield {
            "id": tweet["id_str"],
            "time": datetime.strptime(tweet["created_at"], TWITTER_TIME),
            "text": html.unescape(tweet["full_text"]),
            "language": tweet["lang"],
            "reply_to": tweet.get("in_reply_to_status_id_str"),
            "mentions": [item["screen_name"].lower() for item in entities["user_mentions"]],
            "hashtags": [item["text"] for item in entities["hashtags"]],
            "links": [item["expanded_url"] for item in entities["urls"]],
        }


def compliance(count, _):
    results = (
        {"id": str(10**18 + n), "action": "delete", "created_at": iso(n), "reason": "deleted"} for n in range(count)
    )
    return "\n".join(map(json.dumps, results))


def loop_compliance(path):
    for result in map(json.loads, path.read_bytes().splitlines()):
        if result["action"] == "delete":
            yield from ({"kind": kind, "value": result["id"]} for kind in ("post", "author"))


def listings(count, rng):
    things = [{"kind": "t1", "data": comment(n, rng)} for n in range(count)]
    pages = ({"kind": "Listing", "data": {"children": things[n : n + 100]}} for n in range(0, count, 100))
    return "\n".join(map(json.dumps, pages))


def loop_listings(path):
    for page in map(json.loads, path.read_bytes().splitlines()):
        for thing in page["data"]["children"]:
            yield from loop_reddit(thing["data"])


def feed(count, rng):
    items = (
        f"<item><guid>https://example.org/{n}</guid><link>https://example.org/{n}</link><title>{words(rng, 8)}</title>"
        f"<description>{html.escape(f'<p>{words(rng)}</p><p>{words(rng)}</p>')}</description>"
        f"<pubDate>{format_datetime(moment(n))}</pubDate></item>\n"
        for n in range(count)
    )
    return f'<rss version="2.0"><channel><title>Town</title>{"".join(items)}</channel></rss>'


def feed_post(get):
    text = html.unescape(re.sub(r"<[^>]*>", " ", get("description")))
    published = parsedate_to_datetime(get("pubDate") or get("published"))
    return {"id": get("guid"), "time": published, "text": f"{get('title')}\n{text}", "url": get("link")}


def loop_xml(path):
    return (feed_post(item.findtext) for item in ElementTree.parse(path).iter("item"))


def loop_feedparser(path):
    with path.open("rb") as file:
        return [feed_post(entry.get) for entry in feedparser.parse(file).entries]


FORMATS = {  # the maker of a file, the loop, and by how much the number of records is divided
    "Telegram": (telegram, loop_telegram, 1),
    "Twitter archive": (archive, loop_archive, 1),
    "Twitter compliance": (compliance, loop_compliance, 1),
    "Reddit listings": (listings, loop_listings, 1),
    "RSS, beside ElementTree": (feed, loop_xml, 25),
    "RSS, beside feedparser": (feed, loop_feedparser, 25),
}


def cpu(function, path):
    """The least CPU seconds of three calls, and the rows that were read."""
    seconds = []
    for _ in range(3):
        start = time.process_time()
        rows = function(path)
        seconds.append(time.process_time() - start)
    return min(seconds), rows


def read(path):
    return sum(batch.posts.height + batch.removals.height for batch in read_batches(path))


def compare(path, records):
    for name, (make, loop, fewer) in FORMATS.items():
        path.write_text(make(records // fewer, random.Random(0)), encoding="utf-8")
        seconds, rows = cpu(read, path)
        bare, looped = cpu(lambda path, loop=loop: len(list(loop(path))), path)
        framed, _ = cpu(lambda path, loop=loop: pl.DataFrame(list(loop(path))), path)
        assert rows == looped, name
        pace = {
            "records/s": records // fewer / seconds,
            "x loop": bare / seconds,
            "x loop into a frame": framed / seconds,
        }
        yield {"format": name, "MB": path.stat().st_size / 1e6, **pace}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=50_000)
    with tempfile.TemporaryDirectory() as folder:
        show("Feeds and nested exports", compare(Path(folder, "input"), parser.parse_args().records))


if __name__ == "__main__":
    main()
