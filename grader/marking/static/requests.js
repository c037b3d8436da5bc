export const $ = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];

// Resolves to the app's reply, or throws an error whose message is for the marker.
export async function post(url, body, options = {}) {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), ...options }).catch(() => {
    throw new Error("The app does not answer. Is `grader mark` still running?");
  });
  const reply = await response.json().catch(() => ({ problem: `The app failed (${response.status}).` }));
  if (reply.problem) throw new Error(reply.problem);
  return reply;
}
