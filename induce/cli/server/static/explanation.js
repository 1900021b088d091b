// How far a translation can be trusted, and how it was made.

import { $, element } from "./elements.js";
import { sentence } from "./server.js";

const FLAGS = {
  unknown: "Never seen in training, so copied or guessed",
  copied: "Left as in the source, and may need translating",
  dropped: "Negative in sense, and seems to be left out",
};
const ORIGINS = { corrections: "your corrections", memory: "the translation memory", corpus: "the training pairs" };
const ESTIMATE =
  "The number estimates how much of this would match a translator's own version, from 0 (nothing) to 1 (all). " +
  "It does not prove that the meaning is right.";
const MOST_OPEN = 3; // sentences whose explanations are all shown at once

export function showExplanation(answer) {
  const [verdict, meaning] = confidenceOf(answer);
  $("meter").value = answer.confidence;
  $("confidence").textContent = `Confidence ${answer.confidence.toFixed(2)}: ${verdict}`;
  $("meaning").textContent = meaning;
  $("notes").replaceChildren(...notesOf(answer));
  $("how").replaceChildren(...segmentsOf(answer));
  $("derivation").replaceChildren(...(answer.tree ? treeOf(answer.tree) : examplesOf(answer.examples)));
  $("research").hidden = answer.match === "exact" || !answer.segments.length;
}

// Returns a verdict in a few words, and what the number means.
function confidenceOf({ confidence, faults, match, segments, confidenceIsFitted, translatedText }) {
  if (!translatedText) return ["no translation", "Check the languages at the top of the page, or write the translation yourself."];
  if (faults.length) return ["it fails a check", "A translation that fails a check always has 0. Mend it before you use it."];
  if (!segments.length) return ["nothing to translate", "The text has only code, numbers or marks, which stay as they are."];
  if (match === "exact") {
    const origins = [...new Set(segments.map((each) => ORIGINS[each.entry.origin]))].join(" and ");
    const doubt = confidence < 1 ? " It is below 1 because the memory has other translations of it too." : "";
    return [`an exact match from ${origins}`, `A person wrote or approved this translation of the same text.${doubt}`];
  }
  const advice = confidence >= 0.75 ? "read it over" : confidence >= 0.5 ? "expect to edit it" : "expect to rewrite it";
  const lowest = segments.length > 1 ? " It is that of the weakest sentence." : "";
  const rough = confidenceIsFitted ? "" : " For this model it is only a rough guide, since it was not fitted to real translations.";
  return [`${match === "near" ? "adapted from a near match" : "machine translation"}; ${advice}`, ESTIMATE + lowest + rough];
}

function notesOf({ faults, flags, remarks }) {
  const notes = faults.map((fault) => element("li", { className: "fault" }, sentence(fault.replace(/^it /, "the translation "))));
  for (const [reason, words] of Object.entries(FLAGS)) {
    const flagged = flags.filter((flag) => flag.reason === reason).map((flag) => element("b", {}, element("bdi", {}, flag.word)));
    if (flagged.length) notes.push(element("li", {}, `${words}: `, ...flagged.flatMap((word) => [", ", word]).slice(1)));
  }
  return [...notes, ...remarks.map((remark) => element("li", {}, sentence(remark)))];
}

function segmentsOf({ segments, translatedText }) {
  if (!segments.length) return [element("p", {}, translatedText ? "It was copied." : "No translation was found.")];
  if (segments.length === 1) return partsOf(segments[0]);
  return segments.map((segment) => {
    const title = [element("bdi", {}, segment.source), " ", element("small", {}, `(${segment.confidence.toFixed(2)})`)];
    return element("details", { open: segments.length <= MOST_OPEN }, element("summary", {}, ...title), ...partsOf(segment));
  });
}

function partsOf({ entry, phrases }) {
  const rows = phrases.map(({ source, target }) => [source, target || element("small", {}, "no words of its own")]);
  return [entry && entryOf(entry), rows.length && tableOf(["Source phrase", "Translated as"], rows, "phrases")].filter(Boolean);
}

function entryOf({ origin, target, differences }) {
  const isSame = [...differences.entry, ...differences.text].every((stretch) => stretch.same);
  const rows = isSame
    ? [["Its source", marked(differences.entry)]]
    : [["Your text", marked(differences.text, "ins")], ["Its source", marked(differences.entry, "del")]];
  const list = [...rows, ["Its translation", [target]]].flatMap(([name, content]) => [
    element("dt", {}, name),
    element("dd", { dir: "auto" }, ...content),
  ]);
  const title = isSame ? `The same text is in ${ORIGINS[origin]}.` : `The closest entry in ${ORIGINS[origin]}, with what differs marked.`;
  return element("div", { className: "entry" }, element("p", {}, title), element("dl", {}, ...list));
}

// Returns stretches of text, with those that differ in an element of some kind, less their last space.
function marked(stretches, kind) {
  return stretches.flatMap(({ text, same }) => (same ? text : [element(kind, {}, text.trimEnd()), text.slice(text.trimEnd().length)]));
}

function tableOf(headings, rows, className = "") {
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => element("tr", {}, ...cells.map((cell) => element("td", { dir: "auto" }, cell))));
  return element("table", { className }, element("thead", {}, head), element("tbody", {}, ...body));
}

function treeOf(nodes) {
  const legend =
    "Each node has its category and the source words that it covers, above its translation in order. " +
    "A number tells induced categories apart; X alone is a phrase with no category.";
  const listOf = (parts) => element("ul", {}, ...withWordsJoined(parts).map((part) => element("li", {}, ...contentOf(part))));
  const contentOf = (part) =>
    typeof part === "string"
      ? [element("bdi", {}, part)]
      : [element("bdi", { className: "label" }, part.label), element("small", { dir: "auto" }, part.source), listOf(part.parts)];
  return [element("p", { className: "faint" }, legend), listOf(nodes)];
}

// Returns a node's parts, with each run of words as one text.
function withWordsJoined(parts) {
  const joined = [];
  for (const part of parts) {
    const continues = typeof part === "string" && typeof joined.at(-1) === "string";
    joined.push(continues ? `${joined.pop()} ${part}` : part);
  }
  return joined;
}

function examplesOf(fragments) {
  const rows = fragments.map((each) => {
    const pair = each.example ? `${each.example_source} → ${each.example_target}` : "";
    return [each.memory, each.source.replace(/[￭⇣]/g, ""), each.target.replace(/[￭⇣]/g, ""), pair];
  });
  return [tableOf(["From", "Source", "Translation", "Training pair"], rows)];
}
