// Read the PhraseIndex in a script element. It is large, so it is parsed only when it is first searched.
function readIndex(script) {
  const words = new Map();
  let stored, entries;

  // Folding is slow and the phrases share their words, so each word is folded once.
  const foldedWord = (word) => words.get(word) ?? words.set(word, folded(word)).get(word);
  const foldedPhrase = (phrase) => phrase.split(" ").map(foldedWord).filter(Boolean).join(" ");

  // Return the entries that match a scorer, as lists by their score. Each list has the most frequent first.
  function search(score) {
    stored ??= JSON.parse(script.textContent);
    entries ??= stored.entries.map(([phrase, ...labellings]) => ({ phrase, labellings, text: foldedPhrase(phrase) }));
    const byFit = [[], [], [], []];
    for (const entry of entries) byFit[score(entry.text)].push(entry);
    return byFit;
  }

  const total = (entry) => entry.labellings.reduce((sum, [, count]) => sum + count, 0);

  // Return a sentence that says what is known of a phrase that a search did not find.
  function absence() {
    if (script.dataset.isWhole === "true") return "This phrase is absent: it is none of the labelled phrases.";
    if (!entries.length) return "This run stored no list of its phrases, so this one may be absent or only not shown.";
    const rarity = stored.warning ? "is rarer" : `has at most ${counted(total(entries.at(-1)), "occurrence")}`;
    return `This is none of the ${counted(entries.length, "most frequent phrase")}: it is absent, or ${rarity}.`;
  }

  return { search, total, absence, context: (number) => stored.contexts[number], warning: () => stored.warning };
}

// List the phrases that best match the labels' search, and describe the chosen one. `graph` is null if none is drawn.
function makePhraseSearch(table, index, graph) {
  const results = document.getElementById("phrase-results"), details = document.getElementById("phrase-details");
  const LISTED = 12, script = { dir: results.dataset.direction, lang: results.lang }, output = table.input.nextElementSibling;

  function describeLabel([label, count, ...contexts], list) {
    const item = element("li", "", "", list), row = table.rowOf(label);
    const chip = labelled(label, `${label} × ${formatted(count)}`, item, row ? "button" : "bdi");
    if (row) Object.assign(chip, { title: "Go to this label's row", onclick: () => row.focus() });
    const cell = Object.assign(element("div", "", "", item), script);
    let others = count;
    for (let at = 0; at < contexts.length; at += 2) {
      const pair = element("span", "counted", "", cell);
      element("span", "context", index.context(contexts[at]), pair);
      element("small", "", `× ${formatted(contexts[at + 1])}`, pair).dir = "ltr";
      others -= contexts[at + 1];
    }
    if (contexts.length && others > 1e-4 * count) element("small", "", `${formatted(others)} elsewhere`, cell).dir = "ltr";
  }

  function describe(entry) {
    const heading = element("p", "", "", details), [[, , ...contexts]] = entry.labellings;
    Object.assign(element("span", "phrase", entry.phrase, heading), script);
    const counts = `has ${counted(index.total(entry), "occurrence")} and ${counted(entry.labellings.length, "label")}.`;
    heading.append(` ${index.warning() || counts} `);
    if (!index.warning() && !contexts.length) heading.append("The report has room only for the contexts of more frequent phrases. ");
    if (graph?.has(entry.phrase)) element("button", "link", "Draw its graph", heading).onclick = () => graph.goTo(entry.phrase);
    else heading.append("Its graph is not drawn.");
    const list = element("ul", "", "", details);
    for (const labelling of entry.labellings) describeLabel(labelling, list);
  }

  table.input.oninput = () => {
    const score = scorerOf(table.input.value), byFit = score ? index.search(score) : [];
    const found = byFit.slice(1).reverse().flat();

    function choose(entry) {
      const isWhole = table.show(entry?.labellings.map(([label]) => label));
      for (const [at, button] of buttons.entries()) button.ariaPressed = found[at] === entry;
      details.replaceChildren();
      details.hidden = !entry;
      if (entry) describe(entry);
      if (!score) return;
      const absence = isWhole || byFit[WHOLE].length ? "" : index.absence();
      const listed = found.length > LISTED ? `, of which ${LISTED} are listed` : "";
      output.value = `${absence} Matches: ${counted(found.length, "phrase")}${listed}; ${output.value} below.`.trim();
    }

    results.replaceChildren();
    const buttons = found.slice(0, LISTED).map((entry) => {
      const item = element("li", "", "", results), [[label, count], ...others] = entry.labellings;
      const button = Object.assign(element("button", "phrase link", entry.phrase, item), script, { onclick: () => choose(entry) });
      labelled(label, `${label} × ${formatted(count)}`, item);
      if (others.length) element("small", "", ` +${others.length}`, item).title = counted(others.length, "more label");
      return button;
    });
    choose(found[0]);
  };
}
