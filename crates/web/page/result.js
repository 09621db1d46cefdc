// An answer: what it means, its table of sites, and the download.

import { byId, count, element, post, showError } from "./page.js";
import { showSite } from "./site.js";

// Only these are in the document, however many sites there are.
const ROWS = 15;
const percent = (share, digits) => `${(100 * share).toFixed(digits)}%`;

function notes(summary) {
  const [target] = summary.targets;
  const lines = [`${count(summary.scored)} sites were scored on both strands, and called from probability ${target.threshold}.`];
  if (target.held_out) {
    lines.push(
      `That threshold passed ${percent(target.held_out.sensitivity, 1)} of held-out modified sites. ` +
        `False positives alone would explain about ${count(target.expected_false_positives)} of the sites here.`,
    );
  }
  lines.push(`The probabilities assume that ${percent(target.assumed_prevalence, 1)} of all sites are modified. If fewer are, they only rank the sites.`);
  for (const { rank, taxon } of target.members.filter((member) => member.rank !== "species")) {
    const through = rank === "any" ? "the modification alone" : `its ${rank}, ${taxon}`;
    lines.push(`The model has not learnt this organism, and predicts through ${through}.`);
  }
  const { ambiguous_base: ambiguous, off_contig_end: atEnds } = summary.skipped;
  if (ambiguous + atEnds > 0) {
    lines.push(`Not scored: ${count(atEnds)} sites too near an end, and ${count(ambiguous)} near a base other than A, C, G or T.`);
  }
  return lines;
}

export function showResult({ summary, window, records }, parameters, body) {
  const [{ modification, species }] = summary.targets;
  byId("headline").textContent = `${count(summary.reported)} ${modification} site${summary.reported === 1 ? "" : "s"} in ${species}`;
  byId("notes").replaceChildren(...notes(summary).map((line) => element("li", {}, line)));
  byId("download").onclick = () => download(parameters, body).catch(showError);

  records.forEach(({ sites }, record) => sites.forEach((site) => (site.record = record)));
  const sites = records.flatMap((record) => record.sites);
  let [key, direction, first, chosen] = ["probability", -1, 0, undefined];

  function choose(site) {
    chosen = site;
    showSite(records[site.record], site, { window, parameters, choose });
    draw();
  }

  function draw() {
    const row = (site) => {
      const cells = [records[site.record].name, count(site.start + 1), site.strand, site.probability.toFixed(4)];
      const onkeydown = (event) => event.key === "Enter" && choose(site);
      const properties = { className: site === chosen ? "chosen" : "", tabIndex: 0, onclick: () => choose(site), onkeydown };
      return element("tr", properties, ...cells.map((cell) => element("td", {}, cell)));
    };
    byId("rows").replaceChildren(...sites.slice(first, first + ROWS).map(row));
    byId("page").textContent = `${count(first + 1)}–${count(Math.min(first + ROWS, sites.length))} of ${count(sites.length)}`;
    byId("previous").disabled = first === 0;
    byId("next").disabled = first + ROWS >= sites.length;
  }

  function sort() {
    const order = (a, b) => (a[key] > b[key]) - (a[key] < b[key]);
    sites.sort((a, b) => direction * order(a, b) || a.record - b.record || a.start - b.start);
    for (const button of document.querySelectorAll("[data-key]")) {
      button.parentElement.ariaSort = button.dataset.key !== key ? null : direction > 0 ? "ascending" : "descending";
    }
    first = 0;
  }

  for (const button of document.querySelectorAll("[data-key]")) {
    button.onclick = () => {
      [key, direction] = [button.dataset.key, button.dataset.key === key ? -direction : 1];
      sort();
      draw();
    };
  }
  for (const [id, step] of [["previous", -ROWS], ["next", ROWS]]) {
    byId(id).onclick = () => {
      first += step;
      draw();
    };
  }

  byId("result").hidden = false;
  byId("found").hidden = sites.length === 0;
  sort();
  if (sites.length > 0) choose(sites[0]);
  byId("result").scrollIntoView();
}

async function download(parameters, body) {
  const href = URL.createObjectURL(await (await post("sites.bed", parameters, body)).blob());
  element("a", { href, download: "sites.bed" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
