"use strict";
const $ = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const { questions, outcomes, rows, pieces, details } = JSON.parse($("#data").textContent);
const PAGE = 100;
const collator = new Intl.Collator(undefined, { numeric: true });
const choices = all("[data-rows]");
// The address holds these, so that Back and reload return to the same view.
const START = { choice: "", search: "", key: "name", direction: "1", student: "" };
const view = { ...START, question: "", found: [], open: 0 };

// Strings among the children become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// The table

// Unicode takes most accents off a letter, but not these.
const PLAIN = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", þ: "th", "’": "'" };
const fold = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);
const STATES = { missing: "missing", excused: "excused", needs_review: "needs review" };
const ORDERS = {
  name: (a, b) => collator.compare(a.name || a.id, b.name || b.id),
  score: (a, b) => a.score - b.score,
  late: (a, b) => a.late - b.late,
  mistakes: (a, b) => a.mistakes.length - b.mistakes.length,
};
rows.forEach((row, index) => {
  row.index = index;
  const short = questions.filter((_, n) => n in row.marks && pieces[row.marks[n]] !== "passed");
  row.words = fold([row.id, row.name, STATES[row.state], ...row.mistakes, ...short].join(" "));
});

const who = (row) => [make("bdi", {}, row.name || row.id), " ", make("bdi", { className: "muted" }, row.name && row.id)];

function tableRow(row, place) {
  const kinds = row.marks.map((piece) => pieces[piece]);
  const marks = kinds.map((kind, n) => make("i", { className: kind, title: `${questions[n]}: ${outcomes[kind]}` }));
  const ariaLabel = `full marks on ${kinds.filter((kind) => kind === "passed").length} of ${questions.length}`;
  const cells = [
    make("button", {}, ...who(row)),
    row.score ?? make("span", { className: `tag ${row.state}` }, STATES[row.state]),
    make("span", { className: "strip", role: "img", ariaLabel }, ...marks),
    row.lateness,
    row.mistakes.join(" · "),
  ];
  return make("tr", { onclick: () => go({ student: row.id }) }, ...cells.map((cell) => make("td", {}, cell)));
}

function showRows(limit) {
  const body = $("tbody"), start = body.rows.length;
  body.append(...view.found.slice(start, limit).map((row, n) => tableRow(row, start + n)));
  $("#more").hidden = body.rows.length === view.found.length;
}

