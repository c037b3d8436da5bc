// Keys typed during a move are meant for the answer that it leads to. They wait for it, and reach no other.
import { $, all } from "./requests.js";

const PAUSE_MS = 1000;
const held = [];
let moves = 0, ignoreUntil = 0;

export const isField = (element) => element.matches("input, textarea");
export const isMoving = () => moves > 0;
export const stopIgnoring = () => (ignoreUntil = 0);

// The marker may still be typing, so the rest of that burst of keys goes too.
function drop() {
  if (held.splice(0).length) $("#news").textContent = "The keys that you typed ahead were ignored.";
  ignoreUntil = performance.now() + PAUSE_MS;
}

// Whether the key was taken, to be played later or never.
export function hold(event) {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState?.("AltGraph");
  if (isShortcut || !(isMoving() || performance.now() < ignoreUntil)) return false;
  if (!["Shift", "CapsLock", "Alt", "AltGraph"].includes(event.key)) held.push(event);
  if (!isMoving()) drop();
  return true;
}

// Does what the browser would have done with the key, or returns false if it cannot.
function imitate({ key, shiftKey }) {
  const field = document.activeElement, { selectionStart: start, selectionEnd: end } = field;
  if (key === "Tab") {
    const stops = all("#panel :is(input, textarea, button, a, summary)").filter((stop) => stop.offsetParent);
    const stop = stops.includes(field) && stops[stops.indexOf(field) + (shiftKey ? -1 : 1)];
    if (!stop) return false;
    stop.focus();
    if (stop.matches("input")) stop.select();
  } else if (!isField(field)) return !field.matches("button, a, summary");
  else if (key === "Enter" && field.form) field.form.requestSubmit();
  else if (key === "Enter") field.setRangeText("\n", start, end, "end");
  else if (key === "Backspace") field.setRangeText("", start < end ? start : Math.max(0, end - 1), end, "end");
  else if ([...key].length === 1) field.setRangeText(key, start, end, "end");
  else return false;
  return true;
}

// `arrival` resolves to whether the move got there. `handle` acts on a key, or returns false to leave it to the browser.
export async function holdUntil(arrival, handle) {
  const freeze = () => all("#panel, #answer").forEach((part) => (part.inert = isMoving()));
  moves += 1;
  freeze();
  const hasArrived = await arrival;
  moves -= 1;
  freeze();
  if (!hasArrived) drop();
  while (held.length && !isMoving()) {
    const event = held.shift();
    if (!handle(event) && !imitate(event)) drop();
  }
}
