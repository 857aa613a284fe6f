// Lays what the run adds over the open picture: the active node and wire, values, breakpoints and heat.

import { Kind } from "#data";
import { count, element } from "#dom";
/** @import { Session } from "#session" */
/** @import { Box, Pin, Sheet } from "#sheet" */

export class Marks {
  /** Each mark that is shown, by what it is on and its kind. Reusing them keeps a step quick. @type {Map<string, HTMLElement>} */
  #shown = new Map();
  /** Those that the drawing under way has asked for. @type {Set<string>} */
  #wanted = new Set();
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
    for (const node of this.sheet.nodes.values()) node.pins.forEach((pin) => this.#onPin(pin));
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
    const runs = [...this.sheet.nodes.keys()].map((id) => ({ id, runs: history.runsOf(level.graph, id) }));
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
   * @param {string} kind
   * @param {string} id
   */
  #onNode(kind, id) {
    const node = this.sheet.nodes.get(id);
    return node && this.#mark(`on-node ${kind}`, id, "", node.box);
  }

  /** @param {Pin} pin */
  #onPin(pin) {
    const value = this.session.valueOf(pin);
    if (!value) return;
    const mark = this.#mark(`on-pin ${pin.isOutput ? "out" : "in"}`, pin.id, pin.name, pin.box);
    const label = mark.firstElementChild ?? mark.appendChild(element("span", ""));
    if (label.textContent !== value.text) label.textContent = value.text;
    mark.classList.toggle("stale", !value.isFresh);
  }

  /**
   * @param {string} className
   * @param {string} id
   * @param {string} pin
   * @param {Box} box
   */
  #mark(className, id, pin, { x, y, width, height }) {
    const key = `${className}\n${pin}\n${id}`;
    this.#wanted.add(key);
    let mark = this.#shown.get(key);
    if (!mark) {
      mark = this.layer.appendChild(element("div", className));
      Object.assign(mark.dataset, { on: id, onPin: pin });
      Object.assign(mark.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
      this.#shown.set(key, mark);
    }
    return mark;
  }
}
