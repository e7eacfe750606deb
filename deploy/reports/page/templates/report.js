// The whole page, which is drawn from the summary and the address whenever either changes.

const TONES = { produces: "produces", reads: "reads", chooses: "chooses", "is given": "given" };
const POLL = 1000; // milliseconds between two looks at a live run, at the least
const REST = 10; // a look that takes long is followed by a rest so many times as long

let summary;
let drawing = 0;

async function draw() {
  const here = address();
  const turn = ++drawing;
  document.body.ariaBusy = true;
  drawResults(here);
  drawWorkspace();
  const result = listing.chosen;
  try {
    const [detail, compared] = await Promise.all([
      result && loadDetail(result),
      loadCompared(here.compare),
    ]);
    if (turn !== drawing) return;
    byId("problem").hidden = !result;
    drawCompare(compared);
    if (result) drawProblem(result, detail, here);
    paint("trouble", [], () => "");
  } catch (error) {
    complain(error);
  }
  if (turn === drawing) document.body.ariaBusy = false;
}

function drawWorkspace() {
  const { facts, agents, team, learned, failures, goals, up } = summary;
  document.querySelector("h1").textContent = summary.name;
  paint("facts", facts, () =>
    facts.map(([value, label]) =>
      html("div", { class: /^\w+$/.test(label) && label }, html("b", {}, value), label),
    ),
  );
  byId("now").hidden = !live;
  if (live) drawNow(up);
  const tagged = (content) => {
    const cell = (text, n) => (n && Object.hasOwn(TONES, text) ? tag(text, TONES[text]) : text);
    return block(
      content.rows ? { ...content, rows: content.rows.map((cells) => cells.map(cell)) } : content,
    );
  };
  paint("team", [!live && agents, team], () => [
    html("h2", {}, "The team"),
    !live && agents && table(agents, { kind: "agents" }),
    team.map(tagged),
  ]);
  const folded = (content, n) =>
    content.rows?.length > 2 * PAGE
      ? fold(`learned ${n}`, `Show ${figure(content.rows.length)} rows`, block(content))
      : block(content);
  const done = listing.results.filter(({ open }) => !open);
  const effort = `${goals ? "Failed assignments" : "Model calls"} in each problem`;
  const width = byId("listing").clientWidth;
  paint("learned", [learned, done.length, width], () => [
    html("h2", {}, "What the manager has learned"),
    note("The manager reads the log of each finished problem, and advises the team on later ones."),
    done.length > PAGE && [
      html("h3", {}, effort),
      trend(done, effort, width, (result) => choose(result).then(reveal)),
    ],
    learned.map(folded),
  ]);
  paint("failures", failures, () => [html("h2", {}, "Failures"), failures.map(block)]);
}

function drawNow(up) {
  const [done, planned] = summary.progress;
  const running = listing.results.filter(({ status }) => status === "running");
  const objective = listing.columns.findIndex(({ group }) => group === "objective");
  const best = ({ cells }) =>
    summary.goals
      ? ""
      : cells[objective]
        ? `: best ${listing.columns[objective].title} ${cells[objective]}`
        : ": no acceptable design yet";
  const line = (result) =>
    html(
      "p",
      {},
      html(
        "a",
        { href: link({ problem: result.key, design: 0 }), "data-key": result.key },
        result.name,
      ),
      best(result),
    );
  const following = address().problem === null;
  paint("state", [up], () => (up ? tag("live", "running") : tag("no cluster is up", "free")));
  paint("now", [summary.agents, summary.progress, running, address()], () =>
    html(
      "div",
      { class: "columns" },
      html(
        "div",
        {},
        html("h2", {}, "Now"),
        planned > 0 &&
          html(
            "p",
            {},
            html("progress", { value: done, max: planned }),
            ` ${figure(done)} of ${figure(planned)} finished`,
          ),
        running.length ? running.slice(0, PAGE).map(line) : html("p", {}, "No problem is running."),
        running.length > PAGE &&
          html(
            "p",
            {},
            html(
              "a",
              { href: link({ filter: "status=running" }) },
              `and ${figure(running.length - PAGE)} more`,
            ),
          ),
        !following &&
          html(
            "p",
            {},
            html(
              "a",
              { href: link({ problem: null, design: 0 }), "data-key": "follow" },
              "Follow the work",
            ),
          ),
      ),
      summary.agents && table(summary.agents, { kind: "agents" }),
    ),
  );
}

function complain(error) {
  paint("trouble", [error.message], () => error.message);
  if (!live) throw error;
  paint("state", [], () => tag("not updating", "failed"));
}

async function update() {
  const news = await loadSummary(summary);
  if (news) {
    summary = { ...news, name: news.name ?? document.querySelector("h1").textContent };
    takeResults(summary);
  }
  if (news || byId("trouble").textContent) await draw();
}

// A page that nobody looks at asks for nothing.
async function follow() {
  const began = performance.now();
  if (!document.hidden || !summary) await update().catch(complain);
  setTimeout(follow, Math.min(Math.max(POLL, REST * (performance.now() - began)), 10 * POLL));
}

async function start() {
  await loadCharts();
  const redraw = () => summary && draw();
  addEventListener("popstate", () => {
    listing.shown = null; // so the table turns to the chosen row
    redraw();
  });
  addEventListener("resize", redraw);
  byId("filter").oninput = ({ target }) => go({ filter: target.value }, "typing");
  byId("previous").onclick = () => turnPage(-1);
  byId("next").onclick = () => turnPage(1);
  byId("save").onclick = () => saveResults().catch(complain);
  for (const button of document.querySelectorAll("nav button")) {
    button.onclick = () => {
      byId(button.dataset.for).scrollIntoView();
      byId(button.dataset.for).focus({ preventScroll: true });
    };
  }
  await (live ? follow() : update());
}

start();
