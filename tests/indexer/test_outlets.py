import itertools
import random

import pytest

from indexer import Index
from indexer.errors import NotFoundError, UsageError
from indexer.outlets import Directory, Publisher
from storage.outlets import LOOK_ALIKES
from tests.news import report
from tests.rows import column, contents, value

PUBLISHERS = {
    "london": {"source": "The Guardian", "url": "https://www.theguardian.com/a"},
    "lagos": {"source": "The Guardian", "url": "https://guardian.ng/a"},
    "unlinked": {"source": "Guardian"},
    "ann": {"url": "https://ann.neocities.org/a"},
    "bob": {"url": "https://bob.neocities.org/a"},
    "cy": {"url": "https://cy.smallhost.net/a"},
    "di": {"url": "https://di.smallhost.net/a"},
    "named": {"source": "The New York Times", "url": "https://www.nytimes.com/a"},
    "bare": {"url": "https://nytimes.com/b"},
    "mimic": {"url": "https://notnytimes.com/nytimes.com/"},
}


def publish(index):
    index.add(
        [
            report("quake", 0, **{"id": name, "title": name, "source": None} | fields)
            for name, fields in PUBLISHERS.items()
        ]
    )


def joined(index):
    query = "SELECT string_agg(external_id, ' ' ORDER BY external_id) FROM articles GROUP BY outlet HAVING count(*) > 1"
    return sorted(column(index, query))


def test_one_publisher_is_one_outlet(index):
    groups = [
        [
            {"source": "Tern News - World", "url": "https://www.tern.co.uk/1"},
            {"source": "Tern News - Sport", "url": "https://sport.tern.co.uk/2"},
            {"url": "https://tern.co.uk/3"},
        ],
        [{"url": "https://tern.com/3"}, {"source": "The Tern", "url": "https://aggregator.test/4"}],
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


def test_two_sites_are_never_one_outlet_in_any_order():
    draw, names = random.Random(0), ["", "The Guardian", "Guardian", "ABC News", "Medium"]
    sites = ["guardian.ng", "theguardian.com", "guardian.com", "abc.es", "abc.com", "a.medium.com", "b.medium.com"]
    for _ in range(300):
        directory, outlets = Directory({}, itertools.count(1).__next__), {}
        for _ in range(8):
            name, site = draw.choice(names), draw.choice([*sites, None])
            publisher = Publisher.of(name, site and f"https://{site}/a")
            outlets[publisher.site] = directory.place(publisher)
        outlets.pop("", None)
        assert len(set(outlets.values())) == len(outlets)


def test_a_source_to_forget_is_all_of_that_site_and_nothing_like_it(index):
    publish(index)
    assert joined(index) == ["cy di", "london unlinked"]
    for source, names in {
        "guardian.ng": "lagos",
        "https://www.theguardian.com/": "london unlinked",
        "ann.neocities.org": "ann",
        "neocities.org": "",
        "cy.smallhost.net": "cy",
        "NYTimes.com": "named bare",
    }.items():
        listed = index.would_forget(source=source)["article_id"].to_pylist()
        assert [index.article(one)["external_id"] for one in listed] == names.split(), source
    assert index.forget(source="guardian.ng", scrub=False)["articles"] == 1 and index.article("london")


def test_an_alias_can_be_undone(index):
    publish(index)
    before = contents(index)
    index.alias_outlet("The Guardian", "The New York Times", "ann.neocities.org", "Grauniad")
    assert "ann london named unlinked" in joined(index)
    assert [index.unalias_outlet(name) for name in ("the new york times", "ann.neocities.org", "Grauniad")] == [1, 1, 0]
    assert contents(index) == before
    index.alias_outlet("Wrong", "theguardian.com")
    index.unalias_outlet("Wrong")
    assert contents(index) == before and index.check() == []
    assert index.unalias_outlet("theguardian.com") == 1 and joined(index) == ["cy di"]
    with pytest.raises(UsageError, match="of its own"):
        index.unalias_outlet("guardian.ng")
    with pytest.raises(NotFoundError):
        index.unalias_outlet("Wrong")


def test_what_the_first_release_wrongly_joined_comes_apart_and_a_persons_alias_stays(index):
    publish(index)
    index.alias_outlet("NYT", "The New York Times", "nytimes.com")
    expected = contents(index)
    index.alias_outlet("The Guardian", "guardian.ng")
    index.alias_outlet("neocities.org", "ann.neocities.org", "bob.neocities.org")
    with index.local() as workspace, workspace.store.write() as transaction:
        transaction.execute("DELETE FROM _store.outlet_aliases WHERE key LIKE '%.neocities.org'")
        transaction.set_setting(LOOK_ALIKES, "yes")
    index.close()
    with Index(index.path, workers=0) as opened:
        assert contents(opened) == expected and opened.check() == []
        opened.alias_outlet("The Guardian", "guardian.ng")
    with Index(index.path) as opened:
        assert "lagos london unlinked" in joined(opened)
