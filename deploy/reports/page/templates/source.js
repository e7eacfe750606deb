// The data is packed in the page or, under `lteam watch`, comes from the page's server.

const pack = (name) => document.querySelector(`[data-holds~="${name}"]`);
const live = !byId("summary");

function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

// It gives nothing if the server has no news.
async function ask(path) {
  const response = await fetch(path).catch(() => {
    throw new Error("lteam watch has ended, so this page stands still.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.status === 204 ? null : response.json();
}

const loadSummary = (known) =>
  live ? ask(`summary?${known?.version ?? ""}`) : JSON.parse(byId("summary").textContent);

const loaded = new Map();
async function loadDetail({ problem, open }) {
  const place = live ? problem : pack(problem);
  const version = open ? summary.version : summary.log;
  if (!loaded.has(place) || loaded.get(place).version !== version) {
    const data = live ? ask(String(problem)) : unpack(place);
    loaded.set(place, { version, data });
    data.catch(() => loaded.delete(place));
  }
  return (await loaded.get(place).data)[problem];
}

async function loadCharts() {
  document.head.append(html("script", {}, await unpack(pack("charts"))));
}
