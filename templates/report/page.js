const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function sortRules(table, heading) {
  const wasAscending = heading.getAttribute("aria-sort") === "ascending";
  const isFigure = heading.cellIndex > 2;
  const ascending = heading.hasAttribute("aria-sort") ? !wasAscending : !isFigure;
  all("th", table).forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator(undefined, { numeric: true });
  const entries = all("tbody tr", table).map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.key, text: cell.textContent };
  });
  const order = (a, b) => (a.key === undefined ? collator.compare(a.text, b.text) : a.key - b.key);
  // Rules without a figure go last either way.
  entries.sort((a, b) => (a.key === "") - (b.key === "") || order(a, b) * (ascending ? 1 : -1));
  const body = table.tBodies[0];
  body.replaceChildren();
  entries.forEach(({ row }) => body.append(row));
}

function clearPath() {
  all(".lit, .passed").forEach((element) => element.classList.remove("lit", "passed"));
}

// Returns the rule's line. A line covers the rules from `first` up to `end`.
function lightPath(rule) {
  let found;
  for (let list = one("#tree > ul"); list; list = found.querySelector("ul")) {
    for (found of list.children) {
      const covers = found.dataset.first <= rule && rule < found.dataset.end;
      const isTaken = covers && !found.classList.contains("rest");
      found.classList.add(isTaken ? "lit" : "passed");
      if (isTaken) break;
    }
    found.querySelector("details")?.setAttribute("open", "");
  }
  one(`#rules [data-rule="${rule}"]`).classList.add("lit");
  return found;
}

function scrollTreeTo(line) {
  const tree = one("#tree");
  const [frame, place] = [tree, line].map((element) => element.getBoundingClientRect());
  if (place.top < frame.top + 40 || place.bottom > frame.bottom) {
    tree.scrollTop += place.top - frame.top - frame.height * 0.7;
  }
}

function connectForm(form) {
  const fields = JSON.parse(one("#fields").textContent);
  const controls = all("input, select", form);
  const verdict = one("#verdict");
  const textOf = (field, control) =>
    field.choices.length ? field.choices[control.selectedIndex][1] : control.value.trim();

  function rest() {
    clearPath();
    verdict.className = "faint";
    verdict.textContent = "Fill in what you know, and its path lights up.";
  }

  function answer() {
    clearPath();
    const row = Object.fromEntries(fields.map((f, i) => [f.name, textOf(f, controls[i])]));
    try {
      const { rule, confidence } = explainCase(row);
      const line = lightPath(rule - 1);
      verdict.className = "";
      verdict.replaceChildren(...all(".answer, .then small, .reason", line).map((part) => part.cloneNode(true)));
      if (confidence !== null) {
        verdict.querySelector("small").append(`, ${(confidence * 100).toFixed(1)}% in training`);
      }
      scrollTreeTo(line);
    } catch (error) {
      verdict.className = "refused";
      verdict.textContent = error.message;
    }
  }

  form.addEventListener("input", answer);
  form.addEventListener("reset", rest);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    answer();
  });
  rest();
}

function connectTree(tree) {
  const blocks = all("details", tree);
  const openWhere = (wanted) => blocks.forEach((block, i) => (block.open = wanted(i)));
  one("#unfold").addEventListener("click", () => openWhere(() => true));
  one("#fold").addEventListener("click", () => openWhere((i) => i === 0));
  one("#more-gains").addEventListener("change", (event) => {
    tree.classList.toggle("more-gains", event.target.checked);
  });

  // Paper cannot be unfolded.
  let onScreen = [];
  addEventListener("beforeprint", () => {
    onScreen = blocks.map((block) => block.open);
    openWhere(() => true);
  });
  addEventListener("afterprint", () => openWhere((i) => onScreen[i]));
}

all("#rules th").forEach((heading) => {
  heading.addEventListener("click", () => sortRules(one("#rules"), heading));
});
all("#tree").forEach(connectTree);
all("#case").forEach(connectForm);
