// Answers what an actor, a pin or the call stack held at any moment of a tape.

import { Kind } from "#data";
import { append, countBelow, within } from "#tape";
/** @import { Actor, Life, Wait } from "#data" */
/** @import { Step, Tape } from "#tape" */

/**
 * A graph that is open: on the call stack if it has a `step`, and then `node` is where that stands in it.
 * @typedef {object} Level
 * @property {string} graph
 * @property {(node: number) => boolean} holds Tells this placing of a macro from the others.
 * @property {Step} [step]
 * @property {number} [node]
 */

/** @typedef {{text: string, isFresh: boolean}} PinValue Fresh if the call under way gave it. */

/** @typedef {{actor: Actor, index: number, old: string, next: string, isWrite: boolean}} Change Of a variable. */

export class History {
  /** By graph and id, each placing of a node. @type {Map<string, Map<string, number[]>>} */
  #placed = new Map();

  /** @param {Tape} tape */
  constructor(tape) {
    this.tape = tape;
    this.pinIds = new Map(tape.pins.map((name, index) => [name, index]));
    tape.nodes.forEach(({ graph, id }, node) => append(within(this.#placed, graph), id, node));
  }

  /**
   * @param {string} graph
   * @param {string} id
   */
  placings(graph, id) {
    return this.#placed.get(graph)?.get(id) ?? [];
  }

  /**
   * In the whole run, with what was cut.
   * @param {string} graph
   * @param {string} id
   */
  runsOf(graph, id) {
    return this.placings(graph, id).reduce((sum, node) => sum + this.tape.nodes[node].runs, 0);
  }

  /**
   * The calls and macros that a step is inside, outermost first.
   * @param {Step} innermost
   */
  stack(innermost) {
    const { nodes } = this.tape;
    /** @type {Required<Level>[]} */
    const levels = [];
    for (let step = /** @type {Step | null} */ (innermost); step; step = step.caller) {
      for (const node of this.tape.path(step.node).reverse()) {
        const { graph, placing } = nodes[node];
        levels.push({ graph, step, node, holds: (other) => nodes[other].placing === placing });
      }
    }
    return levels.reverse();
  }

  /**
   * @param {Actor} actor
   * @param {number} at
   */
  life(actor, at) {
    return /** @type {Life} */ (this.#before(actor, "life", at) ?? actor.life);
  }

  /**
   * @param {Actor} actor
   * @param {number} at
   */
  waits(actor, at) {
    return /** @type {Wait[]} */ (this.#before(actor, "waits", at) ?? actor.waits);
  }

  /**
   * @param {Actor} actor
   * @param {number} index
   * @param {number} at
   */
  variable(actor, index, at) {
    return /** @type {string} */ (this.#before(actor, index, at) ?? actor.variables[index][1]);
  }

  /**
   * What a step itself does to variables, before, between or after the calls that it makes.
   * @param {Step} step
   */
  changesOf(step) {
    /** @type {Map<string, Change>} */
    const changes = new Map();
    for (const at of step.changes) {
      const record = this.tape.log[at];
      if (record[0] !== Kind.VARIABLE) continue;
      const [, id, old, index, isWrite] = record;
      const actor = this.tape.actors.get(id);
      if (!actor) continue;
      const first = changes.get(`${id} ${index}`) ?? { actor, index, old, isWrite: isWrite === 1 };
      changes.set(`${id} ${index}`, { ...first, next: this.variable(actor, index, at + 1) });
    }
    return [...changes.values()];
  }

  /**
   * The latest value of a pin before the record `horizon`.
   * @param {Level} level
   * @param {number | null} actor
   * @param {{id: string, name: string, isOutput: boolean}} pin
   * @param {number} horizon
   * @returns {PinValue | undefined}
   */
  pinValue({ graph, holds, step }, actor, { id, name, isOutput }, horizon) {
    const { tape } = this;
    const pin = this.pinIds.get(name);
    if (pin === undefined) return;
    let [latest, fresh] = [-1, -1];
    for (const node of this.placings(graph, id).filter(holds)) {
      const records = tape.values.get(tape.pinKey(node, pin, isOutput))?.get(actor) ?? [];
      let index = countBelow(records, horizon) - 1;
      latest = Math.max(latest, records[index] ?? -1);
      // A recursive call has written to the same pin.
      while (step && records[index] >= step.callStart && tape.depths[records[index]] !== step.depth) index--;
      if (step && records[index] >= step.callStart) fresh = Math.max(fresh, records[index]);
    }
    if (latest < 0) return;
    return { text: String(tape.log[fresh >= 0 ? fresh : latest][3]), isFresh: fresh >= 0 };
  }

  /**
   * The old value in the first change from a record on, if there is one.
   * @param {Actor} actor
   * @param {number | "life" | "waits"} what
   * @param {number} at
   */
  #before(actor, what, at) {
    const records = this.tape.changes.get(actor.id)?.get(what) ?? [];
    return this.tape.log[records[countBelow(records, at)]]?.[2];
  }
}
