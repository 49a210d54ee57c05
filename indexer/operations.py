"""What one process may ask of the one that holds the index: functions of its `Workspace`, by the module they are in.

Only a function's name crosses the socket, so it can move while a service of the same release runs.
"""

from indexer.ipc.server import Operations

OPERATIONS = Operations(
    # Doing one of these twice changes nothing more, so it is tried again if the other process dies.
    repeatable={
        "alerts.atom": ["atom_feed"],
        "alerts.watches": ["list_alerts"],
        "alerts.webhooks": ["send_alerts"],
        "corrections.corpus": ["corrected_documents"],
        "corrections.decisions": ["list_corrections"],
        "corrections.outlets": ["alias_outlet"],
        "feeds.subscriptions": ["add_feeds", "list_feeds"],
        "ingest.adding": ["use_model", "open_run", "close_run", "abandon_run"],
        "ingest.loop": ["add_chunks"],
        "maintenance.forgetting": ["would_forget"],
        "maintenance.reindex": ["reindex"],
        "maintenance.scrubbing": ["scrub"],
        "maintenance.upgrading": ["upgrade"],
        "maintenance.upkeep": ["ping", "query", "check", "status", "export"],
        "query.coverage": ["coverage", "link_graph", "history"],
        "query.duplicates": ["likely_duplicates"],
        "query.events": ["list_events", "get_event", "get_article"],
        "query.explain": ["why"],
        "query.match": ["match_text"],
        "query.stories": ["list_stories", "get_story", "trending"],
        "recluster.job": ["recluster"],
        "search.outlet_names": ["suggest_outlets"],
    },
    once={
        "alerts.watches": ["add_watch", "remove_watch"],
        "corrections.decisions": ["merge", "split", "move", "undo"],
        "corrections.outlets": ["unalias_outlet"],
        "corrections.stories": ["merge_stories", "move_articles"],
        "feeds.subscriptions": ["remove_feed"],
        "maintenance.forgetting": ["forget"],
        "maintenance.upkeep": ["backup", "export_changes"],
    },
)
