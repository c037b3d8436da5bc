// Draw what the app sends. All of it was escaped or cleaned there.
import { $, all } from "./requests.js";

export const isUnsaved = (field) => field.value !== field.defaultValue;

// Pages of a PDF, and other files, are fetched as they come near.
const loader = new IntersectionObserver(
  (sightings) => sightings.filter((sighting) => sighting.isIntersecting).forEach(({ target }) => load(target)),
  { root: $("#paper"), rootMargin: "1500px" },
);
const awaitSight = () => all("[data-load]").forEach((place) => place.closest("details:not([open])") || loader.observe(place));
$("#paper").addEventListener("toggle", awaitSight, true);

async function load(place) {
  const url = place.dataset.load;
  loader.unobserve(place);
  delete place.dataset.load;
  const response = await fetch(url).catch(() => null);
  const html = response?.ok ? await response.text() : "<p class=empty>This could not be fetched. Reload the page.</p>";
  if (place.isConnected) place.outerHTML = html;
  awaitSight();
}

// Taking a field off the page takes the focus from it, which must not count as the marker leaving it.
const retire = (fields) => fields.forEach((field) => delete field.dataset.kind);

export function drawAnswer(html) {
  loader.disconnect();
  retire(all(".line-comment"));
  $("#answer").innerHTML = html;
  $("#paper").scrollTop = 0;
  const first = $("#given .asked");
  if (first && !$("#changed") && first.getBoundingClientRect().top > 0.7 * innerHeight) first.scrollIntoView({ block: "center" });
  awaitSight();
}

// What the marker is typing outlives the drawing.
export function drawPanel(html, isSameAnswer) {
  const focused = document.activeElement, fields = all("#panel :is(input, textarea)");
  const kept = fields.filter((field) => isSameAnswer && (field === focused || isUnsaved(field)));
  retire(fields);
  $("#panel").innerHTML = html;
  for (const old of kept) {
    const field = document.getElementById(old.id);
    if (!field) continue;
    if (field.form) field.form.hidden = false;
    if (isUnsaved(old)) field.value = old.value;
    if (old === focused) field.focus();
    if (field.value === old.value) field.setSelectionRange(old.selectionStart, old.selectionEnd);
  }
  drawLineComments();
}

export function lineComment(line) {
  if (!line.nextElementSibling?.matches(".line-comment")) {
    const field = Object.assign(document.createElement("textarea"), { className: "line-comment", ariaLabel: "Comment on this line" });
    Object.assign(field.dataset, { kind: "line", part: line.dataset.location, quote: line.querySelector("code").textContent });
    line.after(field);
  }
  return line.nextElementSibling;
}

function drawLineComments() {
  const isInUse = (field) => isUnsaved(field) || field === document.activeElement;
  for (const field of all(".line-comment")) if (!isInUse(field)) field.remove();
  for (const comment of all("#panel .remarked")) {
    const { location, quote } = comment.dataset;
    const line = all("#given .line").find((line) => line.dataset.location === location && line.querySelector("code").textContent === quote);
    const field = line && lineComment(line);
    if (field && !isUnsaved(field)) field.value = field.defaultValue = comment.lastElementChild.textContent;
  }
}
