// Building the page. Users' text only ever becomes the text of a node, never markup.

export const $ = (id) => document.getElementById(id);

// Returns a new element with some properties, and children that are elements or text.
export function element(kind, properties = {}, ...children) {
  const made = Object.assign(document.createElement(kind), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export const userText = (text, className = "") => element("span", { className: `text ${className}`, dir: "auto" }, text);

export const button = (name, onclick, className = "") => element("button", { type: "button", onclick, className }, name);

// Shows a message in a status line. `kind` is "working" or "failed", unless all went well.
export function say(status, message = "", kind = "") {
  Object.assign(status, { textContent: message, className: `status ${kind}` });
}

// Calls `action` when Enter is pressed in a text box, if `isMeant` accepts the other keys that are held.
export function onEnter(box, isMeant, action) {
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || !isMeant(event)) return;
    event.preventDefault();
    action();
  });
}

export const withControl = (event) => event.ctrlKey || event.metaKey;
