// The list of saved corrections, in which each can be found, edited and withdrawn.

import { $, button, element, onEnter, say, userText, withControl } from "./elements.js";
import { call } from "./server.js";

const LISTED = 50; // as many as the server gives at a time
const edits = new Map(); // the text of each open editor, by its row's key; it outlasts any change of the list
let languages = null, offset = 0, onChange = null, loading = new AbortController();

const keyOf = (row) => JSON.stringify([row.source, row.target, row.q, row.s]);

export const hasUnsavedEdits = () => [...edits].some(([key, text]) => text !== JSON.parse(key)[3]);

// Shows the list. `changed` is called with the row and its new translation, if any, after an edit or a withdrawal.
export function startCorrections(changed) {
  onChange = changed;
  $("corrections").hidden = false;
  $("search").oninput = () => load(0);
  $("newer").onclick = () => load(offset - LISTED).then(focusList);
  $("older").onclick = () => load(offset + LISTED).then(focusList);
}

// Lists the newest corrections of a pair of languages.
export function listCorrections(pair) {
  languages = pair;
  return load(0);
}

const focusList = () => $("corrections-title").focus();

async function load(from) {
  loading.abort();
  const { signal } = (loading = new AbortController()), search = $("search").value;
  try {
    const { corrections, total } = await call("corrections", { ...languages, search, offset: from }, signal);
    if (from && !corrections.length) return load(from - LISTED);
    offset = from;
    show(corrections.map((row) => ({ ...row, ...languages })));
    const none = search ? "No correction has that text." : "None yet. Edit or approve a translation, and it is listed here.";
    $("count").textContent = total ? `${from + 1} to ${from + corrections.length} of ${total.toLocaleString("en")}, newest first.` : none;
    $("newer").hidden = !from;
    $("older").hidden = from + LISTED >= total;
    say($("listed"));
  } catch (error) {
    if (!signal.aborted) say($("listed"), error.message, "failed");
  }
}

// Shows some rows. Those that have not changed keep their elements, and so the keyboard's focus.
function show(rows) {
  const list = $("correction-list"), shown = new Map([...list.children].map((item) => [item.dataset.row, item]));
  const items = rows.map((row) => shown.get(JSON.stringify(row)) ?? itemOf(row));
  for (const item of shown.values()) if (!items.includes(item)) item.remove();
  items.forEach((item, place) => list.children[place] === item || list.insertBefore(item, list.children[place] ?? null));
}

function itemOf(row) {
  const item = element("li");
  item.dataset.row = JSON.stringify(row);
  fill(item, row);
  return item;
}

function fill(item, row) {
  const status = element("p", { className: "status", role: "status" });
  const [content, buttons] = edits.has(keyOf(row)) ? editorOf(item, row, status) : viewOf(item, row, status);
  item.replaceChildren(userText(row.q, "source"), element("div", {}, ...content, status), element("p", { className: "actions" }, ...buttons));
}

function viewOf(item, row, status) {
  const edit = () => {
    edits.set(keyOf(row), row.s);
    fill(item, row);
    item.querySelector("textarea").focus();
  };
  const withdraw = () => {
    if (confirm(`Withdraw this correction?\n\n${row.q}\n→ ${row.s}`)) change("withdraw", row, null, status);
  };
  const unused = row.fault ? `Not used: it ${row.fault}.` : "Not used: a newer correction of this text is.";
  const buttons = [button("Edit", edit), button("Withdraw", withdraw)];
  for (const each of buttons) each.ariaLabel = `${each.textContent}: ${row.s.slice(0, 80)}`;
  return [[userText(row.s), !row.inUse && element("small", {}, unused)], buttons];
}

function editorOf(item, row, status) {
  const box = element("textarea", { value: edits.get(keyOf(row)), dir: "auto", lang: row.target, ariaLabel: "Corrected translation" });
  const save = async () => {
    box.readOnly = true; // the editor closes once it is saved, and would take later keys with it
    await change("suggest", row, box.value, status);
    box.readOnly = false;
  };
  const cancel = () => {
    edits.delete(keyOf(row));
    fill(item, row);
    item.querySelector("button").focus();
  };
  box.oninput = () => edits.set(keyOf(row), box.value);
  onEnter(box, withControl, save);
  return [[box], [button("Save", save, "main"), button("Cancel", cancel)]];
}

// Withdraws a row, or gives it a new `text`.
async function change(route, row, text, status) {
  const { source, target, q, s } = row;
  if (text?.trim() === "") return say(status, "The translation is empty. To remove it, press Cancel and then Withdraw.", "failed");
  try {
    await call(route, { source, target, q, ...(text ? { s: text, replaces: s } : { s }) });
  } catch (error) {
    return say(status, `${text ? "Not saved" : "Not withdrawn"}. ${error.message}`, "failed");
  }
  edits.delete(keyOf(row));
  status.closest("li")?.remove();
  focusList();
  await Promise.all([load(text ? 0 : offset), onChange(row, text)]);
  say($("listed"), text ? "The correction is changed." : "The correction is withdrawn.");
}
