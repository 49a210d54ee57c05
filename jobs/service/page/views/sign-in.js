import { signIn } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { refresh } from "../lib/router.js";
import { field } from "../parts/controls.js";
import { problem } from "../parts/states.js";

const REFUSED = { message: "That token is not valid. It may have been revoked." };

/** Stands in for any view, so a shared link opens once its reader has signed in. */
export default function signInView(refused) {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password", "data-focus": true });
  const trouble = h("div", refused && problem(REFUSED));

  async function submit(submission) {
    submission.preventDefault();
    try {
      await signIn(token.value.trim());
      await refresh();
    } catch (error) {
      fill(trouble, problem(error.status === 401 ? REFUSED : error));
    }
  }

  return h(
    "form.sign-in.card.stack",
    { onsubmit: submit },
    h("h1", "Sign in"),
    h("p.quiet", "Open the link that ", h("code", "corefeed serve"), " printed, or paste a token."),
    field("Token", token),
    trouble,
    h("button.primary", "Sign in"),
    h("small", "No token? Whoever runs this index can make one with ", h("code", "corefeed tokens add"), "."),
  );
}
