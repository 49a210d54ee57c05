// Elements are built only here. Strings become text nodes, so nothing that an article says can become markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("p.note", {title: "…"}, "text", child)`. Attributes are optional, and absent children are left out. */
export function h(selector, ...rest) {
  return build((tag) => document.createElement(tag), selector, rest);
}

export function svg(selector, ...rest) {
  return build((tag) => document.createElementNS(SVG, tag), selector, rest);
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (isAbsent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return fill(element, rest);
}

export function fill(element, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of present(children)) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

export function joined(items, separator) {
  return present(items).flatMap((item, place) => (place ? [separator, item] : [item]));
}

export function present(items) {
  return items.flat(Infinity).filter((item) => !isAbsent(item) && item !== "");
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}

/** A link to an address that came with the data, or null unless that is a web address. */
export function outsideLink(address, ...children) {
  if (!/^https?:\/\//i.test(address ?? "")) return null;
  return h("a.outside", { href: address, target: "_blank", rel: "noopener noreferrer" }, children);
}
