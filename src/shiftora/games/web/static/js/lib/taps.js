// A double tap or click counts once. Its second half would repeat the action, or land on whatever
// the first half has brought to that place. Only a control with `data-repeats` takes both.

const SAME_CONTROL_MS = 500;
const NEW_CONTROL_MS = 800; // the server's answer takes a moment, and then it has to be read
const FINGER_PX = 30;
const CONTROLS = "button, a, select, summary, label.check, [role=gridcell]";

let byMouse = true;
let last = null; // {control, x, y, timeStamp}
let unmeant = false;

/** A browser counts a mouse's clicks by the user's own setting, but not every one counts taps. */
function followsClosely(event, control) {
  if (byMouse) return event.detail > 1;
  const limit = control === last.control ? SAME_CONTROL_MS : NEW_CONTROL_MS;
  const distance = Math.hypot(event.x - last.x, event.y - last.y);
  return event.timeStamp - last.timeStamp < limit && distance < FINGER_PX;
}

function isUnmeant(event, control) {
  if (!(control && last && followsClosely(event, control))) return false;
  if (control === last.control) return !control.hasAttribute("data-repeats");
  // If the first control is still in its place, the finger has gone on to its neighbour.
  return !last.control?.contains(document.elementFromPoint(last.x, last.y));
}

const onCapture = (name, listener) => addEventListener(name, listener, { capture: true });

onCapture("pointerdown", (event) => {
  byMouse = event.pointerType === "mouse";
});

// A tap gives this event too, and only once. A label repeats its click on its checkbox.
onCapture("mousedown", (event) => {
  const control = event.target.closest(CONTROLS);
  unmeant = isUnmeant(event, control);
  last = { control: unmeant ? last.control : control, x: event.x, y: event.y };
  last.timeStamp = event.timeStamp;
  if (unmeant) event.preventDefault(); // so that it takes no focus and opens no list
});

onCapture("click", (event) => {
  const byKeyboard = event.detail === 0;
  if (byKeyboard || !unmeant) return;
  event.preventDefault();
  event.stopPropagation();
});
