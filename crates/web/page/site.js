// One site: its place in its record, the sequence around it, and its mutagenesis map.

import { byId, count, element, post, showError } from "./page.js";

const BASES = "ACGT";
const SHOWN = 300;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(name);
let current;

export function showSite(record, site, { window, parameters, choose }) {
  current = site;
  byId("place").textContent = `${record.name}: ${count(site.start + 1)} (${site.strand})`;
  drawOverview(record, site, choose);
  drawSequence(record, site, choose);

  const flank = (window - 1) / 2;
  let bases = record.sequence.slice(site.start - flank, site.start + flank + 1);
  if (site.strand === "-") bases = [...bases].reverse().map((base) => BASES[3 - BASES.indexOf(base)]).join("");
  byId("map").replaceChildren();
  post("mutagenesis", parameters, bases)
    .then((response) => response.json())
    .then((map) => site === current && drawMap(map))
    .catch(showError);
}

// Each column has the count of its sites: the forward strand's upwards, and the reverse strand's downwards.
function drawOverview(record, site, choose) {
  const canvas = byId("overview");
  const [pen, middle, columns] = [canvas.getContext("2d"), canvas.height / 2, canvas.width / 4];
  const column = (own) => Math.floor((own.start / record.length) * columns);
  const counts = { "+": new Array(columns).fill(0), "-": new Array(columns).fill(0) };
  for (const own of record.sites) counts[own.strand][column(own)] += 1;
  const step = middle / Math.max(...counts["+"], ...counts["-"]);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  for (const [strand, name, sign] of [["+", "--plus", -1], ["-", "--minus", 1]]) {
    pen.fillStyle = colour(name);
    counts[strand].forEach((sites, x) => pen.fillRect(4 * x, middle, 4, sign * sites * step));
  }
  pen.fillStyle = colour("--ink");
  pen.fillRect(4 * column(site), 0, 4, canvas.height);
  canvas.onclick = (event) => {
    const distance = (own) => Math.abs(own.start - (event.offsetX / canvas.clientWidth) * record.length);
    choose(record.sites.reduce((nearest, own) => (distance(own) < distance(nearest) ? own : nearest)));
  };
}

function drawSequence(record, site, choose) {
  const first = 10 * Math.floor(Math.max(0, Math.min(site.start - SHOWN / 2, record.length - SHOWN + 9)) / 10);
  const last = Math.min(first + SHOWN, record.length);
  const near = new Map(record.sites.filter((own) => own.start >= first && own.start < last).map((own) => [own.start, own]));
  const letter = (base, position) => {
    const own = near.get(position);
    if (!own) return base;
    const className = `${own.strand === "+" ? "plus" : "minus"} ${own === site ? "chosen" : ""}`;
    return element("button", { className, title: `${count(position + 1)}: ${own.probability}`, onclick: () => choose(own) }, base);
  };
  const blocks = [];
  for (let start = first; start < last; start += 10) {
    const letters = [...record.sequence.slice(start, start + 10)].map((base, offset) => letter(base, start + offset));
    blocks.push(element("div", {}, element("small", {}, count(start + 1)), ...letters));
  }
  byId("sequence").replaceChildren(...blocks);
}

function drawMap({ sequence, changes }) {
  const largest = Math.max(1e-6, ...changes.flat().map(Math.abs));
  const flank = (sequence.length - 1) / 2;
  const cell = (change, position, base) => {
    const made = element("td", { title: `${base} at ${position - flank}: ${change > 0 ? "+" : ""}${change.toFixed(4)}` });
    made.style.background = `rgb(${change < 0 ? "33 102 172" : "178 24 43"} / ${Math.abs(change) / largest})`;
    made.textContent = sequence[position] === base ? "·" : "";
    return made;
  };
  const own = [...sequence].map((base, position) => element("th", { className: position === flank ? "chosen" : "" }, base));
  const rows = [...BASES].map((base, code) =>
    element("tr", {}, element("th", {}, base), ...changes.map((four, position) => cell(four[code], position, base))),
  );
  byId("map").replaceChildren(element("table", {}, element("tr", {}, element("th", {}), ...own), ...rows));
  byId("map").scrollLeft = (byId("map").scrollWidth - byId("map").clientWidth) / 2;
  byId("scale").textContent =
    `The site's own strand, 5′ to 3′. Putting a row's base in lowers the probability (blue) or raises it (red), by up to ${largest.toFixed(3)}.`;
}
