// How the team came to a result: its progress, its timeline and its story.

function search(
  { objective, curve: points, lanes, events: told = [], left_out: leftOut = "" },
  width,
) {
  const events = told.map(([[number, who, kind, text], told]) => ({
    number,
    who,
    kind,
    text,
    told,
  }));
  const progress = (room) => [
    html("h3", {}, `Best ${objective} against calls`),
    curve(points, objective, room),
    points.some(([, , relaxed]) => relaxed) &&
      note("An amber design relaxes a limit. Any that relaxes less beats it."),
  ];
  const thread =
    "The line leads to the best design, and faint marks are on others. The mediator has no model: " +
    "it changes several parts' values at once, by the local models that they post.";
  const course = (room) => [
    html("h3", {}, objective ? "The search, step by step" : "The assignments, in order"),
    timeline(
      lanes,
      events.filter(({ who, kind }) => who !== "(team)" || kind !== "objection"),
      room,
    ),
    note(`Point at a mark to read it. ${objective ? thread : ""} ${leftOut}`),
  ];
  return [
    columns(width, [points && progress, events.length && course].filter(Boolean)),
    story(
      events.filter(({ told }) => told),
      objective ? "design" : "job",
    ),
  ];
}

function story(events, numbered) {
  const rows = events.map(({ number, who, text }, n) => [
    number === null || number === events[n - 1]?.number ? "" : String(number),
    who,
    text,
  ]);
  const told = table({ header: [numbered, "who", "what"], rows }, { kind: "story" });
  return events.length > 0 && fold("story", "The story in words", told);
}
