"""Getting the bytes of forgotten articles off the disk, while indexing goes on."""

from indexer.maintenance.scratch import scrub_scratch
from indexer.workspace import Workspace
from storage.scrubbing import scrub_if_due


def scrub(workspace: Workspace) -> bool:
    """Whether there was anything to do. Callers that wait for their turn together are served by one rewrite."""
    with workspace.scrubbing:
        return scrub_if_due(workspace.store, workspace.exporting, lambda: scrub_scratch(workspace))
