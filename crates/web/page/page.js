// What the parts of the page share: its elements, the server, and the box for errors.

export const byId = (id) => document.getElementById(id);
export const count = (number) => number.toLocaleString("en");

// Strings among the children become text, never markup.
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function showError(error) {
  byId("cause").textContent = error.error ?? "the server did not answer";
  byId("help").textContent = error.help ?? "check that predict-server is still running, and that the file is unchanged";
  byId("error").hidden = false;
  byId("error").scrollIntoView({ block: "nearest" });
}

// Throws the server's {error, help}.
export async function post(endpoint, parameters, body) {
  const response = await fetch(`api/v1/${endpoint}?${new URLSearchParams(parameters)}`, { method: "POST", body });
  if (!response.ok) throw await response.json();
  return response;
}
