// Lays what the run adds over the open picture: the active node and wire, values, breakpoints and heat.

import { Kind } from "#data";
import { count, element } from "#dom";
/** @import { Session } from "#session" */
/** @import { DrawnNode, Sheet } from "#sheet" */

export class Marks {
  /** Each mark that is shown, by what it is on and its kind. Reusing them keeps a step quick. @type {Map<string, HTMLElement>} */
  #shown = new Map();
  /** Those that the drawing under way has asked for. @type {Set<string>} */
  #wanted = new Set();
  /** What each list of values shows. @type {WeakMap<HTMLElement, string>} */
  #signatures = new WeakMap();
  /** @type {Element | undefined} */
  #wire;
  layer = element("div", "marks");

  /**
   * @param {Session} session
   * @param {Sheet} sheet
   */
  constructor(session, sheet) {
    this.session = session;
    this.sheet = sheet;
  }

  draw() {
    const { active, selected, breakpoints, level, showsHeat } = this.session;
    if (showsHeat) this.#drawHeat();
    for (const id of breakpoints.get(level.graph) ?? []) this.#onNode("breakpoint", id);
    if (selected !== undefined) this.#onNode("selected", selected);
    if (active !== undefined) this.#onNode("active", active);
    this.sheet.nodes.forEach((node) => this.#drawValues(node));
    this.#lightWire();

    for (const [key, mark] of this.#shown) {
      if (this.#wanted.has(key)) continue;
      mark.remove();
      this.#shown.delete(key);
    }
    this.#wanted.clear();
  }

  #drawHeat() {
    const { history, level } = this.session;
    const nodes = [...this.sheet.nodes.values()].filter((node) => !node.isComment);
    const runs = nodes.map(({ id }) => ({ id, runs: history.runsOf(level.graph, id) }));
    const most = runs.reduce((most, node) => Math.max(most, node.runs), 2);
    for (const node of runs) {
      const mark = this.#onNode(node.runs > 0 ? "heat" : "heat never", node.id);
      if (!mark || mark.firstChild) continue;
      mark.style.setProperty("--heat", String(Math.log(Math.max(1, node.runs)) / Math.log(most)));
      mark.append(element("span", "", node.runs > 0 ? `${count(node.runs)}×` : "never"));
    }
  }

  #lightWire() {
    const { level, tape } = this.session;
    const record = level.step && level.step.node === level.node ? tape.log[level.step.via] : undefined;
    this.#wire?.classList.remove("lit");
    this.#wire =
      record?.[0] === Kind.LEAVES ? this.sheet.wireFrom(tape.nodes[record[1]].id, tape.pins[record[2]]) : undefined;
    this.#wire?.classList.add("lit");
  }

  /**
   * Lists the values of its pins under a node, where they hide none of it. A constant is in the picture already.
   * @param {DrawnNode} node
   */
  #drawValues({ id, pins }) {
    const values = pins.flatMap((pin) => {
      const value = pin.isConstant ? undefined : this.session.valueOf(pin);
      return value ? [{ name: pin.name, ...value }] : [];
    });
    const mark = values.length > 0 ? this.#onNode("values", id) : undefined;
    const signature = JSON.stringify(values);
    if (!mark || this.#signatures.get(mark) === signature) return;
    this.#signatures.set(mark, signature);
    const chips = values.map(({ name, text, isFresh }) =>
      element("span", isFresh ? "chip" : "chip stale", element("i", "", name), " ", text),
    );
    mark.replaceChildren(element("div", "", ...chips));
  }

  /**
   * @param {string} kind
   * @param {string} id
   */
  #onNode(kind, id) {
    const [key, box] = [`${kind}\n${id}`, this.sheet.nodes.get(id)?.box];
    this.#wanted.add(key);
    if (box && !this.#shown.has(key)) {
      const mark = this.layer.appendChild(element("div", `on-node ${kind}`));
      mark.dataset.on = id;
      Object.assign(mark.style, {
        left: `${box.x}px`,
        top: `${box.y}px`,
        width: `${box.width}px`,
        height: `${box.height}px`,
      });
      this.#shown.set(key, mark);
    }
    return this.#shown.get(key);
  }
}
