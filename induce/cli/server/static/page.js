// Translating a text, and editing and saving its translation.

import { hasUnsavedEdits, listCorrections, startCorrections } from "./corrections.js";
import { $, button, element, onEnter, say, userText, withControl } from "./elements.js";
import { showExplanation } from "./explanation.js";
import { call } from "./server.js";

let settings = null; // the server's, once it has answered
let translating = new AbortController();

// The translation on show. It has the `question` that it answers, the server's `text`, and what was `saved` from it.
let shown = null;

// The edits that are not saved, each with its `question` and `text`. Only saving or discarding one removes it.
const drafts = new Map();

const keyOf = ({ source, target, q }) => JSON.stringify([source, target, q]);
const isShown = (question) => shown !== null && keyOf(shown.question) === keyOf(question);
const pairName = ({ source, target }) => [...$("pair").options].find((each) => each.value === `${source} ${target}`).text;
const count = (number) => number.toLocaleString("en");

function chosenPair() {
  const [source, target] = $("pair").value.split(" ");
  return { source, target };
}

async function connect() {
  const [languages, own] = await Promise.all([call("languages"), call("frontend/settings")]);
  if (settings) return;
  settings = own;
  const listed = languages.filter((each) => !each.aliasOf);
  const nameOf = (code) => {
    const { name } = listed.find((each) => each.code === code);
    return listed.filter((each) => each.name === name).length > 1 ? `${name} (${code})` : name;
  };
  for (const { code, targets } of listed) {
    $("pair").append(...targets.map((target) => new Option(`${nameOf(code)} → ${nameOf(target)}`, `${code} ${target}`)));
  }
  $("key-field").hidden = !settings.keyRequired;
  if (settings.suggestions) startCorrections(afterChangeInList);
  if (settings.keyRequired) say($("listed"), "Enter the key to see them.", "working");
  else await updateList();
}

const updateList = () => settings.suggestions && listCorrections(chosenPair());

async function translateSource() {
  try {
    if (!settings) await connect();
  } catch (error) {
    return say($("status"), error.message, "failed");
  }
  const q = $("source").value, over = [...q].length - settings.charLimit;
  if (over > 0) {
    const problem = `The text is ${count(over)} characters too long: the limit is ${count(settings.charLimit)}.`;
    return say($("status"), `${problem} It is kept here. Translate it in parts, a few paragraphs at a time.`, "failed");
  }
  await translate({ ...chosenPair(), q });
}

// Translates a question in place of any that is under way. Returns whether its answer is now on show.
async function translate(question) {
  translating.abort();
  const { signal } = (translating = new AbortController());
  const slow = setTimeout(() => ($("cancel").hidden = signal.aborted), 1000);
  say($("status"), "Translating…", "working");
  try {
    show(question, await call("translate", { ...question, explain: true }, signal));
    say($("status"));
    return true;
  } catch (error) {
    if (!signal.aborted) say($("status"), error.message, "failed");
    return false;
  } finally {
    clearTimeout(slow);
    if (document.activeElement === $("cancel")) $("source").focus();
    $("cancel").hidden = true;
  }
}

function show(question, answer) {
  showExplanation(answer);
  showEditor(question, answer.translatedText);
  $("about").hidden = false;
}

// Puts a question's translation in the editor, or else the edit of it that is not saved.
function showEditor(question, text) {
  shown = { question, text: text.replace(/\r\n?/g, "\n"), saved: isShown(question) ? shown.saved : null };
  const wanted = drafts.get(keyOf(question))?.text ?? shown.text;
  if ($("translation").value !== wanted) $("translation").value = wanted;
  $("translation").lang = question.target;
  $("result").hidden = false;
  say($("saved"));
  noteEdit();
}

function noteEdit() {
  const { question } = shown, text = $("translation").value;
  if (text === shown.text) drafts.delete(keyOf(question));
  else drafts.set(keyOf(question), { question, text });
  update();
}

