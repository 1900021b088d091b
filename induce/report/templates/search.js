// Normalise a text or a query to lower-case words between single spaces. In unspaced scripts, each character is a word.
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー";
const WORD = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+|[^\\s\\p{Cf}⇣␣]`, "gu");
const folded = (text) => (text.normalize("NFC").toLowerCase().match(WORD) ?? []).join(" ");

// Score a match: 3 for the whole text, 2 for whole words of it, 1 if the last word is only a prefix, and otherwise 0.
function fit(text, wanted) {
  if (!text.includes(wanted)) return 0;
  return text === wanted ? 3 : ` ${text} `.includes(` ${wanted} `) ? 2 : Number(` ${text}`.includes(` ${wanted}`));
}

// Make a table searchable and sortable. A row of class "how" holds the derivation of the row before it.
function makeTable(input) {
  const body = document.getElementById(input.dataset.filters), buttons = body.parentNode.querySelectorAll("[data-sort]");
  const rows = [...body.children].filter((row) => !row.classList.contains("how")).map((row, place) => ({
    place,
    parts: [row, ...(row.nextElementSibling?.classList.contains("how") ? [row.nextElementSibling] : [])],
    texts: [...row.querySelectorAll("[data-text]")].map((cell) => [cell, folded(cell.textContent)]),
    score: Number(row.dataset.score),
  }));
  let key = "place", sign = 1;

  function show() {
    const wanted = folded(input.value);
    for (const row of rows) {
      const fits = row.texts.map(([, text]) => (wanted ? fit(text, wanted) : 0));
      row.texts.forEach(([cell], at) => cell.classList.toggle("found", fits[at] > 0));
      row.fit = Math.max(0, ...fits);
      for (const part of row.parts) part.hidden = !!wanted && !row.fit;
    }
    rows.sort((one, other) => (key === "place" && other.fit - one.fit) || sign * (one[key] - other[key]) || one.place - other.place);
    body.append(...rows.flatMap((row) => row.parts));
    input.nextElementSibling.value = wanted ? `${rows.filter((row) => row.fit).length} ${input.dataset.counts}` : "";
  }

  input.addEventListener("input", show);
  for (const button of buttons) {
    button.onclick = () => {
      [key, sign] = [button.dataset.sort, key === button.dataset.sort ? -sign : 1];
      for (const each of buttons) each.parentNode.ariaSort = each !== button ? "none" : sign > 0 ? "ascending" : "descending";
      show();
    };
  }
}

// List the labelled phrases that best match the query, the most frequent first. A line of the index is a phrase, a label and a count.
function makePhraseSearch(input, index) {
  const results = document.getElementById("phrase-results");
  let entries;
  input.addEventListener("input", () => {
    entries ??= index.split("\n").map((line) => line.split("\t")).map((cells) => [folded(cells[0]), ...cells]);
    const wanted = folded(input.value), byFit = [[], [], [], []];
    for (const entry of wanted ? entries : []) byFit[fit(entry[0], wanted)].push(entry);
    const found = byFit.slice(1).reverse().flat();
    results.replaceChildren();
    for (const [, phrase, label, count] of found.slice(0, 12)) {
      const item = element("li", "", "", results);
      element("span", "phrase", phrase, item).dir = results.dataset.direction;
      labelled(label, `${label} × ${count}`, item);
    }
    if (wanted) input.nextElementSibling.value = `${found.length.toLocaleString("en")} phrases; ${input.nextElementSibling.value}`;
  });
}
