// Works out which step each way of moving leads to. Changes nothing.

import { countBelow } from "#tape";
/** @import { Session } from "#session" */
/** @import { Step, Tape } from "#tape" */

/** @typedef {1 | -1} Direction */

/**
 * The first step after `from` that passes a test.
 * @param {Tape} tape
 * @param {number} from
 * @param {Direction} direction
 * @param {(step: Step) => boolean} test
 */
function scan({ steps }, from, direction, test) {
  for (let index = from + direction; index >= 0 && index < steps.length; index += direction) {
    if (test(steps[index])) return steps[index];
  }
}

/**
 * Whether a step is beyond all that `from` runs at `level` or deeper.
 * @param {Step} step
 * @param {Step} from
 * @param {number} level
 */
function isOutside(step, from, level) {
  return step.level < level || step.entryStart !== from.entryStart;
}

/**
 * The record by which a step, with all that it calls, is over.
 * @param {Tape} tape
 * @param {Step} from
 */
export function completion(tape, from) {
  return (scan(tape, from.index, 1, (step) => isOutside(step, from, from.level + 1)) ?? from).at;
}

export class Moves {
  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.tape = session.tape;
  }

  /**
   * @param {Direction} direction
   * @param {Step} [from]
   */
  next(direction, from = this.session.step) {
    return this.#find(from.index, direction);
  }

  /** @param {Direction} direction */
  over(direction) {
    const from = this.session.step;
    return this.#find(from.index, direction, (step) => isOutside(step, from, from.level + 1));
  }

  /** @param {Direction} direction */
  out(direction) {
    const from = this.session.step;
    return this.#find(from.index, direction, (step) => isOutside(step, from, from.level));
  }

  /** @param {Direction} direction */
  frame(direction) {
    const { frame, index } = this.session.step;
    const found = this.#find(index, direction, (step) => step.frame !== frame);
    return found && this.near(found.frame.firstStep);
  }

  /**
   * The first step to stop at from an index on, or else the last before it.
   * @param {number} index
   * @param {Direction} [direction]
   */
  near(index, direction = 1) {
    return this.#find(index - direction, direction) ?? this.#find(index, direction > 0 ? -1 : 1);
  }

  /**
   * The nearest step that runs a node with a breakpoint.
   * @param {Direction} direction
   */
  breakpoint(direction) {
    const { session, tape } = this;
    let nearest = Infinity;
    for (const [graph, ids] of session.breakpoints) {
      for (const node of [...ids].flatMap((id) => session.history.placings(graph, id))) {
        for (const index of tape.runs.get(node) ?? []) {
          const distance = (index - session.step.index) * direction;
          if (distance > 0 && distance < nearest && this.#isPicked(tape.steps[index])) nearest = distance;
        }
      }
    }
    return /** @type {Step | undefined} */ (tape.steps[session.step.index + nearest * direction]);
  }

  /**
   * The first step of the last frame that had begun by a time.
   * @param {number} time
   */
  atTime(time) {
    const { frames } = this.tape;
    const times = frames.map((frame) => frame.time);
    return this.near(frames[Math.max(0, countBelow(times, time) - 1)].firstStep);
  }

  /**
   * @param {number} from
   * @param {Direction} direction
   * @param {(step: Step) => boolean} [test]
   */
  #find(from, direction, test = () => true) {
    const open = this.session.level.graph;
    /** @param {Step} step */
    const isShown = (step) => {
      const node = step.node === null ? null : this.tape.nodes[step.node];
      return !node || ((!node.standard || node.graph === open) && this.#isPicked(step));
    };
    return scan(this.tape, from, direction, (step) => test(step) && isShown(step));
  }

  /** @param {Step} step */
  #isPicked(step) {
    return !this.session.picked || step.actor === this.session.picked.id;
  }
}
