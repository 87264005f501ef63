// Turns a selection in the document's text into a ticked place of the form.

const article = document.getElementById("text");
const places = document.getElementById("places");
// The server counts code points, and the browser UTF-16 units.
const characters = [...article.textContent];
const LEAD = 40;
const SETTLED_MILLISECONDS = 1800;

const bounds = (box) => box.value.split(":").map(Number);
const words = (start, end) => characters.slice(Math.max(start, 0), end).join("");
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const kind = (at) => [/\p{Nd}/u, /[\p{Lu}\p{Ll}]/u].findIndex((it) => it.test(characters[at] ?? ""));
const isInWord = (at) => kind(at) >= 0 && kind(at) === kind(at - 1);

function offset(node, within) {
  const before = document.createRange();
  before.setStart(article, 0);
  before.setEnd(node, within);
  return Math.min([...before.toString()].length, characters.length);
}

function paint() {
  const spans = [...places.querySelectorAll(":checked")].map(bounds).sort((a, b) => a[0] - b[0]);
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans) {
    pieces.push(words(done, start), element("mark", { textContent: words(start, end) }));
    done = end;
  }
  article.replaceChildren(...pieces, words(done));
}

function takeSelection() {
  const selection = getSelection();
  const range = selection.rangeCount && selection.getRangeAt(0);
  if (!range || range.collapsed || !article.contains(range.startContainer)) return;
  let start = offset(range.startContainer, range.startOffset);
  let end = offset(range.endContainer, range.endOffset);
  while (start < end && !characters[start].trim()) start++;
  while (start < end && !characters[end - 1].trim()) end--;
  if (start === end) return;
  while (isInWord(start)) start--;
  while (isInWord(end)) end++;
  for (const box of places.querySelectorAll("input")) {
    const [from, to] = bounds(box);
    if (from < end && start < to) box.parentElement.remove();
  }
  const [label, text] = [element("label"), element("span", { dir: "auto" })];
  const lead = words(start - LEAD, start).split("\n").pop();
  text.append(
    element("span", { className: "muted", textContent: [...lead].length < LEAD ? lead : `…${lead}` }),
    element("b", { textContent: words(start, end) }),
  );
  const box = { type: "checkbox", name: "span", value: `${start}:${end}`, checked: true };
  label.append(element("input", box), text);
  places.append(label);
  places.hidden = false;
  places.scrollTop = places.scrollHeight;
  selection.removeAllRanges();
  paint();
}

// A finger or a keyboard never says when its selection is done, so that is taken once it rests.
let [isDragging, timer] = [false, 0];
document.addEventListener("mousedown", () => (isDragging = true));
document.addEventListener("mouseup", () => {
  isDragging = false;
  takeSelection();
});
document.addEventListener("selectionchange", () => {
  clearTimeout(timer);
  timer = setTimeout(() => isDragging || takeSelection(), SETTLED_MILLISECONDS);
});
places.form.addEventListener("submit", takeSelection);
places.addEventListener("change", paint);
document.getElementById("how").hidden = false;
