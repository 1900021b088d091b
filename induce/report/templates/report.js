"use strict";

{% include "search.js" %}

const hues = new Map();
function colourOf(label) {
  if (!hues.has(label)) hues.set(label, hues.size);
  return `hsl(${(215 + 137.5 * hues.get(label)) % 360} 55% ${hues.get(label) % 2 ? 33 : 42}%)`;
}

function element(kind, className, text, parent) {
  return parent.appendChild(Object.assign(document.createElement(kind), { className, textContent: text }));
}

function labelled(label, text, parent) {
  element("bdi", "label", text, parent).style.setProperty("--colour", colourOf(label));
}

function showGraph(graph) {
  const drawing = document.getElementById("drawing"), input = document.getElementById("centre");
  const edges = graph.edges.map(([phrase, context, count, label]) => ({ phrase, context, count, label }));
  edges.sort((one, other) => other.count - one.count);
  const contextsOf = (phrase) => edges.filter((edge) => edge.phrase === phrase).slice(0, 8);
  const centres = new Map(graph.centres.map((phrase) => [graph.phrases[phrase], phrase]));
  let joints = [];

  function makeLink(span) {
    if (!centres.has(span.textContent)) return;
    span.classList.add("link");
    Object.assign(span, { tabIndex: 0, role: "button" });
    span.onclick = () => {
      input.value = span.textContent;
      input.oninput();
      input.focus({ preventScroll: true });
      drawing.scrollIntoView({ block: "nearest" });
    };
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
    const wanted = folded(input.value);
    const text = centres.has(input.value) ? input.value : [...centres.keys()].find((each) => folded(each) === wanted);
    input.nextElementSibling.value = text === undefined && wanted ? "not among the phrases that can be drawn" : "";
    if (text === undefined) drawing.replaceChildren();
    else draw(centres.get(text));
  };
  window.onresize = drawEdges;

  // Start with an ambiguous phrase, such as "deal", whose contexts have several labels.
  const minority = (phrase) => {
    const own = contextsOf(phrase);
    return own.filter((edge) => edge.label !== own[0].label).reduce((sum, edge) => sum + edge.count, 0);
  };
  const words = graph.centres.filter((phrase) => /\p{L}/u.test(graph.phrases[phrase]));
  const [[first]] = [...words, graph.centres[0]].map((each) => [each, minority(each)]).sort((one, other) => other[1] - one[1]);
  input.value = graph.phrases[first];
  draw(first);
}

for (const label of document.querySelectorAll("[data-label]")) label.style.setProperty("--colour", colourOf(label.dataset.label));
for (const input of document.querySelectorAll("[data-filters]")) makeTable(input);
const index = document.getElementById("phrase-data");
if (index) makePhraseSearch(document.querySelector("[data-filters=label-rows]"), JSON.parse(index.textContent));
const data = document.getElementById("graph-data");
if (data) showGraph(JSON.parse(data.textContent));
