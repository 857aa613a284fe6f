// The controls that move through time: playing, running to a breakpoint, and the two sliders.

import { byId, count, inputById, seconds } from "#dom";
/** @import { Direction, Moves } from "#moves" */
/** @import { Session } from "#session" */
/** @import { Step } from "#tape" */

export class Transport {
  /** The request for the next animation frame, while playing. @type {number | undefined} */
  #playing;
  /** Where playing last went. Any other move stops it. @type {Step | undefined} */
  #played;

  /**
   * @param {Session} session
   * @param {Moves} moves
   */
  constructor(session, moves) {
    this.session = session;
    this.moves = moves;
    const [frames, steps] = [inputById("frame"), inputById("step")];
    frames.max = String(session.tape.frames.length - 1);
    frames.addEventListener("input", () => this.#scrub(session.tape.frames[frames.valueAsNumber].firstStep, 1));
    steps.addEventListener("input", () => {
      this.#scrub(steps.valueAsNumber, steps.valueAsNumber < session.step.index ? -1 : 1);
    });
    session.onChange(() => this.#draw());
  }

  /**
   * To the nearest breakpoint, or else as far as the recording goes.
   * @param {Direction} direction
   */
  run(direction) {
    this.session.goTo(this.moves.breakpoint(direction) ?? this.end(direction));
  }

  /** @param {Direction} direction */
  end(direction) {
    return direction > 0 ? this.session.tape.steps.at(-1) : this.moves.near(0);
  }

  togglePlaying() {
    if (this.#playing !== undefined) return this.#pause();
    const { session, moves } = this;
    if (session.step.node === null) session.goTo(this.end(-1));
    let [then, owed, time] = [performance.now(), 0, session.step.frame.time];
    /** @param {number} now */
    const advance = (now) => {
      const [elapsed, speed] = [Math.max(0, now - then) / 1000, Number(inputById("speed").value)];
      /** @type {Step | undefined} */
      let target = session.step;
      if (speed > 0) {
        for (owed += elapsed * speed; target && owed >= 1; owed--) target = moves.next(1, target) ?? this.end(1);
        time = target?.frame.time ?? time;
      } else {
        time += elapsed;
        target = time > (this.end(1)?.frame.time ?? 0) ? this.end(1) : moves.atTime(time);
      }
      then = now;
      this.#playing = requestAnimationFrame(advance);
      if (target && target.index > session.step.index) this.#playTo(target);
    };
    this.#played = session.step;
    this.#playing = requestAnimationFrame(advance);
    byId("play").ariaPressed = "true";
  }

  /** @param {Step} target */
  #playTo(target) {
    const stop = this.moves.breakpoint(1);
    this.#played = stop && stop.index <= target.index ? stop : target;
    this.session.goTo(this.#played);
    if (this.#played === stop || target.node === null) this.#pause();
  }

  #pause() {
    if (this.#playing !== undefined) cancelAnimationFrame(this.#playing);
    this.#playing = undefined;
    byId("play").ariaPressed = "false";
  }

  /**
   * @param {number} index
   * @param {Direction} direction
   */
  #scrub(index, direction) {
    this.session.goTo(this.moves.near(index, direction));
  }

  #draw() {
    const { step, tape, showsHeat } = this.session;
    const { frame } = step;
    if (step !== this.#played) this.#pause();
    const last = (tape.frames[frame.index + 1]?.firstStep ?? tape.steps.length) - 1;
    Object.assign(inputById("step"), { min: frame.firstStep, max: last, value: step.index });
    inputById("frame").value = String(frame.index);
    byId("frame-now").textContent = `Frame ${count(frame.number)} · ${seconds(frame.time)}`;
    const place = `Step ${count(step.index + 1)} of ${count(tape.steps.length - 1)}`;
    byId("step-now").textContent = step.node === null ? "End of the recording" : place;
    byId("heat").ariaPressed = String(showsHeat);
  }
}
