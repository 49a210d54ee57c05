// Merging stories, and moving articles between them.

import { get, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { LASTING, announce, mergeEach, noteField } from "./correcting.js";
import { openDialog } from "./dialog.js";
import { chooser } from "./finding.js";
import { storyTitle, summary } from "./rows.js";

const OFFERED = 12;

/** Before anything is typed, it offers the stories that are nearest in meaning to `title`. */
function storyChooser(storyId, title, several) {
  return chooser({
    noun: "story",
    path: "stories",
    except: storyId,
    several,
    likeliest: (signal) =>
      title ? get("stories", { q: title.slice(0, 300), meaning: true, limit: OFFERED }, signal) : [],
    describe: (story) => summary(storyTitle(story), story.story_id, story),
  });
}

export function chooseStoryMerge(story) {
  const { nodes, chosen } = storyChooser(story.story_id, story.title, true);
  openDialog("Merge with other stories", [nodes, h("p.quiet", LASTING), noteField()], {
    confirm: "Merge",
    action: ({ note }) =>
      mergeEach("story", chosen(), (other) => post("stories/merge", { stories: [story.story_id, other], note })),
  });
}

export function moveArticles(articles, storyId) {
  const { nodes, chosen } = storyChooser(storyId, articles[0].title, false);
  const alone = h("input", { type: "radio", name: "chosen" });
  const body = [
    nodes,
    h(".choices.single", h("label", alone, h("strong", "A new story"))),
    h("p.quiet", `Copies go along. ${LASTING}`),
    noteField(),
  ];
  openDialog(`Move ${count(articles.length, "article")} to another story`, body, {
    confirm: "Move",
    async action({ note }) {
      const [story] = alone.checked ? [null] : chosen();
      if (story === undefined) throw new Error("Choose the story to move to.");
      const ids = articles.map((article) => article.article_id);
      await announce("Moved.", await post("stories/move", { articles: ids, story, note }));
    },
  });
}
