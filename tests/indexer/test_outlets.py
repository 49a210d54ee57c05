from tests.rows import column, value


def test_one_publisher_is_one_outlet(index):
    groups = [
        [
            {"source": "Tern News - World", "url": "https://www.tern.co.uk/1"},
            {"source": "Tern News - Sport", "url": "https://sport.tern.co.uk/2"},
            {"url": "https://tern.com/3"},
            {"source": "The Tern", "url": "https://aggregator.test/4"},
        ],
        [{"source": "Gull Post", "url": "https://aggregator.test/5"}, {"source": "GULL POST"}],
        [
            {"source": "Daily Auk", "url": "https://aggregator.test/6", "source_url": "https://auk.test"},
            {"url": "https://auk.test/7"},
        ],
        [{"url": "https://abc.es/8"}],
        [{"url": "https://abc.net.au/9"}],
        [{"url": "https://one.substack.com/p"}],
        [{"url": "https://two.substack.com/p"}],
    ]
    for number, group in enumerate(groups):
        index.add(
            [
                record | {"title": f"Report {number} {position}", "group": number}
                for position, record in enumerate(group)
            ]
        )
    found = column(index, "SELECT list(DISTINCT extra->>'group') FROM articles GROUP BY outlet ORDER BY 1")
    assert found == [[str(number)] for number in range(len(groups))]


def test_articles_with_no_source_are_no_sources(index):
    index.add([{"title": "Quake hits Chile"}, {"title": "Strong quake shakes Chile"}])
    assert set(column(index, "SELECT sources FROM events")) == {0}


def test_an_alias_applies_to_past_and_future_articles(sample_index):
    names = column(sample_index, "SELECT outlet FROM outlets")
    assert value(sample_index, "SELECT max(sources) FROM events") > 1
    assert sample_index.alias_outlet("The Group", *names, "group.test") == sample_index.status()["articles"]
    sample_index.add([{"title": "Ferry sinks", "url": "https://www.group.test/ferry"}])
    assert column(sample_index, "SELECT DISTINCT outlet FROM articles") == ["The Group"]
    assert value(sample_index, "SELECT max(sources) FROM events") == 1 and sample_index.check() == []
