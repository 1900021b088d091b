// Draw the neighbourhood of the phrase in the graph's search box. One that is not drawn is offered to `labelSearch`.
function makeGraph(graph, index, labelSearch) {
  const drawing = document.getElementById("drawing"), input = document.getElementById("centre");
  const describe = document.getElementById("describe");
  const edges = graph.edges.map(([phrase, context, count, label]) => ({ phrase, context, count, label }));
  edges.sort((one, other) => other.count - one.count);
  const contextsOf = (phrase) => edges.filter((edge) => edge.phrase === phrase).slice(0, 8);
  const centres = new Map(graph.centres.map((phrase) => [graph.phrases[phrase], phrase]));
  let joints = [];

  function goTo(phrase) {
    searchFor(input, phrase);
    input.focus({ preventScroll: true });
    drawing.scrollIntoView({ block: "nearest" });
  }

  function makeLink(span) {
    if (!centres.has(span.textContent)) return;
    span.classList.add("link");
    Object.assign(span, { tabIndex: 0, role: "button" });
    span.onclick = () => goTo(span.textContent);
    span.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      span.onclick();
    };
  }

  function node(kind, text, parent) {
    return Object.assign(element("span", kind, text, parent), { dir: drawing.dataset.direction });
  }

  function draw(centre) {
    drawing.replaceChildren(document.createElementNS("http://www.w3.org/2000/svg", "svg"));
    const [left, middle, right] = [0, 1, 2].map(() => element("div", "", "", drawing));
    const root = node("phrase", graph.phrases[centre], left), others = new Map();
    joints = [];
    for (const edge of contextsOf(centre).sort((one, other) => one.label.localeCompare(other.label))) {
      const row = element("div", "", "", middle);
      labelled(edge.label, `${edge.label} × ${edge.count}`, row);
      node("context", graph.contexts[edge.context], row);
      joints.push([root, row, edge]);
      for (const far of edges.filter((each) => each.context === edge.context && each !== edge).slice(0, 4)) {
        const key = `${far.phrase} ${far.label}`;
        if (!others.has(key)) {
          others.set(key, element("div", "", "", right));
          labelled(far.label, far.label, others.get(key));
          makeLink(node("phrase", graph.phrases[far.phrase], others.get(key)));
        }
        joints.push([row, others.get(key), far]);
      }
    }
    drawEdges();
  }

  function drawEdges() {
    if (!drawing.firstChild) return;
    const svg = drawing.firstChild, origin = drawing.getBoundingClientRect();
    const heaviest = Math.max(...joints.map((joint) => joint[2].count));
    svg.replaceChildren();
    for (const [from, to, edge] of joints) {
      const [one, two] = [from, to].map((end) => end.getBoundingClientRect());
      const [x, u] = [one.right - origin.left, two.left - origin.left];
      const [y, v] = [one, two].map((box) => box.top + box.height / 2 - origin.top);
      const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
      path.setAttribute("d", `M${x} ${y}C${(x + u) / 2} ${y} ${(x + u) / 2} ${v} ${u} ${v}`);
      Object.assign(path.style, { stroke: colourOf(edge.label), strokeWidth: 1 + 6 * Math.sqrt(edge.count / heaviest) });
    }
  }

  for (const text of centres.keys()) element("option", "", "", document.getElementById("centres")).value = text;
  document.querySelectorAll("#label-rows .phrase").forEach(makeLink);
  input.oninput = () => {
    const score = scorerOf(input.value), isWanted = (phrase) => score?.(folded(phrase)) === WHOLE;
    const text = centres.has(input.value) ? input.value : [...centres.keys()].find(isWanted);
    const isUndrawn = text === undefined && !!score, isKnown = isUndrawn && index.search(score)[WHOLE].length > 0;
    const undrawn = `This phrase is labelled, but it is not among the ${formatted(centres.size)} that are drawn.`;
    input.nextElementSibling.value = isKnown ? undrawn : isUndrawn ? index.absence() : "";
    describe.hidden = !isKnown;
    if (text === undefined) drawing.replaceChildren();
    else draw(centres.get(text));
  };
  describe.onclick = () => {
    searchFor(labelSearch, input.value);
    labelSearch.focus({ preventScroll: true });
    labelSearch.scrollIntoView();
  };
  window.onresize = drawEdges;

  // Start with an ambiguous phrase, such as "deal", whose contexts have several labels.
  const minority = (phrase) => {
    const own = contextsOf(phrase);
    return own.filter((edge) => edge.label !== own[0].label).reduce((sum, edge) => sum + edge.count, 0);
  };
  const words = graph.centres.filter((phrase) => /\p{L}/u.test(graph.phrases[phrase]));
  const [[first]] = [...words, graph.centres[0]].map((each) => [each, minority(each)]).sort((one, other) => other[1] - one[1]);
  input.defaultValue = graph.phrases[first];
  draw(first);
  return { goTo, has: (phrase) => centres.has(phrase) };
}
