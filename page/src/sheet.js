// One graph's picture, parsed when it is first needed: its nodes, pins and wires, and where they are.

import { element } from "#dom";

/** @typedef {{x: number, y: number, width: number, height: number}} Box In the picture's units, from its corner. */
/** @typedef {{id: string, name: string, isOutput: boolean, socket: Element, box: Box}} Pin */
/** @typedef {{id: string, opens?: string, words: string[], pins: Pin[], outline: Element, box: Box}} DrawnNode */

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
    /** @param {Element} part */
    const boxOf = (part) => {
      const { x, y, width, height } = part.getBoundingClientRect();
      return { x: (x - whole.x) / scale, y: (y - whole.y) / scale, width: width / scale, height: height / scale };
    };
    for (const node of this.nodes.values()) {
      node.box = boxOf(node.outline);
      for (const pin of node.pins) pin.box = boxOf(pin.socket);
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
  const nodes = new Map(all(svg, "g.node").map((group) => [group.dataset.node ?? "", readNode(group)]));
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
  const { node: id = "", opens } = group.dataset;
  const pins = all(group, "g.pin").map((pin) => {
    const socket = pin.querySelector("circle, path") ?? pin;
    return { id, name: pin.dataset.pin ?? "", isOutput: pin.dataset.side === "out", socket, box: UNMEASURED };
  });
  const words = all(group, "text, title").map((text) => text.textContent);
  return { id, opens, words, pins, outline: group.querySelector(".body") ?? group, box: UNMEASURED };
}

/**
 * @param {Element} parent
 * @param {string} selector
 */
function all(parent, selector) {
  return /** @type {SVGElement[]} */ ([...parent.querySelectorAll(selector)]);
}
