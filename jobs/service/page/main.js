// Wires the frame around the views, and says which view each address shows.

import { dropViews, signIn } from "./lib/api.js";
import { timeZone } from "./lib/format.js";
import { listenForShortcuts, showShortcuts } from "./lib/keyboard.js";
import { go, link, startRouter } from "./lib/router.js";
import { forget, session, takeTokenFromAddress } from "./lib/session.js";
import { failure } from "./parts/states.js";
import alertsView from "./views/alerts.js";
import articleView from "./views/article.js";
import correctionsView from "./views/corrections.js";
import eventView from "./views/event.js";
import healthView from "./views/health.js";
import matchView from "./views/match.js";
import newsView from "./views/news.js";
import searchView from "./views/search.js";
import signInView from "./views/sign-in.js";
import sqlView from "./views/sql.js";
import storyView from "./views/story.js";
import whyView from "./views/why.js";

const VIEWS = new Map([
  ["/", newsView],
  ["/search", searchView],
  ["/story/ID", storyView],
  ["/event/ID", eventView],
  ["/article/ID", articleView],
  ["/why", whyView],
  ["/match", matchView],
  ["/alerts", alertsView],
  ["/corrections", correctionsView],
  ["/sql", sqlView],
  ["/health", healthView],
]);
const THEME_KEY = "corefeed.theme";

const byId = (id) => document.getElementById(id);
let offeredToken = takeTokenFromAddress();

async function render(place) {
  const id = place.path.match(/\/(\d+)$/)?.[1];
  const view = VIEWS.get(place.path.replace(/\/\d+$/, "/ID"));
  try {
    if (!session.scope) await signInSilently();
    showFrame(place);
    if (!session.scope) return signInView(false);
    if (!view || place.path.endsWith("/ID")) return failure({ status: 404, message: "Nothing lives at this address." });
    return await view({ ...place, id });
  } catch (error) {
    if (error.status !== 401) return failure(error);
    forget();
    showFrame(place);
    return signInView(true);
  }
}

async function signInSilently() {
  if (offeredToken) {
    await signIn(offeredToken).catch((error) => {
      if (error.status !== 401) throw error;
      offeredToken = null;
      if (!session.token) throw error;
    });
    offeredToken = null;
  }
  if (session.token && !session.scope) await signIn(session.token);
}

function showFrame({ path, query }) {
  document.body.classList.toggle("signed-out", !session.scope);
  byId("signed-in").textContent = session.scope ? `Signed in as ${session.name} (${session.scope})` : "";
  const sections = [...byId("sections").children];
  const current = sections.find((section) => section.hash === link(path)) ?? sections[0];
  for (const section of sections) section.ariaCurrent = section === current ? "page" : null;
  byId("search").q.value = path === "/search" ? (query.q ?? "") : "";
}

function applyTheme(theme) {
  document.documentElement.dataset.theme = byId("theme").value = theme;
}

applyTheme(localStorage.getItem(THEME_KEY) ?? "");
byId("theme").addEventListener("change", ({ target }) => {
  localStorage.setItem(THEME_KEY, target.value);
  applyTheme(target.value);
});
byId("zone").textContent = `Time zone: ${timeZone.replaceAll("_", " ")}`;
byId("skip").addEventListener("click", () => byId("main").focus());
byId("shortcuts").addEventListener("click", showShortcuts);
byId("sign-out").addEventListener("click", () => {
  forget();
  dropViews();
});
byId("search").addEventListener("submit", (submission) => {
  submission.preventDefault();
  go(link("/search", { q: submission.target.q.value.trim() }));
});
listenForShortcuts();
startRouter(render);
