"""The papers' tables and figures. Light to import: the command line lists them."""

# Each name's module and function, in the order in which `all` runs them.
EXPERIMENTS = {
    "graph": "graph_tables.extensions",
    "conditions": "graph_tables.conditions",
    "threshold": "ablations.threshold",
    "false-links": "ablations.false_links",
    "true-links": "ablations.true_links",
    "pipelines": "end_to_end.pipelines",
    "pruning": "end_to_end.pruning",
    "detector-data": "end_to_end.detector_data",
    "dutch": "end_to_end.dutch",
    "similarity": "similarity.lexical_similarity",
    "product": "product.product",
}
