// The address holds all that the reader has chosen, so it can be copied, reloaded and gone back to.

function address() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    problem: fields.get("problem"),
    design: Number(fields.get("design")) || 0,
    filter: fields.get("filter") ?? "",
    sort: fields.get("sort") ?? "",
    descending: fields.has("descending"),
    compare: fields.getAll("compare"),
  };
}

function link(changes) {
  const fields = Object.entries({ ...address(), ...changes }).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter(Boolean)
      .map((one) => [name, one]),
  );
  return `#${new URLSearchParams(fields)}`;
}

// A gesture, such as typing, is one step back however many changes it makes.
function go(changes, gesture = null) {
  const target = link(changes);
  if (target === link({})) return;
  const goesOn = gesture && history.state === gesture;
  history[goesOn ? "replaceState" : "pushState"](gesture, "", target);
  draw();
}
