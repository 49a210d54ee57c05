"""Puts each new article in a story as it is committed. It joins one or opens one; only reclustering merges them."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress

import numpy as np
import pyarrow as pa

from indexer.stories.grouping import Rules, Tie, best_story
from storage.session import Transaction
from storage.stories import add_members, mark_for_recluster, story_parts


def place_in_stories(
    transaction: Transaction, article_ids: list[int], originals: Mapping[int, int], neighbours: pa.Table, rules: Rules
) -> None:
    """An edited article stays where it was until the next recluster. A copy goes where its original is.

    Each part of a merged story is judged by itself, or its other parts would turn away an article that fits it.
    Nor may articles that a person moved into a story turn away one that fits the rest.
    """
    earlier, later, scores = (neighbours[name].to_numpy() for name in ("article_a", "article_b", "story_chance"))
    hopeful = np.isin(later, later[scores > rules.join])
    earlier, later, scores = earlier[hopeful].tolist(), later[hopeful].tolist(), scores[hopeful].tolist()
    known = story_parts(transaction, [*earlier, *originals.values(), *article_ids])
    members, parts, counts, is_moved, moved_counts = (column.to_pylist() for column in known.columns)
    part_of, sizes = dict(zip(members, parts, strict=True)), dict(zip(parts, counts, strict=True))
    moved, moved_sizes = set(compress(members, is_moved)), dict(zip(parts, moved_counts, strict=True))
    ties_of: dict[int, list[Tie]] = defaultdict(list)
    for tie in zip(earlier, later, scores, strict=True):
        ties_of[tie[1]].append(tie)

    mark_for_recluster(transaction, [article_id for article_id in article_ids if article_id in part_of])
    new = [article_id for article_id in article_ids if article_id not in part_of]
    for article_id in new:
        ties: dict[int, list[Tie]] = defaultdict(list)
        for tie in ties_of[article_id]:
            if tie[0] in part_of:
                ties[part_of[tie[0]]].append(tie)
        part = part_of.get(originals.get(article_id, 0)) or best_story(ties, sizes, rules)
        if part is None and moved:
            rest = {one: kept for one in ties if (kept := [tie for tie in ties[one] if tie[0] not in moved])}
            part = best_story(rest, {one: sizes[one] - moved_sizes.get(one, 0) for one in rest}, rules)
        if part is None:
            story_id = transaction.new_id("story")
            part = (story_id << 32) + story_id
        part_of[article_id], sizes[part] = part, sizes.get(part, 0) + 1
    chosen = np.array([part_of[article_id] for article_id in new], np.int64)
    add_members(transaction, np.array(new, np.int64), *np.divmod(chosen, 1 << 32))
