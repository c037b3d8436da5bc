// What a marker can do. The page keeps no mark of its own: it shows what the app has stored.
import { drawAnswer, drawPanel, isUnsaved } from "./paper.js";
import { $, all, post } from "./requests.js";

const HOLD_EVERY_MS = 30_000;
const here = location.pathname;
const view = { tab: crypto.randomUUID(), key: "", version: "", names: false };
const { undos, trail } = JSON.parse(sessionStorage.getItem(here)) ?? { undos: [], trail: [] };
const tell = (news) => ($("#news").textContent = news);

// Steps run in order, so keys can be typed ahead. After a failure, those that were waiting are dropped.
const steps = [];
let running;

// Resolves once no step is left, to whether they all succeeded.
export function enqueue(step) {
  if (steps.push(step) === 1) running = runSteps();
  return running;
}

async function runSteps() {
  let hasFailed = false;
  document.body.ariaBusy = "true";
  try {
    for (; steps.length; steps.shift()) await steps[0]();
  } catch (error) {
    Object.assign($("#problem"), { textContent: error.message, hidden: false });
    tell("");
    steps.length = 0;
    hasFailed = true;
  }
  sessionStorage.setItem(here, JSON.stringify({ undos, trail }));
  document.body.ariaBusy = "false";
  return !hasFailed;
}

async function ask(action, body = {}) {
  const reply = await post(`${here}/${action}`, { ...view, ...body }), isSameAnswer = reply.key === view.key;
  Object.assign(view, { key: reply.key, version: reply.version });
  if (reply.answer) drawAnswer(reply.answer);
  drawPanel(reply.panel, isSameAnswer);
  Object.assign($("#problem"), { textContent: reply.warning ?? "", hidden: !reply.warning });
  tell(reply.news ?? "");
  return reply;
}

// Moving between answers

async function visit(action, key, isOnward = true) {
  const before = view.key;
  await ask(action, { key });
  const hasMoved = isOnward && view.key !== before;
  if (hasMoved && before) trail.push(before);
  history[hasMoved ? "pushState" : "replaceState"](null, "", `#${view.key}`);
}

const hasUnsaved = () => all("[data-kind]").some(isUnsaved);

function leave(action, key, isOnward) {
  if (hasUnsaved()) throw new Error("What you typed is not stored yet. In its field, Enter stores it and Esc drops it.");
  return visit(action, key, isOnward);
}

export const next = () => leave("next", view.key, true);
export const back = () => (trail.length ? leave("open", trail.at(-1), false).then(() => trail.pop()) : tell("This is where you began."));
export const toggleNames = () => view.key && ask("open", { names: (view.names = !view.names) });

export const openKey = () => view.key;

export function start(move) {
  function followAddress() {
    const key = location.hash.slice(1);
    move(() => visit(key ? "open" : "next", key, false));
  }
  window.onpopstate = followAddress;
  window.onpageshow = ({ persisted }) => persisted && followAddress();
  window.onpagehide = () => post(`${here}/leave`, view, { keepalive: true }).catch(() => {});
  window.addEventListener("beforeunload", (event) => (steps.length || hasUnsaved()) && event.preventDefault());
  setInterval(() => view.key && !steps.length && post(`${here}/hold`, view).catch(() => {}), HOLD_EVERY_MS);
  followAddress();
}

// Changing a mark or the rubric

// If a change is refused, the page shows what is stored instead.
async function change(action, body) {
  try {
    const reply = await ask(action, body);
    tell(action === "share" ? `Stored for ${reply.students} more.` : "Stored.");
    return reply;
  } catch (error) {
    await ask("open").catch(() => {});
    throw new Error(`Not stored. ${error.message}`);
  }
}

export async function mark(body, action = "mark") {
  const { undo } = await change(action, body);
  if (undo) undos.push({ action: "undo", body: { ...undo, key: view.key } });
}

export async function editRubric(wanted, before) {
  const { item, number } = await change("rubric", wanted);
  undos.push({ action: "rubric", body: { ...before, item, seen: number, is_undo: true, key: view.key }, replaced: wanted.seen });
  return item;
}

export async function undo() {
  const last = undos.pop();
  if (!last) return tell("There is nothing to undo.");
  if (last.body.key !== view.key) await visit("open", last.body.key);
  const { item, number } = await change(last.action, last.body);
  // The item is now as this marker's previous edit left it, so that edit can be undone in turn.
  for (const { body } of undos) if (item && body.item === item && body.seen === last.replaced) body.seen = number;
  tell("Undone.");
}

// Text stays marked as unsaved until its turn comes, so a failure of this or an earlier step loses none of it.
export function store(field) {
  const edit = { ...field.dataset, value: field.value };
  const fieldNow = () => all("[data-kind]").find(({ dataset }) => dataset.kind === edit.kind && dataset.part === edit.part);
  enqueue(async () => {
    const sent = fieldNow() ?? field, before = sent.defaultValue;
    sent.defaultValue = edit.value;
    try {
      await mark({ edit });
    } catch (error) {
      sent.defaultValue = before;
      const current = fieldNow();
      if (!current) throw new Error(`${error.message} You wrote: ${edit.value}`);
      current.value = edit.value;
      throw current.defaultValue === before ? error : new Error(`${error.message} It now reads: ${current.defaultValue}`);
    }
  });
}
