// The form: from what was pasted or chosen to a request.

import { byId, element, post, showError } from "./page.js";
import { showResult } from "./result.js";

const { organisms, limits } = await (await fetch("api/v1/models")).json();
const distinct = (pairs, key) => [...new Set(pairs.map((pair) => pair[key]))].sort();
const options = (values) => values.map((value) => element("option", { value }, value));

const species = distinct(organisms, "species");
byId("trained").append(...options(species));
byId("modification").append(...options(distinct(organisms, "modification").reverse()));
byId("limit").textContent = `(plain or gzipped, up to ${limits.megabytes} MB unzipped)`;
if (species.length === 1) byId("species").value = species[0];

// The input that was touched last is the one that counts.
byId("text").oninput = () => (byId("file").value = "");
byId("file").onchange = () => (byId("text").value = "");

byId("example").onclick = () => {
  const bases = Array.from({ length: 3000 }, () => "ACGT"[Math.floor(4 * Math.random())]);
  byId("text").value = `>random\n${bases.join("")}\n`;
  byId("file").value = "";
  if (!byId("species").value) {
    byId("species").value = organisms.find((pair) => pair.modification === byId("modification").value).species;
  }
};

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  const body = byId("file").files[0] ?? new Blob([byId("text").value]);
  const fields = ["species", "modification", "threshold", "lineage"].map((id) => [id, byId(id).value.trim()]);
  const parameters = { ...Object.fromEntries(fields.filter(([, value]) => value)), extrapolate: byId("extrapolate").checked };
  byId("error").hidden = byId("result").hidden = byId("predict").disabled = true;
  byId("status").textContent = "Scanning…";
  try {
    if (body.size > limits.megabytes * 1e6) {
      throw { error: `the input is larger than ${limits.megabytes} MB`, help: "send a part of it, or use ensemble-predict" };
    }
    const answer = await (await post("sites", { ...parameters, sequences: true }, body)).json();
    showResult(answer, parameters, body);
  } catch (error) {
    showError(error);
  }
  byId("predict").disabled = false;
  byId("status").textContent = "";
};
