// The token and what it may do. It is kept by this origin alone and sent only as a header, never in a link.

const KEY = "corefeed.token";
const SCOPES = ["read", "correct", "admin"];

export const session = { token: localStorage.getItem(KEY), scope: null, name: null };

// Signing out in one tab signs out all of them.
addEventListener("storage", ({ key, newValue }) => key === KEY && !newValue && location.reload());

export function may(scope) {
  return SCOPES.indexOf(session.scope) >= SCOPES.indexOf(scope);
}

export function remember(token, { scope, name }) {
  Object.assign(session, { token, scope, name });
  localStorage.setItem(KEY, token);
}

export function forget() {
  Object.assign(session, { token: null, scope: null, name: null });
  localStorage.removeItem(KEY);
}

/** The token that `corefeed serve` printed in its link. It leaves the address bar, so links can be shared. */
export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.search).get("token");
  if (location.search) history.replaceState(history.state, "", location.pathname + location.hash);
  return token;
}
