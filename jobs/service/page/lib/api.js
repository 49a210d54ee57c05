// Calls to the service. Addresses are relative, so the page also works under a prefix behind a proxy.

import { h } from "./dom.js";
import { remember, session } from "./session.js";

export class ApiError extends Error {
  /** `status` is 0 when no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function withQuery(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => ![undefined, null, "", false].includes(value));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

export async function request(path, { method = "GET", query, body, accept, signal, token = session.token } = {}) {
  const headers = { Authorization: `Bearer ${token}`, Accept: accept ?? "application/json" };
  if (body) headers["Content-Type"] = "application/json";
  let response;
  try {
    response = await fetch(withQuery(`api/${path}`, query), { method, headers, signal, body: JSON.stringify(body) });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, "The service does not answer.");
  }
  if (response.ok) return response;
  if (response.status === 401 && session.scope) return dropViews(); // the new page finds the token refused too
  const refusal = await response.json().catch(() => ({}));
  throw new ApiError(response.status, refusal.detail ?? `The service answered with status ${response.status}.`);
}

/** Views keep results and drafts, which are not for whoever signs in next. */
export function dropViews() {
  location.reload();
  return new Promise(() => {});
}

export async function get(path, query, signal) {
  return (await request(path, { query, signal })).json();
}

export async function post(path, body = {}, signal) {
  return (await request(path, { method: "POST", body, signal })).json();
}

export function remove(path) {
  return request(path, { method: "DELETE" });
}

export async function download(name, path, options) {
  const response = await request(path, options);
  // Without the byte order mark, Excel reads a CSV file in the system's old code page.
  const file = new Blob([name.endsWith(".csv") ? "\ufeff" : "", await response.blob()], { type: options?.accept });
  const address = URL.createObjectURL(file);
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  return response;
}

/** A token is kept only once the service has accepted it, so a link with a wrong one signs nobody out. */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, "That is not a token.");
  remember(token, await (await request("token", { token })).json());
}
