// Builds the page from nodes and text. No string is ever read as HTML.

export const byId = (id) => document.getElementById(id);

const SVG = new Set(["svg", "path"]);

// h("td.number", {title: "..."}, child, ...). Children that are null or false are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) node.setAttribute(name, value);
  }
  for (const child of children.flat(3)) {
    if (child != null && child !== false) node.append(child);
  }
  return node;
}

// Makes `parent` show `children`, and keeps the nodes that it can, with their focus and scrolling.
export function patch(parent, children) {
  const wanted = children.filter(Boolean);
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  const present = [...parent.childNodes];
  wanted.forEach((next, i) => {
    const old = present[i];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (old.isEqualNode(next)) return;
    else if (old.nodeType === Node.TEXT_NODE) old.data = next.data;
    else {
      for (const name of old.getAttributeNames()) {
        if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
      }
      for (const { name, value } of next.attributes) old.setAttribute(name, value);
      patch(old, [...next.childNodes]);
    }
  });
}