function refresh() {
  const words = fold(view.search).split(/\s+/), chosen = choices.find((button) => button.dataset.label === view.choice);
  const unscored = (row) => view.key === "score" && row.score === null; // last, in either direction
  view.question = chosen?.dataset.question ?? "";
  Object.assign($("#chosen"), { textContent: `${chosen?.dataset.label} ✕`, hidden: !chosen });
  view.found = (chosen ? rowsOf(chosen) : rows)
    .filter((row) => words.every((word) => row.words.includes(word)))
    .sort((a, b) => unscored(a) - unscored(b) || view.direction * ORDERS[view.key](a, b) || ORDERS.name(a, b));
  for (const button of all("[data-sort]")) {
    button.parentNode.ariaSort = button.dataset.sort !== view.key ? null : view.direction > 0 ? "ascending" : "descending";
  }
  $("#count").textContent = `${view.found.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  $("tbody").replaceChildren();
  showRows(PAGE);
}

function focusRow(place) {
  showRows(place + 1);
  $("tbody").rows[place]?.querySelector("button").focus();
}

function choose(choice) {
  go({ choice, search: "" });
  $("#students").scrollIntoView();
  focusRow(0);
}

const rowsOf = (button) => button.dataset.rows.split(",").filter(Boolean).map((index) => rows[index]);
for (const button of choices) button.onclick = () => choose(button.dataset.label);
for (const button of all("[data-sort]")) {
  button.onclick = () => go({ key: button.dataset.sort, direction: view.key === button.dataset.sort ? `${-view.direction}` : "1" }, "replaceState");
}
$("#chosen").onclick = () => choose("");
$("#search").oninput = () => go({ search: $("#search").value }, "replaceState");
$("#more").onclick = () => {
  const place = $("tbody").rows.length;
  showRows(place + PAGE);
  focusRow(place);
};

// One comment for a group

const cell = (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`; // never a formula
for (const form of all("form")) {
  form.onsubmit = (event) => {
    event.preventDefault();
    const group = form.querySelector("[data-rows]"), { question } = group.dataset;
    const afterTheirOwn = (row) => [new Map(row.comments).get(question), form.comment.value].filter(Boolean).join("\n\n");
    const lines = rowsOf(group).map((row) => [row.id, question, afterTheirOwn(row), "same wrong behaviour"].map(cell));
    const sheet = new Blob(["\ufeffstudent,question,comment,reason\n", lines.join("\n"), "\n"], { type: "text/csv" });
    make("a", { href: URL.createObjectURL(sheet), download: `${question}-comments.csv` }).click();
  };
}

// One student

const SYNTAX = /(#.*)|("""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*')|\b(and|as|assert|break|class|continue|def|elif|else|except|for|from|if|import|in|is|lambda|not|or|pass|raise|return|try|while|with|yield)\b/;
const COLOURS = ["", "remark", "string", "keyword"];
const files = () => details[view.found[view.open].index][1];

function highlighted(source) {
  const lines = [make("span")];
  source.split(SYNTAX).forEach((text, n) => {
    text?.split("\n").forEach((part, broken) => {
      if (broken) lines.push(make("span"));
      if (part) lines.at(-1).append(n % 4 ? make("span", { className: COLOURS[n % 4] }, part) : part);
    });
  });
  return lines;
}

// Numbers a notebook's lines within each cell, as the results do.
function showFile(location) {
  const [name, cells] = files()[$("#file").selectedIndex] ?? ["", []];
  const listing = make("div");
  for (const [cell, parts] of cells) {
    if (cell) listing.append(...highlighted(`# cell ${cell}`));
    highlighted(parts.map((piece) => pieces[piece]).join("\n\n")).forEach((line, n) => {
      line.dataset.line = n + 1;
      if ((cell ? `${name}, cell ${cell}, line ` : `${name}:`) + (n + 1) === location) line.className = "here";
      listing.append(line);
    });
  }
  $("#code").replaceChildren(listing);
  $("#code").scrollTop = ($(".here")?.offsetTop ?? 0) - 80;
}

function showCode(location = "") {
  const index = files().findIndex(([name]) => location.startsWith(`${name}:`) || location.startsWith(`${name}, cell`));
  if (index >= 0) $("#file").selectedIndex = index;
  showFile(location);
}

function openStudent(place) {
  const row = view.found[place];
  view.open = place;
  const [total, ...results] = details[row.index][0].map((piece) => pieces[piece]); // escaped when rendered
  $("#who").replaceChildren(...who(row));
  $("#place").textContent = `${place + 1} of ${view.found.length}`;
  $("#result").innerHTML = total + (results.length ? `<div class="card questions">${results.join("")}</div>` : "");
  $("#file").replaceChildren(...files().map(([name]) => new Option(name)));
  $("#source").hidden = !files().length;
  if (!$("dialog").open) $("dialog").showModal();
  $("#result").scrollTop = 0;
  const asked = all("#result .question")[questions.indexOf(view.question)];
  asked?.scrollIntoView({ block: "nearest" });
  showCode((asked ?? $("#result .question:has(> summary > .mark:not(.passed))"))?.dataset.at);
}

$("#result").onclick = ({ target }) => target.closest(".question > summary") && showCode(target.closest(".question").dataset.at);
$("#file").onchange = () => showFile();
const turn = (by) => view.found[view.open + by] && go({ student: view.found[view.open + by].id }, "replaceState");
$("#previous").onclick = () => turn(-1);
$("#next").onclick = () => turn(1);
$("#close").onclick = () => $("dialog").close();
$("dialog").onclose = () => {
  if ($("dialog").open) return; // it has been opened again since
  if (view.student) go({ student: "" }, "replaceState");
  focusRow(view.open);
};

// The view in the address

function go(changes, how = "pushState") {
  const wanted = { ...view, ...changes }, set = Object.keys(START).filter((name) => wanted[name] !== START[name]);
  history[how](null, "", `#${new URLSearchParams(set.map((name) => [name, wanted[name]]))}`);
  follow();
}

function follow() {
  const address = new URLSearchParams(location.hash.slice(1));
  const table = () => JSON.stringify([view.choice, view.search, view.key, view.direction]), before = table();
  for (const name in START) view[name] = address.get(name) ?? START[name];
  if (!Object.hasOwn(ORDERS, view.key)) view.key = START.key;
  if ($("#search").value !== view.search) $("#search").value = view.search;
  if (before !== table() || !view.found.length) refresh();
  const place = view.found.findIndex((row) => row.id === view.student);
  if (place >= 0) openStudent(place);
  else $("dialog").close();
}

window.onpopstate = follow;

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const { key, target } = event, step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if ($("dialog").open) {
    if (target.id !== "file") $({ n: "#next", p: "#previous" }[key])?.click();
    return;
  }
  if (target.id === "search" && (key === "Enter" || key === "ArrowDown")) focusRow(0);
  else if (step && target.closest("tbody")) focusRow(target.closest("tr").sectionRowIndex + step);
  else if (key === "/" && !target.matches("input")) $("#search").focus();
  else return;
  event.preventDefault();
};

follow();
