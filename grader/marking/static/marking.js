// Turn keys and clicks into actions.
import { back, editRubric, enqueue, mark, next, openKey, start, store, toggleNames, undo } from "./actions.js";
import { isUnsaved, lineComment } from "./paper.js";
import { $ } from "./requests.js";
import { hold, holdUntil, isField, isMoving, stopIgnoring } from "./typeahead.js";

const MOVES = { n: next, ArrowRight: next, p: back, ArrowLeft: back };
const STEPS = { w: toggleNames, "?": () => $("#keys").showModal() };
const FIELDS = { a: "#text-new", c: "#comment", s: "#score" };
const markItem = (part, isGiven) => mark({ edit: { kind: "item", part, value: isGiven ? "given" : "" } });

// The button is looked up when its turn comes, since an earlier step may have redrawn the panel.
const pressInPanel = (selector) => enqueue(() => {
  const button = $(`#panel ${selector}`);
  if (!button) return;
  const { item, likeness, keys } = button.dataset;
  if (item) return markItem(item, button.ariaPressed !== "true");
  return likeness ? mark({ likeness, keys: keys.split(" ") }, "share") : mark({});
});

// A step that may open another answer. If it `mustLeave` and opens none, keys typed ahead have nowhere to go.
function move(step, mustLeave = false) {
  const before = openKey(), hasLeft = () => ![before, ""].includes(openKey());
  $("#paper").focus(); // which stores what was being typed
  holdUntil(enqueue(step).then((isDone) => isDone && (!mustLeave || hasLeft())), handle);
}

function press(key) {
  if (Object.hasOwn(MOVES, key)) move(MOVES[key], true);
  else if (key === "u") move(undo);
  else if (Object.hasOwn(STEPS, key)) enqueue(STEPS[key]);
  else if (/^[\dgfk]$/.test(key)) pressInPanel(`[data-key="${key}"]`);
  else if (Object.hasOwn(FIELDS, key)) {
    const field = $(FIELDS[key]);
    field?.focus();
    field?.setSelectionRange(key === "s" ? 0 : field.value.length, field.value.length);
  } else return false;
  return true;
}

function pressInField({ key, shiftKey }, field) {
  if (key === "Escape") {
    field.value = field.defaultValue;
    field.form?.reset();
    if (field.form?.dataset.item) field.form.hidden = true;
  } else if (key !== "Enter" || shiftKey || field.form) return false;
  $("#paper").focus();
  return true;
}

function submitItem(form, text) {
  const { item, seen } = form.dataset, fields = form.elements;
  const wanted = { item, text, points: fields.points.value, seen: Number(seen) };
  const before = { text: fields.text.defaultValue, points: fields.points.defaultValue };
  $("#paper").focus();
  enqueue(async () => {
    const made = await editRubric(wanted, before), redrawn = document.getElementById(form.id);
    redrawn?.reset();
    if (redrawn && item) redrawn.hidden = true;
    if (!item) await markItem(made, true);
  });
}

function handle(event) {
  if (event.isClick) return press(event.key);
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  return isField(document.activeElement) ? pressInField(event, document.activeElement) : isPlain && press(event.key);
}

document.onkeydown = (event) => {
  if (!$("#keys").open && !event.isComposing && (hold(event) || handle(event))) event.preventDefault();
};

document.onpointerdown = stopIgnoring;

document.onclick = ({ target }) => {
  const button = target.closest("button"), data = button?.dataset;
  if (!button) return;
  if (button.matches(".item")) pressInPanel(`.item[data-item="${data.item}"]`);
  else if (data.key) (isMoving() ? hold({ key: data.key, isClick: true }) : press(data.key));
  else if (button.matches(".number")) lineComment(button.parentNode).focus();
  else if ("remove" in data) submitItem(button.form, "");
  else if ("unremark" in data) enqueue(() => mark({ edit: { kind: "line", part: button.closest(".remarked").dataset.location, value: "" } }));
  else if (button.matches(".start")) enqueue(() => editRubric({ item: data.item, text: data.to, seen: Number(data.seen) }, { text: data.from }));
  else if (data.edit) {
    const form = document.getElementById(`form-${data.edit}`);
    form.hidden = !form.hidden;
    form.elements.text.focus();
  }
};

document.onsubmit = (event) => {
  if (!event.target.matches(".item-form")) return;
  event.preventDefault();
  submitItem(event.target, event.target.elements.text.value);
};

document.addEventListener("focusout", ({ target }) => target.dataset?.kind && isUnsaved(target) && store(target));
start(move);
