// Reads the log once, and indexes it so that any moment can be shown without replaying it.

import { Kind } from "#data";
/** @import { LineKind, Recording } from "#data" */

/**
 * Control entering a node. The last step of a tape has no node: it is the end of the recording.
 * @typedef {object} Step
 * @property {number} index Among the steps; -1 for a caller from before the cut.
 * @property {number} at Its record.
 * @property {number} end The record by which it is over, with all the calls that it makes.
 * @property {number[]} changes The records of the variables that it changes itself, and not in those calls.
 * @property {number | null} node
 * @property {string} pin
 * @property {number | null} actor
 * @property {number} depth Of calls.
 * @property {number} level How many calls and macros it is inside.
 * @property {Step | null} caller
 * @property {number} callStart The record at which its call began.
 * @property {number} entryStart The same for its entry from outside.
 * @property {number} via The record of the exec output that led here, or -1.
 * @property {Frame} frame
 */

/** @typedef {{number: number, time: number, index: number, firstStep: number}} Frame */
/** @typedef {{kind: LineKind, text: string, frame: Frame, at: number, step: number}} Line */

export class Tape {
  /** @type {Step[]} */
  steps = [];
  /** Those in which something ran. @type {Frame[]} */
  frames = [];
  /** @type {Line[]} */
  lines = [];
  /** By node, the steps that ran it, as their own node or a pure one. @type {Map<number, number[]>} */
  runs = new Map();
  /** By `pinKey` and actor, the records of a pin's values. @type {Map<number, Map<number | null, number[]>>} */
  values = new Map();
  /** By actor, and by variable, life or waits, the records of changes. @type {Map<number, Map<number | string, number[]>>} */
  changes = new Map();
  /** The steps under way at the record being read. @type {Step[]} */
  #calls = [];
  /** @type {Frame} */
  #frame = { number: 0, time: 0, index: -1, firstStep: 0 };
  #via = -1;

  /** @param {Recording} recording */
  constructor({ log, names, actors }) {
    this.log = log;
    this.nodes = names.nodes;
    this.pins = names.pins;
    this.actors = new Map(actors.map((actor) => [actor.id, actor]));
    /** By record, the depth of the call that it is in. */
    this.depths = new Uint32Array(log.length);
    for (let at = 0; at < log.length; at++) this.#read(at);
    this.#returnTo(-1, log.length);
    this.#addStep(this.#enter(log.length, null, null, 0, ""));
  }

  /**
   * @param {number} node
   * @param {number} pin
   * @param {boolean} isOutput
   */
  pinKey(node, pin, isOutput) {
    return (node * this.pins.length + pin) * 2 + Number(isOutput);
  }

  /**
   * The nodes that placed the macros which a node is in, outermost first, and then the node.
   * @param {number | null} node
   * @returns {number[]}
   */
  path(node) {
    return node === null ? [] : [...this.path(this.nodes[node].placing), node];
  }

  /** @param {number} at */
  #read(at) {
    const record = this.log[at];
    const running = this.#calls.at(-1);
    const step = Math.max(0, running?.index ?? this.steps.length - 1);
    this.depths[at] = running?.depth ?? 0;
    switch (record[0]) {
      case Kind.FRAME:
        if (record[1] !== this.#frame.number || record[2] !== this.#frame.time) {
          this.#frame = { number: record[1], time: record[2], index: -1, firstStep: this.steps.length };
        }
        return;
      case Kind.STEP:
        return this.#addStep(this.#enter(at, record[1], record[2], record[3], this.pins[record[4]]));
      case Kind.CALLER:
        if (this.steps.length === 0) this.#enter(at, record[1], record[2], record[3], "");
        return;
      case Kind.RETURNS:
        return this.#returnTo(record[1], at);
      case Kind.LEAVES:
        this.#via = at;
        return;
      case Kind.EVALUATES:
        return append(this.runs, record[1], step);
      case Kind.INPUT:
      case Kind.OUTPUT: {
        const key = this.pinKey(record[1], record[2], record[0] === Kind.OUTPUT);
        return append(within(this.values, key), running?.actor ?? null, at);
      }
      case Kind.SAYS:
        this.lines.push({ kind: record[1], text: record[2], frame: this.#frame, at, step });
        return;
      case Kind.LIFE:
        return append(within(this.changes, record[1]), "life", at);
      case Kind.WAITS:
        return append(within(this.changes, record[1]), "waits", at);
      case Kind.VARIABLE:
        running?.changes.push(at);
        return append(within(this.changes, record[1]), record[3], at);
    }
  }

  /**
   * @param {number} at
   * @param {number | null} node
   * @param {number | null} actor
   * @param {number} depth
   * @param {string} pin
   */
  #enter(at, node, actor, depth, pin) {
    const before = this.#calls.at(-1);
    this.#returnTo(depth - 1, at);
    const caller = this.#calls.at(-1) ?? null;
    const macros = this.path(node).length - 1;
    // An event or an `Entry` starts a call, even straight after another as deep, as a dispatcher makes them.
    const goesOn = before?.depth === depth && (pin !== "" || macros > 0);
    const callStart = goesOn ? before.callStart : at;
    const entryStart = caller?.entryStart ?? callStart;
    const level = (caller ? caller.level + 1 : 0) + macros;
    const via = pin === "" ? -1 : this.#via;
    /** @type {Step} */
    const step = {
      index: -1,
      at,
      end: at,
      changes: [],
      node,
      pin,
      actor,
      depth,
      level,
      caller,
      callStart,
      entryStart,
      via,
      frame: this.#frame,
    };
    this.#calls.push(step);
    return step;
  }

  /** @param {Step} step */
  #addStep(step) {
    step.index = this.steps.push(step) - 1;
    if (step.node !== null) append(this.runs, step.node, step.index);
    if (step.frame.index < 0) step.frame.index = this.frames.push(step.frame) - 1;
  }

  /**
   * Ends the steps that are deeper than `depth`.
   * @param {number} depth
   * @param {number} at
   */
  #returnTo(depth, at) {
    for (let step = this.#calls.at(-1); step && step.depth > depth; step = this.#calls.at(-1)) {
      step.end = at;
      this.#calls.pop();
    }
  }
}

/**
 * How many of some ascending numbers are less than `bound`.
 * @param {number[]} sorted
 * @param {number} bound
 */
export function countBelow(sorted, bound) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @template Key, Item
 * @param {Map<Key, Item[]>} lists
 * @param {Key} key
 * @param {Item} item
 */
export function append(lists, key, item) {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/**
 * @template Outer, Key, Item
 * @param {Map<Outer, Map<Key, Item>>} maps
 * @param {Outer} key
 */
export function within(maps, key) {
  let map = maps.get(key);
  if (!map) maps.set(key, (map = new Map()));
  return map;
}
