// Building and updating elements. Strings only ever become text nodes, never markup.

export const $ = (selector) => document.querySelector(selector);

const present = (children) => children.flat(2).filter((child) => child || child === 0);

/** An element. `onclick` and the like add listeners; false and null leave an attribute out. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if ((value ?? false) !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", "data-key": label, onclick, ...attributes }, label);
}

/** A button in a notice. It goes when the notice changes, so it hands the focus to the board. */
export function offer(board, label, action, attributes) {
  const onclick = () => {
    board.focus();
    action();
  };
  return button(label, onclick, attributes);
}

/** A description list of the [label, value] rows that have a value. */
export function facts(rows) {
  const items = rows.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    items.map(([label, value]) => [h("dt", {}, label), h("dd", {}, value)]),
  );
}

const drawn = new WeakMap();

/**
 * Replace an element's children, unless they would look the same: polling must not swallow a click
 * or repeat an announcement. Focus moves to the control with the same `data-key`.
 */
export function fill(parent, ...children) {
  const fresh = h("div", {}, ...children);
  if (drawn.get(parent)?.isEqualNode(fresh)) return;
  drawn.set(parent, fresh.cloneNode(true));
  const focused = parent.contains(document.activeElement) && document.activeElement;
  parent.replaceChildren(...fresh.childNodes);
  if (!focused) return;
  const twin = parent.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  if (twin) twin.focus({ preventScroll: true });
  else focusHeading(parent.closest("dialog, .card, .view, main"));
}

/** Where the focus goes when its control has gone. */
export function focusHeading(part) {
  const heading = [...part.querySelectorAll("h1, h2")].find((each) => each.offsetParent);
  if (!heading) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
}

/** On a phone the controls are below the board, which may have scrolled out of sight. */
export const reveal = (element) => element.scrollIntoView({ block: "nearest" });

/** Put a message in a live region. The tone is "good", "warn", "bad", "busy" or none. */
export function say(notice, text = "", tone = "", ...controls) {
  notice.dataset.tone = tone;
  fill(notice, text && h("span", {}, text), controls);
}

/** Change the words of a notice, and leave its controls as they are. */
export function reword(notice, text, tone) {
  notice.dataset.tone = tone;
  notice.firstChild.textContent = text;
  drawn.delete(notice);
}

/** For a `queue`: dims a board and says so in its notice, while the server is slow. */
export const busySign = (board, notice) => (busy) => {
  setFlag(board, "aria-busy", busy);
  if (busy && notice.dataset.tone !== "busy") say(notice, "Waiting for the server…", "busy");
  if (!busy && notice.dataset.tone === "busy") say(notice);
};

export function setFlag(element, name, value) {
  if (value) element.setAttribute(name, value);
  else element.removeAttribute(name);
}

export const markCurrent = (link, current) => setFlag(link, "aria-current", current && "page");

/** Unlike `disabled`, this does not throw the keyboard's focus away. */
export const enable = (control, enabled) => setFlag(control, "aria-disabled", !enabled);

addEventListener(
  "click",
  (event) => {
    if (!event.target.closest?.("[aria-disabled]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

/** Handle keys that are pressed while a view shows, unless a field or a dialog has them. */
export function onViewKey(view, handle) {
  addEventListener("keydown", (event) => {
    const taken =
      event.target.closest?.("select, textarea, input:not([type=checkbox])") || $("dialog[open]");
    if (!view.hidden && !taken && !event.defaultPrevented) handle(event);
  });
}

export const modified = (event) => event.ctrlKey || event.metaKey || event.altKey;
