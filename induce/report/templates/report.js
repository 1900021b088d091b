"use strict";

const hues = new Map();
function colourOf(label) {
  if (!hues.has(label)) hues.set(label, hues.size);
  return `hsl(${(215 + 137.5 * hues.get(label)) % 360} 55% ${hues.get(label) % 2 ? 33 : 42}%)`;
}

function element(kind, className, text, parent) {
  return parent.appendChild(Object.assign(document.createElement(kind), { className, textContent: text }));
}

function labelled(label, text, parent, kind = "bdi") {
  const chip = element(kind, "label", text, parent);
  chip.style.setProperty("--colour", colourOf(label));
  return chip;
}

const formatted = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${formatted(number)} ${noun}${number === 1 ? "" : "s"}`;

function searchFor(input, text) {
  input.value = text;
  input.oninput();
}

{% include "search.js" %}


{% include "phrases.js" %}


{% include "graph.js" %}


for (const label of document.querySelectorAll("[data-label]")) label.style.setProperty("--colour", colourOf(label.dataset.label));
const tables = new Map([...document.querySelectorAll("[data-filters]")].map((input) => [input.dataset.filters, makeTable(input)]));
if (tables.has("label-rows")) {
  const table = tables.get("label-rows"), index = readIndex(document.getElementById("phrase-data"));
  const data = document.getElementById("graph-data");
  makePhraseSearch(table, index, data && makeGraph(JSON.parse(data.textContent), index, table.input));
}

// After Back, a browser that loads the page again puts the words back into the search boxes, and sends them no event.
window.onpageshow = (event) => {
  for (const input of document.querySelectorAll("input")) {
    if (!event.persisted && input.value !== input.defaultValue) input.oninput();
  }
};
