// Pans and zooms one element inside another. It only sets a transform, so that nothing is laid out or drawn anew.

/** @import { Box } from "#sheet" */

const LEAST_SCALE = 0.01;
const MOST_SCALE = 4;
/** Below this, text cannot be read. */
const LEGIBLE_SCALE = 0.6;
const READING_SCALE = 0.8;
/** The most that fitting enlarges a small graph. */
const FITTED_SCALE = 1.15;
/** In pixels: the room that is left around what is shown, and the move that turns a click into a drag. */
const [MARGIN, SLACK] = [40, 4];

/** @typedef {{x: number, y: number, scale: number}} Pose */

export class Camera {
  /** @type {Pose} */
  pose = { x: 0, y: 0, scale: 1 };
  /** Whether the latest press was a drag, and so no click. */
  hasDragged = false;
  #settling = 0;

  /**
   * @param {HTMLElement} port
   * @param {HTMLElement} plane
   */
  constructor(port, plane) {
    this.port = port;
    this.plane = plane;
    port.addEventListener("pointerdown", (press) => this.#drag(press));
    port.addEventListener("wheel", (wheel) => this.#roll(wheel), { passive: false });
  }

  /** @param {Pose} pose */
  set(pose) {
    this.pose = pose;
    this.plane.style.transform = `translate(${pose.x}px, ${pose.y}px) scale(${pose.scale})`;
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.set({ ...this.pose, x: this.pose.x + right, y: this.pose.y + down });
  }

  /**
   * Keeps one point of the port still.
   * @param {number} factor
   */
  zoom(factor, left = this.port.clientWidth / 2, top = this.port.clientHeight / 2) {
    const { x, y, scale: old } = this.pose;
    const scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, old * factor));
    this.set({ x: left - ((left - x) * scale) / old, y: top - ((top - y) * scale) / old, scale });
  }

  /** @param {Box} box */
  fit(box) {
    const { clientWidth, clientHeight } = this.port;
    const scale = Math.min(FITTED_SCALE, (clientWidth - MARGIN) / box.width, (clientHeight - MARGIN) / box.height);
    this.#centre(box, box, Math.max(LEAST_SCALE, scale));
  }

  /**
   * Moves only if a box is out of sight or too small to read.
   * @param {Box} box
   * @param {Box} whole
   */
  reveal(box, whole) {
    const { x, y, scale } = this.pose;
    const [left, top] = [x + box.x * scale, y + box.y * scale];
    const [right, bottom] = [left + box.width * scale, top + box.height * scale];
    const isInSight =
      left >= 0 && top >= 0 && right <= this.port.clientWidth && bottom <= this.port.clientHeight - MARGIN;
    if (scale < LEGIBLE_SCALE) this.#centre(box, whole, READING_SCALE);
    else if (!isInSight) this.#centre(box, whole, scale);
  }

  /**
   * As nearly as it can without showing the emptiness beyond the whole.
   * @param {Box} box
   * @param {Box} whole
   * @param {number} scale
   */
  #centre(box, whole, scale) {
    /** @type {(room: number, middle: number, length: number) => number} */
    const offset = (room, middle, length) => {
      const spare = room - length * scale;
      return spare > 0 ? spare / 2 : Math.min(0, Math.max(spare - MARGIN, room / 2 - middle * scale));
    };
    const x = offset(this.port.clientWidth, box.x + box.width / 2, whole.width);
    this.set({ x, y: offset(this.port.clientHeight, box.y + box.height / 2, whole.height), scale });
  }

  /** @param {PointerEvent} press */
  #drag(press) {
    this.hasDragged = false;
    if (press.button > 1) return;
    const [start, held] = [this.pose, new AbortController()];
    /** @param {PointerEvent} move */
    const follow = (move) => {
      const [right, down] = [move.clientX - press.clientX, move.clientY - press.clientY];
      this.hasDragged ||= Math.hypot(right, down) > SLACK;
      if (!this.hasDragged) return;
      this.#keepMoving();
      this.set({ ...this.pose, x: start.x + right, y: start.y + down });
    };
    addEventListener("pointermove", follow, { signal: held.signal });
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => held.abort(), { signal: held.signal });
  }

  /** @param {WheelEvent} wheel */
  #roll(wheel) {
    wheel.preventDefault();
    this.#keepMoving();
    const { x, y } = this.port.getBoundingClientRect();
    const pixels = wheel.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? wheel.deltaY : wheel.deltaY * 30;
    this.zoom(Math.exp(-pixels / 500), wheel.clientX - x, wheel.clientY - y);
  }

  /** While it moves, the plane is a layer that the browser only shifts. At rest it is drawn anew, so that it is sharp. */
  #keepMoving() {
    this.plane.style.willChange = "transform";
    clearTimeout(this.#settling);
    this.#settling = window.setTimeout(() => (this.plane.style.willChange = ""), 300);
  }
}
