// Only HTML that the server rendered is ever inserted as HTML; all else goes in as text.

export const byId = (id) => document.getElementById(id);
export const copyOf = (id) => byId(id).content.firstElementChild.cloneNode(true);

/** Handle an event on every element that matches, now or later. An error is shown in a toast. */
export function on(type, selector, handle) {
  document.addEventListener(type, async (event) => {
    const element = event.target.closest?.(selector);
    try {
      if (element) await handle(element, event);
    } catch (error) {
      toast(error.message);
    }
  });
}

let fading;
export function toast(message) {
  byId("toast").textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => byId("toast").replaceChildren(), 2500 + 40 * message.length);
}

export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // The clipboard API exists only on https and localhost.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  if (!document.execCommand("copy")) throw new Error("The browser did not allow copying.");
}

/** Scroll a box, and nothing around it, so that an element stands `share` of the way down. */
export function reveal(box, element, share) {
  const [outer, inner] = [box.getBoundingClientRect(), element.getBoundingClientRect()];
  box.scrollTop += inner.top - outer.top - share * box.clientHeight;
  if (inner.right > outer.right || inner.left < outer.left) box.scrollLeft += inner.left - outer.left - 16;
}
