// Asking the server. Any failure becomes an error whose message says what happened and what to do.

import { $ } from "./elements.js";

const NO_ANSWER = "The server does not answer: it may have been stopped. What you typed is kept. Start the server, and try again.";
const WRONG_KEY = "The key is missing or wrong. Enter it under Key, at the top of the page, and try again.";

export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");

// Returns the answer of a route: a GET, or with a `body` a POST. Aborting the `signal` also stops the server's work.
export async function call(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const sent = body && { method: "POST", headers, body: JSON.stringify({ ...body, api_key: $("key").value }) };
  const response = await fetch(route, { ...sent, signal }).catch(() => Promise.reject(new Error(NO_ANSWER)));
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.error) throw new Error(`${NO_ANSWER} (HTTP ${response.status})`); // from a proxy, or cut short
  const needsKey = response.status === 403 && answer.error.includes("api_key");
  throw new Error(needsKey ? WRONG_KEY : sentence(answer.error));
}
