// Finds and makes elements. Text only ever becomes a text node.

/** @param {string} id */
export function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * A row of a panel: a name, a value or remark, and perhaps something that a click does.
 * @param {string} name
 * @param {string} value
 * @param {{[name: string]: boolean}} [classes]
 * @param {() => void} [action]
 */
export function row(name, value, classes = {}, action) {
  const className = ["row", ...Object.keys(classes).filter((each) => classes[each])].join(" ");
  const parts = [element("span", "name", name), element("span", "value", value)];
  const made = element(action ? "button" : "div", className, ...parts);
  if (action) made.addEventListener("click", action);
  return made;
}

/**
 * @param {string} id
 * @param {HTMLElement[]} rows
 * @param {string} [whenEmpty]
 */
export function fill(id, rows, whenEmpty = "None") {
  const list = byId(id);
  const focused = [...list.children].findIndex((child) => child === document.activeElement);
  list.replaceChildren(...(rows.length > 0 ? rows : [remark(whenEmpty)]));
  rows[focused]?.focus({ preventScroll: true });
}

/** @param {string} text */
export function remark(text) {
  return element("p", "remark", text);
}

/**
 * The first rows of a list that may be long, and a remark on the rest.
 * @template T
 * @param {T[]} items
 * @param {number} most
 * @param {(item: T, index: number) => HTMLElement} toRow
 */
export function firstRows(items, most, toRow) {
  const rest = items.length > most ? [remark(`and ${count(items.length - most)} more`)] : [];
  return [...items.slice(0, most).map(toRow), ...rest];
}

const counts = new Intl.NumberFormat("en");

/** @param {number} number */
export function count(number) {
  return counts.format(number);
}

/** @param {number} time */
export function seconds(time) {
  return `${time.toFixed(3)} s`;
}
