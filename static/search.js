// Completion while typing, and keyboard shortcuts. Every page works without this script.
(() => {
  const PAUSE_MS = 80;

  /** Turns the search box into a combobox. */
  function complete(input) {
    const list = Object.assign(document.createElement("ul"), {
      id: "completions", className: "completions", role: "listbox", ariaLabel: "Completions", hidden: true,
    });
    input.form.append(list);
    Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
    input.setAttribute("aria-controls", list.id);
    let typed = input.value;
    let chosen = -1;
    let timer;

    function show(texts) {
      chosen = -1;
      list.replaceChildren(...texts.map((textContent, index) =>
        Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option", textContent })));
      list.hidden = !texts.length;
      input.ariaExpanded = String(!list.hidden);
      input.removeAttribute("aria-activedescendant");
    }

    function move(step) {
      const options = [...list.children];
      chosen = ((chosen + 1 + step + options.length + 1) % (options.length + 1)) - 1;
      options.forEach((option, index) => { option.ariaSelected = String(index === chosen); });
      input.value = options[chosen]?.textContent ?? typed;
      input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    }

    async function ask() {
      const response = await fetch(`${input.form.dataset.suggest}?${new URLSearchParams({ q: typed })}`);
      const [asked, texts] = response.ok ? await response.json() : [];
      if (asked === typed && document.activeElement === input) show(texts);
    }

    function refresh() {
      typed = input.value;
      clearTimeout(timer);
      timer = setTimeout(() => ask().catch(() => show([])), PAUSE_MS);
    }

    input.addEventListener("input", refresh);
    input.addEventListener("blur", () => show([]));
    input.addEventListener("keydown", (event) => {
      if (list.hidden || event.isComposing) return;
      if (event.key === "Escape") show([]);
      else if (event.key === "ArrowDown") move(1);
      else if (event.key === "ArrowUp") move(-1);
      else return;
      event.preventDefault();
    });
    // Not click: the box loses focus first, and the list is gone by then.
    list.addEventListener("mousedown", (event) => {
      if (event.target === list) return;
      input.value = event.target.textContent;
      input.form.requestSubmit();
    });
    refresh();
  }

  // Listening on the document, because this script may run before the page is complete.
  document.addEventListener("input", ({ target }) => {
    if (target.id === "q" && target.role !== "combobox") complete(target);
  });

  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { j: 1, k: -1 }[event.key];
    if (event.key === "/") {
      document.getElementById("q")?.select();
      event.preventDefault();
    } else if (step) {
      const links = [...document.querySelectorAll(".result h2 a")];
      links[links.indexOf(document.activeElement) + step]?.focus();
    }
  });
})();
