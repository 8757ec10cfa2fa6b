// Small helpers that the other scripts share.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// Listens on the document, so that it also serves the elements that a refresh brings.
export function on(type, selector, handle, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listener, options);
}
