"use strict";

const $ = (id) => document.getElementById(id);
const MATCHES = { exact: "an exact match from the memory", near: "a near match, repaired", machine: "machine translation" };
let asked = null; // what the translation on show answers

function element(kind, text, parent) {
  return parent.appendChild(Object.assign(document.createElement(kind), { textContent: text }));
}

async function call(route, body) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ ...body, api_key: $("key").value }) };
  const answer = await (await fetch(route, sent)).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

// Runs a task in place of a form's own submission, and shows how it went.
const reporting = (task) => async (event) => {
  event?.preventDefault();
  $("status").textContent = "Working…";
  $("status").textContent = await task().catch((error) => `That failed: ${error.message}`);
};

function showTree(nodes, parent) {
  const list = element("ul", "", parent);
  for (const node of nodes) {
    const item = element("li", "", list);
    if (typeof node === "string") {
      element("bdi", node, item);
      continue;
    }
    element("bdi", node.label, item).className = "label";
    element("small", node.source, item).dir = "auto";
    showTree(node.parts, item);
  }
}

function showExamples(fragments, parent) {
  const table = element("table", "", parent), heads = element("tr", "", table);
  for (const head of ["From", "Source", "Translation", "Training pair"]) element("th", head, heads);
  for (const each of fragments) {
    const row = element("tr", "", table), pair = each.example ? `${each.example_source} → ${each.example_target}` : "";
    for (const text of [each.memory, each.source, each.target, pair]) element("td", text.replaceAll("￭", ""), row).dir = "auto";
  }
}

async function translate() {
  const [source, target] = $("pair").value.split(" "), question = { q: $("source").value, source, target };
  $("result").hidden = true;
  const answer = await call("translate", { ...question, explain: true });
  asked = question;
  Object.assign($("translation"), { value: answer.translatedText, lang: target });
  $("meter").value = answer.confidence;
  $("confidence").textContent = `Confidence ${answer.confidence.toFixed(2)}: ${MATCHES[answer.match]}.`;
  const notes = [...answer.faults.map((each) => `Fault: ${each}.`), ...answer.remarks.map((each) => `Note: ${each}.`)];
  if (answer.unknown.length) notes.push(`Untranslated or unknown words: ${answer.unknown.join(", ")}.`);
  $("notes").replaceChildren();
  for (const note of notes) element("li", note, $("notes"));
  $("how").replaceChildren();
  if (answer.tree) showTree(answer.tree, $("how"));
  else showExamples(answer.examples, $("how"));
  $("result").hidden = false;
  return "";
}

async function correct() {
  await call("suggest", { ...asked, s: $("translation").value });
  return "The correction is saved.";
}

async function start() {
  const [languages, settings] = await Promise.all([call("languages"), call("frontend/settings")]);
  const names = new Map(languages.map((each) => [each.code, each.name]));
  for (const { code, name, targets } of languages) {
    for (const target of targets) element("option", `${name} → ${names.get(target)}`, $("pair")).value = `${code} ${target}`;
  }
  $("key-field").hidden = !settings.keyRequired;
  $("correct").disabled = !settings.suggestions;
  if (!settings.suggestions) $("hint").textContent = "To save corrections, start the server with memory=FILE.tsv.";
  return "";
}

$("ask").onsubmit = reporting(translate);
$("result").onsubmit = reporting(correct);
$("source").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  $("ask").requestSubmit();
};
reporting(start)();
