// Merges newer HTML into the page, and leaves alone what belongs to the reader.
//
// A form follows the server whole or not at all. Its hidden fields say what its reader saw, so they must never be
// newer or older than the visible ones. The content of a `data-keep` element is never touched.

import { all, on } from "./dom.js";
import { holdsText } from "./hold.js";

const FIELDS = "input, select, textarea";

function isUnsaved(field) {
  if (field.matches("[hx-post]")) return field.matches(".htmx-request");
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  if (field.matches("select")) return field.selectedIndex !== Math.max([...field.options].findIndex((each) => each.defaultSelected), 0);
  return field.value !== field.defaultValue;
}

function fieldsInUse(target, next) {
  const stays = (field) => !field.id || next.querySelector(`#${CSS.escape(field.id)}`);
  const unsaved = all(FIELDS, target).filter(isUnsaved).filter(stays);
  const forms = new Set(unsaved.map((field) => field.form));
  return new Set([...unsaved, ...[...forms].flatMap((form) => [...(form?.elements ?? [])])]);
}

function belongsToReader(attribute, element, inUse) {
  if (["value", "checked", "selected"].includes(attribute)) return inUse.has(element.closest(FIELDS));
  if (attribute === "class") return element.matches(".working, .htmx-request");
  if (attribute === "aria-current") return element.matches("[data-row]");
  return ["open", "tabindex", "aria-pressed"].includes(attribute);
}

function mayChange(old, next) {
  if (old instanceof Text) return old.data === next.data || !holdsText(old);
  return !(old.dataset?.keep !== undefined && old.id === next.id);
}

// A row that moves takes its nodes along, but not the selection in them. Returns what puts that back.
function rememberSelection() {
  const selection = getSelection();
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = selection;
  const within = (node, offset) => [node, Math.min(offset, node.length ?? node.childNodes.length)];
  return () => {
    if (isCollapsed || !anchorNode.isConnected || !focusNode.isConnected) return;
    selection.setBaseAndExtent(...within(anchorNode, anchorOffset), ...within(focusNode, focusOffset));
  };
}

export function merge(target, next) {
  const inUse = fieldsInUse(target, next);
  const focusedRow = document.activeElement.closest("[data-row]");
  const restoreSelection = rememberSelection();
  Idiomorph.morph(target, [...next.childNodes], {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed: mayChange,
      beforeAttributeUpdated: (name, element) => !belongsToReader(name, element, inUse),
    },
  });
  restoreSelection();
  htmx.process(target);
  if (focusedRow?.isConnected && document.activeElement === document.body) {
    // The button that had the focus is gone, so its row takes over.
    focusedRow.tabIndex = -1;
    focusedRow.focus({ preventScroll: true });
  }
}

// Once a form has been carried out, or refused as out of date, it follows the server again.
on("htmx:afterRequest", "[data-live] form[hx-post]", (form, { detail }) => {
  if (detail.successful || detail.xhr.status === 409) form.reset();
});