// Brings all that depends on the two text boxes up to date.
function update() {
  const length = [...$("source").value].length, limit = settings?.charLimit ?? Infinity;
  $("length").textContent = length > 0.8 * limit ? `${count(length)} of ${count(limit)} characters` : "";
  $("length").className = length > limit ? "over" : "";
  if (!shown) return;
  const isEdited = drafts.has(keyOf(shown.question));
  $("translated").hidden = isShown({ ...chosenPair(), q: $("source").value });
  $("translated-pair").textContent = pairName(shown.question);
  $("translated-text").textContent = shown.question.q;
  $("correct").textContent = isEdited ? "Save my correction" : "Approve as it is";
  $("correct").disabled = !settings.suggestions;
  $("revert").hidden = !isEdited;
  $("outdated").hidden = !isEdited;
  $("hint").textContent = settings.suggestions
    ? `${isEdited ? "Not saved yet. Once saved," : "Or edit it. Once approved,"} it is given for this text from now on.`
    : "To save corrections, start the server with memory=FILE.tsv.";
  const others = [...drafts.values()].filter((draft) => !isShown(draft.question));
  $("drafts").hidden = !others.length;
  $("draft-list").replaceChildren(...others.map(itemOfDraft));
}

function itemOfDraft({ question, text }) {
  const resume = () => {
    if (!$("source").value.trim() || $("translated").hidden) $("source").value = question.q; // unless it is new text
    $("pair").value = `${question.source} ${question.target}`;
    $("about").hidden = true;
    showEditor(question, ""); // so that the edit is at hand even if the server is not
    $("translation").focus();
    translate(question);
    updateList();
  };
  const discard = () => {
    drafts.delete(keyOf(question));
    update();
    $("source").focus();
  };
  const actions = element("p", { className: "actions" }, button("Resume", resume), button("Discard", discard));
  return element("li", {}, userText(question.q, "source"), userText(text), actions);
}

// Saves the editor's text for the source that was translated. Saving it again mends that correction.
async function save() {
  const { question, saved } = shown, text = $("translation").value, isEdited = drafts.has(keyOf(question));
  say($("saved"), "Saving…", "working");
  try {
    await call("suggest", { ...question, s: text, replaces: saved });
  } catch (error) {
    return say($("saved"), `Not saved. ${error.message}`, "failed");
  }
  if (drafts.get(keyOf(question))?.text === text) drafts.delete(keyOf(question));
  if (isShown(question)) Object.assign(shown, { text, saved: text });
  update();
  await Promise.all([updateList(), isShown(question) && explainAgain()]);
  if (isShown(question)) say($("saved"), isEdited ? "The correction is saved." : "The translation is approved and saved.");
}

// Asks again for the translation on show, since the corrections have changed. A newer request goes on undisturbed.
async function explainAgain() {
  const { question } = shown;
  $("about").hidden = true;
  try {
    const answer = await call("translate", { ...question, explain: true }, translating.signal);
    if (isShown(question)) show(question, answer);
  } catch {
    // The old explanation stays hidden, and the next translation names any trouble.
  }
}

async function afterChangeInList(row, text) {
  if (!shown) return;
  if (shown.saved?.trim() === row.s && shown.question.q.trim() === row.q) shown.saved = text;
  await explainAgain();
}

const submitting = (action) => (event) => {
  event.preventDefault();
  action();
};
$("ask").onsubmit = submitting(translateSource);
$("result").onsubmit = submitting(save);
onEnter($("source"), (event) => !event.shiftKey, () => $("ask").requestSubmit());
onEnter($("translation"), withControl, () => $("correct").click());
$("source").oninput = update;
$("key").onchange = updateList;
$("pair").onchange = () => {
  update();
  updateList();
};
$("translation").oninput = () => {
  say($("saved"));
  noteEdit();
};
$("revert").onclick = () => {
  $("translation").value = shown.text;
  $("translation").focus();
  say($("saved"));
  noteEdit();
};
$("cancel").onclick = () => {
  translating.abort();
  translating = new AbortController();
  say($("status"), "Stopped. The text is kept.", "working");
};
addEventListener("beforeunload", (event) => {
  if (drafts.size || hasUnsavedEdits()) event.preventDefault();
});
connect().catch((error) => say($("status"), error.message, "failed"));
