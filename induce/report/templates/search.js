// Marks that keyboards and editors exchange for one another, by the ASCII one that stands for them all.
const VARIANTS = [["'", /[‘’‚‛‹›ʼ′´`]/g], ['"', /[“”„‟«»″]/g], ["-", /[\p{Pd}−]/gu]];
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー";
const WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|[^\\s\\p{Cf}⇣␣]`, "gu");

// Normalise a text or a query to lower-case words between single spaces. In unspaced scripts, each character is a word.
function folded(text) {
  const unified = VARIANTS.reduce((own, [mark, variants]) => own.replace(variants, mark), text);
  return (unified.normalize("NFKC").toLowerCase().match(WORD) ?? []).join(" ");
}

// Score a match: 3 for the whole text, 2 for whole words of it, 1 if the last word is only a prefix, and otherwise 0.
const WHOLE = 3;
function fit(text, wanted) {
  if (!text.includes(wanted)) return 0;
  return text === wanted ? WHOLE : ` ${text} `.includes(` ${wanted} `) ? 2 : Number(` ${text}`.includes(` ${wanted}`));
}

// Return a function that scores a folded text against a query, or null if the query is blank.
function scorerOf(query) {
  const wanted = folded(query), split = wanted.replace(/(?<=\p{L})n ' t\b/gu, " n ' t"); // treebanks write "did n't"
  if (!wanted) return null;
  return split === wanted ? (text) => fit(text, wanted) : (text) => Math.max(fit(text, wanted), fit(text, split));
}

// Make a table searchable and sortable. A row of class "how" holds the derivation of the row before it.
function makeTable(input) {
  const body = document.getElementById(input.dataset.filters), buttons = body.parentNode.querySelectorAll("[data-sort]");
  const rows = [...body.children].filter((row) => !row.classList.contains("how")).map((row, place) => ({
    place,
    name: row.dataset.name,
    parts: [row, ...(row.nextElementSibling?.classList.contains("how") ? [row.nextElementSibling] : [])],
    texts: [...row.querySelectorAll("[data-text]")].map((cell) => [cell, folded(cell.textContent)]),
    score: Number(row.dataset.score),
  }));
  let key = "place", sign = 1;

  // Show the rows that match the search, after those that have the given names. Return whether a whole text matched.
  function show(names = []) {
    const score = scorerOf(input.value);
    let isWhole = false;
    for (const row of rows) {
      const fits = row.texts.map(([, text]) => (score ? score(text) : 0)), rank = names.indexOf(row.name);
      row.texts.forEach(([cell], at) => cell.classList.toggle("found", fits[at] > 0));
      row.fit = rank < 0 ? Math.max(0, ...fits) : WHOLE + names.length - rank;
      isWhole ||= fits.includes(WHOLE);
      for (const part of row.parts) part.hidden = !!score && !row.fit;
    }
    rows.sort((one, other) => (key === "place" && other.fit - one.fit) || sign * (one[key] - other[key]) || one.place - other.place);
    body.append(...rows.flatMap((row) => row.parts));
    body.closest(".scroll").scrollTop = 0;
    input.nextElementSibling.value = score ? counted(rows.filter((row) => row.fit).length, input.dataset.counts) : "";
    return isWhole;
  }

  input.oninput = () => show();
  for (const button of buttons) {
    button.onclick = () => {
      [key, sign] = [button.dataset.sort, key === button.dataset.sort ? -sign : 1];
      for (const each of buttons) each.parentNode.ariaSort = each !== button ? "none" : sign > 0 ? "ascending" : "descending";
      show();
      button.scrollIntoView({ block: "nearest" });
    };
  }
  return { input, show, rowOf: (name) => rows.find((row) => row.name === name)?.parts[0] };
}
