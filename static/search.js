// Results while typing, and keyboard shortcuts, on Striver's own pages. They all work without this.
import { element } from "./answer.js";
import { address, Typeahead } from "./typeahead.js";

const COMPLETIONS = 3;

function attach(input) {
  const { form } = input;
  const parameters = {};
  for (const { name, value } of form.querySelectorAll("[type=hidden]")) (parameters[name] ??= []).push(value);
  const typeahead = new Typeahead(input, { parameters, footnote: completions, onOpen: () => setTimeout(close) });
  form.append(typeahead.panel, typeahead.status);

  async function completions(q) {
    const [, texts] = await fetch(address("suggest", { q })).then((response) => response.json()).catch(() => [q, []]);
    const links = texts.filter((text) => text.toLowerCase() !== q.trim().toLowerCase()).slice(0, COMPLETIONS).map((text) =>
      element("a", "completion", { href: address("search", { q: text, ...parameters }), dir: "auto" }, text));
    return [element("div", "completions", { role: "group", ariaLabel: "Completions" }, ...links)];
  }

  function close() {
    typeahead.settle();
    typeahead.hide();
  }

  // The results page logs the search. If a pause has logged it already, the page continues that list.
  form.addEventListener("formdata", ({ formData }) => {
    if (typeahead.isLogged) formData.set("typing", "true");
    typeahead.hide();
  });
  // Safari gives a clicked button no focus, so the visitor would seem to leave the form.
  form.querySelector("button").addEventListener("mousedown", (event) => event.preventDefault());
  form.addEventListener("focusout", ({ relatedTarget }) => {
    if (document.hasFocus() && !form.contains(relatedTarget)) close();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault(); // It would empty the box.
    input.focus();
    close();
  });
  return typeahead;
}

/** Focuses the next or the previous result, from wherever the visitor is or last was. */
function step(direction) {
  const results = [...document.querySelectorAll(".result")];
  if (direction < 0) results.reverse();
  const focused = document.activeElement;
  const from = focused === document.body ? document.querySelectorAll(".result")[history.state?.result] : focused;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = from
    ? results.find((result) => !result.contains(from) && from.compareDocumentPosition(result) & side)
    : direction > 0 && results.find((result) => result.getBoundingClientRect().top >= 0);
  if (next) next.querySelector("h2 a").focus();
}

// Listening on the document, because this script may run before the page is complete.
document.addEventListener("input", ({ target }) => {
  if (target.id === "q" && target.role !== "combobox") attach(target).search();
});
const early = document.getElementById("q");
if (early && early === document.activeElement && early.value !== early.defaultValue) attach(early).search();

// Going back brings the history's state, but not the focus.
for (const type of ["focusin", "click"]) {
  document.addEventListener(type, ({ target }) => {
    const result = [...document.querySelectorAll(".result")].indexOf(target.closest(".result"));
    if (result >= 0 && result !== history.state?.result) history.replaceState({ result }, "");
  });
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), select, textarea");
  const isCommand = event.ctrlKey || event.metaKey;
  const box = document.getElementById("q");
  if (box && (isCommand ? event.key === "k" : event.key === "/" && !isTyping)) {
    event.preventDefault();
    box.focus();
    box.select();
  } else if (!isTyping && !isCommand && !event.altKey && ["j", "k"].includes(event.key)) {
    step(event.key === "j" ? 1 : -1);
  }
});
