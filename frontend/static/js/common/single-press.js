// One press gives one answer. The next question appears at once, so a double tap or a held key would answer
// it unseen. Separate strokes of a key always count, however fast.

// The default double-click time of Windows, which is longer than Android's and iOS's double tap.
const DOUBLE_TAP_MS = 500;
// Two taps within this distance, about a fingertip's width, count as being in the same place.
const DOUBLE_TAP_PIXELS = 48;
const ANSWER_BUTTONS = ".actions button, [data-once]";

function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function guardAgainstDoublePresses() {
  let first = null;
  // Compare positions, not buttons: the second tap may land on a lesson or a dialog that the first one opened.
  const isSecond = (tap) =>
    first && tap.timeStamp - first.timeStamp < DOUBLE_TAP_MS && Math.hypot(tap.clientX - first.clientX, tap.clientY - first.clientY) < DOUBLE_TAP_PIXELS;

  function tapped(event) {
    // A click that a key caused has a count of 0. Undo is often meant twice, or right after a slip.
    if (!event.detail || event.target.closest("#undo")) return;
    if (isSecond(event)) swallow(event);
    else first = event.target.closest(ANSWER_BUTTONS) ? event : null;
  }

  addEventListener("click", tapped, { capture: true });
  // A held Enter presses the focused button again and again. listenForKeys() passes over other held keys.
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && swallow(event), { capture: true });
}
