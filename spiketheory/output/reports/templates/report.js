const form = document.querySelector("form"), { words, kind, evidence, scope } = form.elements;
const rows = [...document.querySelectorAll("details")];
const controls = [words, kind, evidence, scope];

// A number in brackets is that equation alone. "Theorem 3.5" is one term, and any other word is one.
function terms(query) {
  const phrase = /(?:theorem|lemma|proposition|corollary|remark|definition|section|figure) (?:[a-z]\.)?[\d.]+|\S+/g;
  return query.toLowerCase().replace(/\b(?:eqs?\.|equation)/g, " ").replace(/\s+/g, " ").match(phrase) ?? [];
}

function filter() {
  const wanted = terms(words.value);
  for (const row of rows) {
    const text = row.dataset.words.toLowerCase();
    row.hidden = !(
      wanted.every(term => text.includes(term)) &&
      [kind, evidence, scope].every(control => row.dataset[control.name].includes(control.value))
    );
  }
  for (const section of document.querySelectorAll("#rows section")) {
    section.hidden = !section.querySelector("details:not([hidden])");
  }
  form.elements.shown.value = `${rows.filter(row => !row.hidden).length} of ${rows.length} rows`;
}

// Measures the formulas on show, so that the style can shrink one that is wider than its column.
function measure() {
  const pieces = [...document.querySelectorAll(":is(article, details[open]:not([hidden])) .math math:not([style])")];
  const widths = pieces.map(piece => {
    const right = Math.max(...[...piece.querySelectorAll("*")].map(part => part.getBoundingClientRect().right));
    return (right - piece.getBoundingClientRect().left) / parseFloat(getComputedStyle(piece).fontSize);
  });
  pieces.forEach((piece, i) => widths[i] > 0 && piece.style.setProperty("--width", widths[i]));
}

// Each entry of the browser's history keeps the filters, the open rows and the place.
function view() {
  return { values: controls.map(control => control.value), open: rows.map(row => row.open), top: scrollY };
}

function remember() {
  history.replaceState(view(), "");
}

function restore({ values, open, top }) {
  controls.forEach((control, i) => (control.value = values[i]));
  rows.forEach((row, i) => (row.open = open[i]));
  filter();
  measure();
  scrollTo(0, top);
}

function arrive() {
  if (history.state?.open.length === rows.length) return restore(history.state);
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target?.hidden) form.reset();
  if (rows.includes(target)) target.open = true;
  filter();
  measure();
  target?.scrollIntoView();
  remember();
}

let beforePrinting;
onbeforeprint = () => {
  beforePrinting = view();
  rows.forEach(row => (row.open = true));
  measure();
};
onafterprint = () => restore(beforePrinting);
history.scrollRestoration = "manual";
onpopstate = arrive;
onscrollend = remember;
addEventListener("click", remember, true);
addEventListener("toggle", () => (measure(), remember()), true);
form.oninput = form.onchange = () => (filter(), measure(), remember());
form.onsubmit = event => event.preventDefault();
arrive();
