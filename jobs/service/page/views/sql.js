import { download, request } from "../lib/api.js";
import { fill, h, outsideLink } from "../lib/dom.js";
import { count, duration, number } from "../lib/format.js";
import { link, rewrite } from "../lib/router.js";
import { actionButton, copyButton, heading, meta, section, submitOnControlEnter } from "../parts/controls.js";
import { EXAMPLES } from "../parts/sql-examples.js";
import { empty, toast } from "../parts/states.js";
import { table } from "../parts/table.js";

const DOWNLOADS = {
  CSV: ["csv", "text/csv"],
  "JSON Lines": ["jsonl", "application/x-ndjson"],
  Arrow: ["arrows", "application/vnd.apache.arrow.stream"],
};
const LINKED_COLUMNS = {
  event_id: "event",
  main_event_id: "event",
  other_event_id: "event",
  story_id: "story",
  article_id: "article",
  duplicate_of: "article",
};
const CELL_CHARACTERS = 240;
const COLUMNS_OF_VIEWS = `
  SELECT table_name AS name, list(column_name ORDER BY ordinal_position) AS columns
  FROM information_schema.columns WHERE table_schema = 'main' AND table_catalog = current_database()
  GROUP BY ALL ORDER BY name`;

// Kept so that the way back from a linked row leads to the same result.
let latest = null;

/** A query in the address is filled in but never run unasked, since any site can link here. */
export default function sqlView({ query, signal }) {
  const editor = h(
    "textarea.code",
    { "aria-label": "Query", rows: 8, spellcheck: "false", autocapitalize: "off", onkeydown: submitOnControlEnter },
    query.q ?? EXAMPLES[0].query,
  );
  const output = h(".stack", { "aria-live": "polite" }, latest?.text === editor.value && result(latest));
  const address = () => (rewrite(link("/sql", { q: editor.value })), location.href);
  let running = new AbortController();

  async function run(text) {
    editor.value = text;
    address();
    running.abort();
    const stopped = AbortSignal.any([signal, (running = new AbortController()).signal]);
    fill(output, h("p.quiet", "Running…"));
    try {
      const started = performance.now();
      latest = { ...(await ask(text, stopped)), text, milliseconds: performance.now() - started };
      fill(output, result(latest));
    } catch (error) {
      if (!stopped.aborted) fill(output, h("pre.problem", { role: "alert" }, error.message));
    }
  }

  const views = h("div", h("p.quiet", "Loading…"));
  ask(COLUMNS_OF_VIEWS, signal).then(
    ({ rows }) =>
      fill(
        views,
        rows.map((view) => viewEntry(view, run)),
      ),
    (error) => fill(views, h("p.quiet", error.message)),
  );
  const example = ({ title, query }) => h("li", h("button.link", { onclick: () => run(query) }, title));
  const form = h(
    "form.stack",
    { onsubmit: (submission) => (submission.preventDefault(), run(editor.value)) },
    editor,
    h(".actions", h("button.primary", "Run"), copyButton("Copy link", address), h("kbd.hint", "Ctrl Enter")),
  );
  return [
    heading({ title: "SQL", below: h("p.quiet", "Ask the index anything, in DuckDB’s SQL. Queries only read.") }),
    h(
      ".columns",
      h(".stack", form, output),
      h("aside", section("Examples", h("ul.plain", EXAMPLES.map(example))), section("Views", views)),
    ),
  ];
}

async function ask(query, signal) {
  const response = await request("sql", { method: "POST", body: { query }, signal });
  return JSON.parse(await response.text(), keepLongIntegers);
}

function keepLongIntegers(_, value, context) {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source);
  return rounded ? BigInt(context.source) : value;
}

function viewEntry({ name, columns }, run) {
  const preview = h("button.link", { onclick: () => run(`FROM ${name} LIMIT 20`) }, "Show 20 rows");
  return h("details.view", h("summary", h("code", name)), h("p", h("code", columns.join(", "))), preview);
}

function result({ columns, rows, truncated, text, milliseconds }) {
  if (!rows.length) return empty("No rows", "The query ran, and nothing matched it.");
  // Columns that share a name have different keys in the rows.
  const names = new Set(columns).size < columns.length ? Object.keys(rows[0]) : columns;
  const column = (name) => ({
    name,
    cell: (row) => cell(name, row[name]),
    numeric: rows.some((row) => ["number", "bigint"].includes(typeof row[name])),
  });
  const size = truncated
    ? `The first ${number(rows.length)} rows; the service gives no more`
    : count(rows.length, "row");
  const buttons = Object.keys(DOWNLOADS).map((kind) => actionButton(kind, () => save(text, kind), "button.small"));
  return [
    h(".bar", meta(size, duration(milliseconds)), h(".actions", h("span.meta", "Download"), buttons)),
    table("Result", names.map(column), rows),
  ];
}

async function save(query, kind) {
  const [extension, accept] = DOWNLOADS[kind];
  const response = await download(`corefeed.${extension}`, "sql", { method: "POST", body: { query }, accept });
  if (response.headers.get("X-Truncated") === "true") {
    toast(["The file is cut at the row limit. For all rows, use ", h("code", "corefeed sql --output"), "."]);
  }
}

function cell(name, value) {
  if (value === null) return h("span.null", "NULL");
  if (Object.hasOwn(LINKED_COLUMNS, name) && Number.isInteger(value)) {
    return h("a", { href: link(`/${LINKED_COLUMNS[name]}/${value}`) }, value);
  }
  const text = typeof value === "object" ? JSON.stringify(value, asDigits) : String(value);
  if (text.length <= CELL_CHARACTERS)
    return outsideLink(text, text) ?? h("span", { class: text.length < 30 && "tight" }, text);
  return h("details", h("summary", `${text.slice(0, CELL_CHARACTERS)}…`), text);
}

const asDigits = (_, value) => (typeof value === "bigint" ? String(value) : value);
