"""What a feed would give, without storing anything."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from indexer.article import Article
from indexer.errors import CorefeedError
from indexer.feeds.pages import Pages
from indexer.feeds.updates import Comparison
from indexer.reading.feeds import Feed, parse_feed
from indexer.web.fetch import Fetcher, FetchRules
from storage.credentials import without_credentials


@dataclass(slots=True)
class Preview:
    feed: Feed
    articles: list[Article]
    page_problems: list[str]


def preview(url: str, rules: FetchRules, pages_to_fetch: int) -> Preview:
    """Every article of the feed at a typed address, in the feed's order. Only the first few get their pages."""
    return asyncio.run(_preview(url, rules, pages_to_fetch))


async def _preview(url: str, rules: FetchRules, pages_to_fetch: int) -> Preview:
    async with Fetcher(rules) as fetcher:
        answer = await fetcher.get(url, typed=True)
        feed = parse_feed(answer.body, answer.url, answer.charset)
        if feed.damage:
            raise CorefeedError(feed.damage)
        url = without_credentials(url)  # or a comparison would hide its key in links that are still to be followed
        articles = [article async for update in Comparison(feed, url, []).updates(None) for article in update.articles]
        articles.sort(key=lambda article: article.position or 0)
        # A comparison completes the articles that it is given.
        first = replace(feed, articles=[article for article in articles if not article.id][:pages_to_fetch])
        with ThreadPoolExecutor(1) as parser:
            updates = [update async for update in Comparison(first, url, []).updates(Pages(fetcher, parser))]
    return Preview(feed, articles, [update.page_problem for update in updates if update.page_problem])
