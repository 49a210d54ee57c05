import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { currentPlace, link, refresh } from "../lib/router.js";
import { may } from "../lib/session.js";
import { copyButton, field } from "./controls.js";
import { openDialog } from "./dialog.js";
import { toast } from "./states.js";

/** A button that saves a watch on an event (`event_id`) or on a search, which its dialog lets the reader change. */
export function watchButton(label, wanted = {}) {
  return may("correct") && h("button", { type: "button", onclick: () => askForWatch(wanted) }, label);
}

function askForWatch(wanted) {
  const input = (name, more) => h("input", { name, value: wanted[name], maxlength: 200, ...more });
  const search = [
    field("Words", input("words", { placeholder: 'flood OR "storm surge"' })),
    h(
      ".fields",
      field("Participant", input("participant")),
      field("Place", input("place")),
      field("Least sources", input("min_sources", { type: "number", min: 1, placeholder: "1" })),
    ),
  ];
  const body = [
    wanted.event_id ? h("p.quiet", "You get an alert when the story of this event moves on.") : search,
    field("Name", input("name"), "Optional."),
    may("admin") &&
      field(
        "Webhook",
        input("webhook", { type: "url", maxlength: 2000, placeholder: "https://…" }),
        "Optional. Each alert is posted there, signed.",
      ),
  ];
  openDialog(wanted.event_id ? "Watch this event" : "Watch a search", body, {
    confirm: "Watch",
    async action(fields) {
      const given = Object.entries({ ...wanted, ...fields }).filter(([, value]) => value);
      const watch = await post("watches", Object.fromEntries(given));
      const onAlerts = currentPlace().path === "/alerts";
      if (onAlerts) await refresh();
      if (fields.webhook) showSecret(watch.secret);
      toast("Watching.", !onAlerts && h("a", { href: link("/alerts") }, "See alerts"));
    },
  });
}

function showSecret(secret) {
  openDialog("The webhook’s secret", [
    h("p", "Your receiver checks each alert’s signature with this secret. The list of watches does not show it."),
    h("input.code", { value: secret, readonly: true, "aria-label": "Secret" }),
    h(
      ".actions",
      copyButton("Copy the secret", () => secret),
    ),
  ]);
}
