// One graph's picture, parsed when it is first needed: its nodes, pins and wires, and where they are.

import { element } from "#dom";

/** @typedef {{x: number, y: number, width: number, height: number}} Box In the picture's units, from its corner. */
/** @typedef {{id: string, name: string, isOutput: boolean, isConstant: boolean}} Pin */
/** @typedef {{id: string, opens?: string, words: string[], pins: Pin[], isComment: boolean, outline: Element, box: Box}} DrawnNode */

/** @type {Box} */
const UNMEASURED = { x: 0, y: 0, width: 0, height: 0 };

export class Sheet {
  /** @type {ReturnType<typeof parse> | undefined} */
  #parsed;
  #isMeasured = false;
  #text;

  /** @param {string} text */
  constructor(text) {
    this.#text = text;
  }

  get #parts() {
    return (this.#parsed ??= parse(this.#text));
  }

  get nodes() {
    return this.#parts.nodes;
  }

  /** The element that holds the picture, at its own size. */
  get paper() {
    return this.#parts.paper;
  }

  get box() {
    return this.#parts.box;
  }

  /**
   * The exec wire that leaves by an output, of which there is at most one.
   * @param {string} id
   * @param {string} pin
   */
  wireFrom(id, pin) {
    return this.#parts.wires.get(JSON.stringify([id, pin]));
  }

  /** The paper must be in the document. */
  measure() {
    if (this.#isMeasured) return;
    this.#isMeasured = true;
    const whole = this.paper.getBoundingClientRect();
    const scale = whole.width / this.box.width;
    for (const node of this.nodes.values()) {
      const { x, y, width, height } = node.outline.getBoundingClientRect();
      node.box = { x: (x - whole.x) / scale, y: (y - whole.y) / scale, width: width / scale, height: height / scale };
    }
  }
}

/** @param {string} text */
function parse(text) {
  const root = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  const svg = /** @type {SVGSVGElement} */ (/** @type {Element} */ (root));
  const { width, height } = svg.viewBox.baseVal;
  const paper = element("div", "paper", svg);
  Object.assign(paper.style, { width: `${width}px`, height: `${height}px` });
  const drawn = all(svg, "g.node, g.comment").map(readNode);
  const nodes = new Map(drawn.map((node) => [node.id, node]));
  const wires = all(svg, ".wire.exec").map((wire) => {
    return /** @type {const} */ ([JSON.stringify([wire.dataset.from, wire.dataset.fromPin]), wire]);
  });
  return { paper, nodes, wires: new Map(wires), box: { x: 0, y: 0, width, height } };
}

/**
 * @param {SVGElement} group
 * @returns {DrawnNode}
 */
function readNode(group) {
  const { comment, node: id = comment ?? "", opens } = group.dataset;
  const pins = all(group, "g.pin").map((pin) => {
    const isConstant = pin.querySelector(".field:not(.expression)") !== null;
    return {
      id,
      name: pin.dataset.pin ?? "",
      isOutput: pin.dataset.side === "out",
      isConstant,
    };
  });
  // A text that has been cut short holds the whole of it as a tooltip.
  const words = all(group, "text:not(:has(title)), title").map((text) => text.textContent);
  return {
    id,
    opens,
    words,
    pins,
    isComment: comment !== undefined,
    outline: group.firstElementChild ?? group,
    box: UNMEASURED,
  };
}

/**
 * @param {Element} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {SVGElement[]} */ ([...parent.querySelectorAll(selector)]);
}
