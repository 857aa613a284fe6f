// Where the reader is in the graphs and in the run, and what they have chosen. Never touches the document.

import { History } from "#history";
import { completion } from "#moves";
import { Tape } from "#tape";
/** @import { Actor, Recording } from "#data" */
/** @import { Level } from "#history" */
/** @import { Pin, Sheet } from "#sheet" */
/** @import { Step } from "#tape" */

/** @type {Recording} */
const NO_RUN = { cut: null, names: { nodes: [], pins: [] }, actors: [], log: [] };

/** @typedef {(node?: string) => void} Listener It is told of a node to bring into sight. */

export class Session {
  /** By graph, the ids of nodes. @type {Map<string, Set<string>>} */
  breakpoints = new Map();
  /** The only actor whose steps are stopped at. @type {Actor | null} */
  picked = null;
  /** A node of the open graph. @type {string | undefined} */
  selected;
  showsHeat = false;
  /** @type {Listener[]} */
  #listeners = [];

  /**
   * @param {Map<string, Sheet>} sheets
   * @param {Recording | null} recording
   */
  constructor(sheets, recording) {
    this.sheets = sheets;
    this.tape = new Tape(recording ?? NO_RUN);
    this.history = new History(this.tape);
    this.step = this.tape.steps[0];
    /** @type {Required<Level>[]} */
    this.stack = [];
    /** The way to the open graph, which is the last. @type {Level[]} */
    this.trail = [{ graph: [...sheets.keys()][0] ?? "", holds: () => true }];
    /** The record by which the step's own node has read and given its values. */
    this.completion = 0;
  }

  get level() {
    return this.trail[this.trail.length - 1];
  }

  get sheet() {
    return this.sheets.get(this.level.graph);
  }

  /** The id of the node of the open graph that is running. */
  get active() {
    return this.level.node === undefined ? undefined : this.tape.nodes[this.level.node].id;
  }

  /** The actor whose variables are shown: the picked one, or else the Self of the open call or of the latest step. */
  get actor() {
    const step = this.level.step ?? (this.step.node === null ? this.tape.steps.at(-2) : this.step);
    return this.picked ?? this.tape.actors.get(step?.actor ?? -1);
  }

  /** @param {Pin} pin Of the open graph. */
  valueOf(pin) {
    const { level, step } = this;
    const isOwn = level.node === step.node && level.step === step && pin.id === this.active;
    const horizon = isOwn ? this.completion : step.end;
    return this.history.pinValue(level, level.step ? level.step.actor : (this.actor?.id ?? null), pin, horizon);
  }

  /** @param {Listener} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /**
   * Follows execution to a step's graph.
   * @param {Step | undefined} step
   */
  goTo(step) {
    if (!step) return;
    this.step = step;
    this.completion = completion(this.tape, step);
    this.stack = this.history.stack(step);
    this.#show(this.stack.length > 0 ? this.stack : this.trail.map(({ graph, holds }) => ({ graph, holds })));
  }

  /**
   * As `goTo`, but stays outside the standard macros.
   * @param {Step} step
   */
  goToOwn(step) {
    this.goTo(step);
    const own = this.stack.findLastIndex(({ node }) => !this.tape.nodes[node].standard);
    if (own >= 0) this.openCall(own);
  }

  /** @param {number} index In the stack. */
  openCall(index) {
    this.#show(this.stack.slice(0, index + 1));
  }

  /** @param {number} index In the trail. */
  backTo(index) {
    if (index >= 0) this.#show(this.trail.slice(0, index + 1));
  }

  /**
   * @param {string} graph
   * @param {string} [id] A node to select.
   */
  open(graph, id) {
    const call = this.stack.findLastIndex((level) => level.graph === graph);
    this.#show(call >= 0 ? this.stack.slice(0, call + 1) : [{ graph, holds: () => true }], id);
  }

  /** @param {string | undefined} id A node that may call a function or place a macro. */
  openNode(id) {
    const graph = this.sheet?.nodes.get(id ?? "")?.opens;
    if (id === undefined || !graph || !this.sheets.has(graph)) return;
    const { level, trail } = this;
    if (id === this.active && this.stack[trail.length]?.graph === graph) return this.openCall(trail.length);
    const placings = this.history.placings(level.graph, id).filter(level.holds);
    /** @param {number} node */
    const holds = (node) => {
      const { placing } = this.tape.nodes[node];
      return placing === null || placings.includes(placing);
    };
    this.#show([...trail, { graph, holds }]);
  }

  /** @param {string | undefined} id */
  select(id) {
    this.selected = id;
    this.#tell();
  }

  /** @param {Actor | null} actor */
  pick(actor) {
    this.picked = actor;
    this.#tell();
  }

  toggleHeat() {
    this.showsHeat = !this.showsHeat;
    this.#tell();
  }

  /**
   * @param {string} graph
   * @param {string | undefined} id
   */
  toggleBreakpoint(graph, id) {
    if (id === undefined) return;
    const ids = this.breakpoints.get(graph) ?? new Set();
    if (!ids.delete(id)) ids.add(id);
    this.breakpoints.set(graph, ids);
    this.#tell();
  }

  /**
   * @param {Level[]} trail
   * @param {string} [selected]
   */
  #show(trail, selected) {
    this.trail = trail;
    this.selected = selected;
    this.#tell(selected ?? this.active);
  }

  /** @param {string} [node] */
  #tell(node) {
    for (const listener of this.#listeners) listener(node);
  }
}
