"""The HTTP API as a client sees it: a word's page, a tagged sentence, and many clients at once.

    python -m benchmarks.web sensestream-data part-006.jsonl.xz

Words are drawn by how often they are used, as a reader would meet them. No answer is cached.
The server's CPU time is given too, since other work on the machine stretches only the wall's.
"""

import argparse
import json
import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import psutil

from benchmarks.kafka_latency import sentences_of
from sensestream import Model
from tests.web.serving import serving

WARM_UP = 10


def page_of(word):
    """The requests of the explorer's page, the first of which brings the cards and the network."""
    asked = {"word": {}, "uses": {"top": 20}, "history": {"periods": 48}, "news": {"top": 5}}
    return [(f"/api/{name}?{urlencode({'word': word} | own)}", None) for name, own in asked.items()]


def tagging_of(sentence, query=""):
    return [(f"/api/tag{query}", json.dumps({"text": sentence}).encode())]


def ask(connection, requests):
    """One after another. Returns their statuses."""
    statuses = []
    for path, body in requests:
        connection.request("POST" if body else "GET", path, body)
        response = connection.getresponse()
        response.read()
        statuses.append(response.status)
    return statuses


def alone(server, name, tasks):
    process, times = psutil.Process(server.process.pid), []
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        for task in tasks[:WARM_UP]:
            ask(connection, task)
        spent = sum(process.cpu_times()[:2])
        for task in tasks[WARM_UP:]:
            started = time.perf_counter()
            statuses = ask(connection, task)
            times.append(1000 * (time.perf_counter() - started))
            assert set(statuses) == {200}, (task, statuses)
    cpu = 1000 * (sum(process.cpu_times()[:2]) - spent) / len(times)
    median, tail = np.percentile(times, [50, 95])
    print(
        f"{name:36} median {median:5.1f} ms  95% {tail:5.1f} ms  "
        f"mean server CPU {cpu:5.1f} ms  load {os.getloadavg()[0]:.1f}"
    )


def together(server, clients, tasks):
    def client(own):
        statuses = []
        with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
            for task in own:
                try:
                    statuses += ask(connection, task)
                except (OSError, HTTPException) as error:
                    statuses.append(type(error).__name__)
                    connection.close()
        return statuses

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        shares = np.array_split(np.arange(len(tasks)), clients)
        results = pool.map(client, [[tasks[at] for at in share] for share in shares])
        statuses = Counter(status for own in results for status in own)
    total, seconds = statuses.total(), time.perf_counter() - started
    print(
        f"{clients} clients at once: {total:,} requests, {total - statuses[200]} errors, "
        f"{total / seconds:.0f} a second, load {os.getloadavg()[0]:.1f}"
    )
    assert set(statuses) == {200}, statuses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dir", type=Path, help="A folder with a store and a model.")
    parser.add_argument("corpus", type=Path, help="Documents to take sentences from.")
    parser.add_argument("--count", type=int, default=300, help="Words, and sentences.")
    parser.add_argument("--clients", type=int, default=50)
    arguments = parser.parse_args()
    inventory = Model.open(arguments.dir).inventory
    rows = np.flatnonzero(inventory.sizes)
    size = min(arguments.count + WARM_UP, len(rows))
    chances = inventory.counts[rows] / inventory.counts[rows].sum()
    drawn = np.random.default_rng(0).choice(rows, size, replace=False, p=chances)
    pages = [page_of(inventory.name(row)) for row in drawn]
    sentences = list(islice(sentences_of(arguments.corpus), 2 * size))
    plain = [tagging_of(sentence) for sentence in sentences[:size]]
    explained = [tagging_of(sentence, "?explain=true") for sentence in sentences[size:]]

    with serving(arguments.dir) as server:
        alone(server, "a word's whole page (4 requests)", pages)
        alone(server, "  its senses and network", [page[:1] for page in pages])
        alone(server, "  its first 20 uses", [page[1:2] for page in pages])
        alone(server, "a tagged sentence", plain)
        alone(server, "  with clues", explained)
        mixed = [task for pair in zip(pages, plain, strict=True) for task in pair]
        together(server, arguments.clients, mixed)


if __name__ == "__main__":
    main()
