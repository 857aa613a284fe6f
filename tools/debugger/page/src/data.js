// What the recorder wrote into the page. `src/record` is the other side of these types.

import { byId } from "#dom";

/** @typedef {[name: string, svg: string]} Picture */
/** @typedef {[node: number, deadline: number | null]} Wait */
/** @typedef {"unseen" | "alive" | "destroyed"} Life */
/** @typedef {"line" | "warning" | "fault" | "note"} LineKind */

/**
 * A node of a graph, at one placing if that is a macro.
 * @typedef {{graph: string, id: string, placing: number | null, standard: boolean, runs: number}} PlacedNode
 */

/**
 * An actor as it was last seen.
 * @typedef {{id: number, name: string, life: Life, waits: Wait[], variables: [name: string, value: string][]}} Actor
 */

/**
 * A record of a change holds the old value. That may read like the new one, if they differ only past the cut.
 * @typedef {[kind: 0, frame: number, time: number]
 *   | [kind: 1, node: number, actor: number | null, depth: number, pin: number]
 *   | [kind: 2, node: number, actor: number | null, depth: number]
 *   | [kind: 3, depth: number]
 *   | [kind: 4, node: number, pin: number]
 *   | [kind: 5, node: number]
 *   | [kind: 6 | 7, node: number, pin: number, value: string]
 *   | [kind: 8, line: LineKind, text: string]
 *   | [kind: 9, actor: number, old: Life]
 *   | [kind: 10, actor: number, old: Wait[]]
 *   | [kind: 11, actor: number, old: string, variable: number, isWrite: 0 | 1]} LogRecord
 */

/**
 * @typedef {object} Recording
 * @property {string | null} cut What did not fit, as a sentence.
 * @property {{nodes: PlacedNode[], pins: string[]}} names
 * @property {Actor[]} actors
 * @property {LogRecord[]} log
 */

export const Kind = /** @type {const} */ ({
  FRAME: 0,
  STEP: 1,
  CALLER: 2,
  RETURNS: 3,
  LEAVES: 4,
  EVALUATES: 5,
  INPUT: 6,
  OUTPUT: 7,
  SAYS: 8,
  LIFE: 9,
  WAITS: 10,
  VARIABLE: 11,
});

/** @returns {{pictures: Picture[], recording: Recording | null}} */
export function readData() {
  return { pictures: JSON.parse(byId("pictures").textContent), recording: JSON.parse(byId("recording").textContent) };
}
