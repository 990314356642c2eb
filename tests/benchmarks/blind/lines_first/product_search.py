"""Load-test a product search service that ranks items by embedding similarity."""

import json
import random
import threading
import time

import torch
import torch.nn.functional as F

ITEMS = 400_000
WIDTH = 1024
QUERIES = 2048
SECONDS = 3.0


class PriceBook:
    def __init__(self, feed, interval=0.06):
        self.feed = feed
        self.interval = interval
        self.prices = {}
        self.closed = threading.Event()
        self.refresh()
        self.thread = threading.Thread(target=self.follow, daemon=True)

    def refresh(self):
        self.prices = json.loads(self.feed)

    def follow(self):
        while not self.closed.wait(self.interval):
            self.refresh()

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.closed.set()
        self.thread.join()

    def quote(self, item):
        return self.prices[f"sku-{item:07d}"]


class Index:
    def __init__(self):
        self.vectors = F.normalize(torch.randn(ITEMS, WIDTH, device="cuda", dtype=torch.float16), dim=1)

    def search(self, queries, count=10):
        scores = F.normalize(queries, dim=1) @ self.vectors.T
        return scores.topk(count, dim=1).indices


def handle_batch(index, book):
    queries = torch.randn(QUERIES, WIDTH, device="cuda", dtype=torch.float16)
    featured = index.search(queries)[0].tolist()
    return sum(book.quote(item) for item in featured) / len(featured)


def main():
    random.seed(0)
    torch.manual_seed(0)
    feed = json.dumps({f"sku-{item:07d}": random.randrange(100, 50_000) / 100 for item in range(ITEMS)})
    index = Index()
    book = PriceBook(feed)
    handle_batch(index, book)

    quotes = []
    with book:
        start = time.perf_counter()
        while len(quotes) < 30 or time.perf_counter() - start < SECONDS:
            quotes.append(handle_batch(index, book))
        elapsed = time.perf_counter() - start
    print(f"{len(quotes)} batches in {elapsed:.2f} s, mean featured price {sum(quotes) / len(quotes):.2f}")


if __name__ == "__main__":
    main()
