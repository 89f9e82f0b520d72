// Users' text enters the page only as text nodes, never as markup.

const LANGUAGES = { en: "English", ru: "Russian" };
const CANDIDATES_SHOWN = 3;
const byId = (id) => document.getElementById(id);
let latestRequest = 0;

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function coloured(node, colour) {
  if (colour) node.style.setProperty("--type", colour);
  return node;
}

function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

function linked(label, url) {
  return url ? Object.assign(element("a", "", label), { href: url, target: "_blank" }) : label;
}

function highlights({ text, entities, colours }) {
  // Offsets count code points, while JavaScript's strings count an emoji as two.
  const characters = Array.from(text);
  const nodes = new DocumentFragment();
  let position = 0;
  entities.forEach((entity, index) => {
    const mark = element("mark", "", characters.slice(entity.start, entity.end).join(""));
    mark.dataset.type = entity.type;
    const jump = Object.assign(element("a", "", coloured(mark, colours[entity.type])), {
      href: `#name-${index}`,
      title: `${entity.entity_name}, score ${entity.score.toFixed(2)}`,
    });
    nodes.append(characters.slice(position, entity.start).join(""), jump);
    position = entity.end;
  });
  nodes.append(characters.slice(position).join(""));
  return nodes;
}

function iob({ tokens, colours }) {
  const sentences = new DocumentFragment();
  tokens.forEach((token, index) => {
    if (token.sentence !== tokens[index - 1]?.sentence) sentences.append(element("p", "sentence"));
    const cell = element("span", token.tag === "O" ? "token" : "token inside",
      element("span", "", token.text), element("small", "", token.tag));
    sentences.lastChild.append(coloured(cell, colours[token.tag.slice(2)]));
  });
  return sentences;
}

function candidate({ id, name, url, probability, freebase_id }, entity) {
  const chosen = id === entity.entity_id;
  const notes = [name && !id.endsWith(name) && id, freebase_id, chosen && `link ${entity.link_score.toFixed(2)}`];
  const share = probability === undefined ? "–" : probability < 0.005 ? "<.01" : probability.toFixed(2);
  return element("div", chosen ? "candidate chosen" : "candidate",
    element("span", "number", share),
    element("span", "", linked(name ?? id, url), " ", element("small", "quiet", notes.filter(Boolean).join(" · "))));
}

function candidates(entity) {
  const { entity_id: id, entity_name: name, url, candidates: listed } = entity;
  // The link comes first. A surname takes its full name's, which may not be among its own candidates.
  const chosen = id ? [listed.find((entry) => entry.id === id) ?? { id, name, url }] : [];
  const all = [...chosen, ...listed.filter((entry) => entry.id !== id)].map((entry) => candidate(entry, entity));
  if (!all.length) return [element("span", "quiet", "No candidates")];
  const rest = all.splice(CANDIDATES_SHOWN);
  if (rest.length) all.push(element("details", "", element("summary", "quiet", `${rest.length} more`), ...rest));
  return all;
}

function names({ entities, colours }) {
  const rows = new DocumentFragment();
  const titles = ["Name", "Score", "Normal form", "Candidates, by frequency (✓ linked)"];
  rows.append(element("div", "row titles quiet", ...titles.map((title) => element("span", "", title))));
  entities.forEach((entity, index) => {
    const mark = coloured(element("mark", "", entity.text), colours[entity.type]);
    mark.dataset.type = entity.type;
    const fullest = entity.entity_name === entity.normal ? "" : `→ ${entity.entity_name}`;
    const row = element("div", "row",
      element("span", "", mark),
      element("span", "number score", entity.score.toFixed(2)),
      element("span", "normal", entity.normal, " ", element("span", "quiet", fullest)),
      element("div", "candidates", ...candidates(entity)));
    rows.append(Object.assign(row, { id: `name-${index}` }));
  });
  return rows;
}

function show(result) {
  const facts = [LANGUAGES[result.lang], count(result.tokens.length, "token"), count(result.entities.length, "name")];
  byId("facts").textContent = facts.join(" · ");
  byId("highlights").replaceChildren(highlights(result));
  byId("iob").replaceChildren(iob(result));
  byId("names").replaceChildren(names(result));
  byId("names").hidden = !result.entities.length;
}

function say(message) {
  byId("message").textContent = message;
  byId("message").hidden = !message;
  byId("result").hidden = Boolean(message);
}

async function ask(path, body) {
  const request = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer. Is ner-core serve still running?");
  });
  const answer = await response.json().catch(() => ({ error: `The server failed (${response.status}). See its log.` }));
  if (answer.status === "empty") throw new Error("Paste some text first, or try an example.");
  if (answer.error) throw new Error(answer.error);
  return answer;
}

async function findNames() {
  const request = ++latestRequest;
  document.body.setAttribute("aria-busy", true);
  try {
    const result = await ask("api/tag", { text: byId("text").value, model: byId("model").value });
    if (request !== latestRequest) return;
    show(result);
    say("");
  } catch (error) {
    if (request === latestRequest) say(error.message);
  }
  if (request === latestRequest) document.body.removeAttribute("aria-busy");
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  findNames();
});
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) findNames();
});
byId("model").addEventListener("change", () => byId("text").value && findNames());

for (const button of document.querySelectorAll("[data-example]")) {
  button.addEventListener("click", () => {
    byId("text").value = button.dataset.example;
    findNames();
  });
}

const views = document.querySelectorAll("[data-view]");
for (const button of views) {
  button.addEventListener("click", () => {
    for (const view of views) {
      view.setAttribute("aria-pressed", view === button);
      byId(view.dataset.view).hidden = view !== button;
    }
  });
}

ask("api/models").then(
  ({ models }) => byId("model").append(...models.map((name) => new Option(name, name))),
  (error) => say(error.message),
);
