// Draws the model top to bottom in execution order, with its edges in lanes on
// the left. Only the rows in view exist, so any size of model scrolls freely.
// Text from the model goes in through textContent alone.
"use strict";

const ROW = 50, LANE = 9, MAX_LANES = 20, LABEL = 64, INDENT = 18, MOST = 12;
const COLOURS = ["#2563eb", "#0d9488", "#9333ea", "#65a30d", "#db2777", "#ca8a04"];

const byId = id => document.getElementById(id);
const printable = text =>
  text.replace(/\p{Cc}/gu, mark => `\\x${mark.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);
const report = JSON.parse(byId("report").textContent,
  (_, value) => typeof value === "string" ? printable(value) : value);
const { nodes, edges, partitions } = report;
const refusals = new Map(report.host.map(op => [op.node, Object.entries(op.refused)]));
// The q and dq that stay only because of a neighbour, or at the model's border.
const conversions = new Map(report.host.map(op => [op.node, op.conversion]));
const colours = new Map(report.backends.map((b, i) => [b.backend, COLOURS[i % COLOURS.length]]));
const changes = new Map(report.diff?.changes.flatMap(change => change.nodes.map(node => [node, change])));

const state = {
  open: new Set(), matches: [], matchAt: -1, selected: null,
  rows: [], rowOfNode: [], rowOfPartition: [], flows: [], gutter: 0,
};

function element(parent, tag, text = "", className = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  child.className = className;
  return child;
}

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 1000 && unit + 1 < units.length; ++unit) value /= step;
  return (unit ? value.toFixed(1) : value) + units[unit];
}
const bytes = value => scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB"]);
const amount = value => scaled(value, 1000, ["", " k", " M", " G", " T"]);
// A tensor of dynamic size adds an unknown amount.
const atLeast = (known, tensors) =>
  !tensors.some(tensor => tensor.dynamic) ? bytes(known) : known ? `>${bytes(known)}` : "dynamic";
const sizeOf = tensors => atLeast(tensors.reduce((sum, tensor) => sum + tensor.bytes, 0), tensors);
// The file and its line, with the last folder if that is short.
function shortPath(path) {
  const parts = path.split(/[\\/](?!x[0-9][0-9A-F])/), tail = parts.slice(-2).join("/");
  return tail.length > 36 ? parts.at(-1) : tail;
}
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const peakOf = partition => `peak ${atLeast(partition.peak_bytes, [partition])}` +
  (partition.budget_bytes ? ` of ${bytes(partition.budget_bytes)}` : "");
const moveOf = ({ from, to }) =>
  from === null ? `new on ${to}` : to === null ? `gone from ${from}` : from === to ? "another reason" : `${from} \u2192 ${to}`;

const changedIn = new Map();
for (const node of changes.keys())
  changedIn.set(nodes[node].partition, (changedIn.get(nodes[node].partition) ?? 0) + 1);

// The partitions around a node, from the outermost in.
function nesting(node) {
  const path = [];
  for (let at = nodes[node].partition; at !== null; at = partitions[at].nested_in) path.unshift(at);
  return path;
}

// Layout

function layOutRows() {
  const rows = [], rowOfPartition = [];
  state.rowOfNode = nodes.map((_, node) => {
    const path = nesting(node);
    for (const [depth, partition] of path.entries()) {
      rowOfPartition[partition] ??= rows.push({ partition, depth }) - 1;
      if (!state.open.has(partition)) return rowOfPartition[partition];
    }
    return rows.push({ node, depth: path.length }) - 1;
  });
  Object.assign(state, { rows, rowOfPartition });
}

// One flow for each row that feeds others: a lane from it to its last reader.
function layOutFlows() {
  const flows = new Map();
  for (const edge of edges) {
    const from = state.rowOfNode[edge.from], to = state.rowOfNode[edge.to];
    if (from >= to) continue;
    if (!flows.has(from)) flows.set(from, { from, last: to, readers: new Map(), seen: new Set() });
    const flow = flows.get(from), tensor = `${edge.from} ${edge.bytes} ${to}`;
    if (!flow.readers.has(to)) flow.readers.set(to, []);
    if (!flow.seen.has(tensor)) flow.readers.get(to).push(edge);
    flow.seen.add(tensor);
    flow.last = Math.max(flow.last, to);
  }
  state.flows = [...flows.values()].sort((a, b) => a.from - b.from);
  const busyUntil = [];
  for (const flow of state.flows) {
    const free = busyUntil.findIndex(row => row <= flow.from);
    flow.lane = free >= 0 ? free : Math.min(busyUntil.length, MAX_LANES - 1);
    busyUntil[flow.lane] = Math.max(busyUntil[flow.lane] ?? 0, flow.last);
  }
  state.gutter = 16 + busyUntil.length * LANE + LABEL;
}

function layOut() {
  layOutRows();
  layOutFlows();
  byId("canvas").style.height = `${state.rows.length * ROW + 16}px`;
  draw();
}

// Drawing

function selectedRow() {
  const { node, partition } = state.selected ?? {};
  return state.rowOfNode[node] ?? state.rowOfPartition[partition];
}

function fillPartitionRow(box, first, second, index) {
  const partition = partitions[index], isOpen = state.open.has(index);
  box.classList.add("partition");
  box.setAttribute("aria-expanded", isOpen);
  element(first, "b", `${isOpen ? "\u25be" : "\u25b8"} ${partition.function}`);
  element(first, "span", `${counted(partition.ops.length, "op")}, ${amount(partition.multiply_accumulates)} MACs`);
  const shared = partition.shared_constant_bytes, changed = changedIn.get(index);
  if (changed) element(first, "span", `${changed} changed`, "badge");
  second.textContent = `in ${atLeast(partition.input_bytes, partition.inputs)}, ` +
    `out ${atLeast(partition.output_bytes, partition.outputs)}, ` +
    `constants ${bytes(partition.constant_bytes)}${shared ? ` (${bytes(shared)} shared)` : ""}, ${peakOf(partition)}`;
  second.classList.toggle("worse", partition.peak_bytes > partition.budget_bytes);
}

function fillNodeRow(box, first, second, index) {
  const node = nodes[index], reasons = refusals.get(index);
  const conversion = conversions.get(index);
  box.classList.add(conversion ? "conversion" : reasons ? "host" : "op");
  box.classList.toggle("match", state.matches.includes(index));
  element(first, "b", node.name);
  if (changes.has(index)) element(first, "span", moveOf(changes.get(index)), "badge");
  if (!reasons && node.partition === null) return;
  if (conversion) {
    second.textContent = conversion === "border" ? "at the model's border; nothing to fix" : "stays with its neighbour";
    return;
  }
  element(first, "span", node.op);
  element(first, "span", shortPath(node.location), "faint place").title = node.location;
  second.textContent = reasons
    ? reasons.map(([backend, why]) => `${backend}: ${why.code}: ${why.message}`).join("; ")
    : node.module;
}

function drawRow(index) {
  const row = state.rows[index], box = element(byId("rows"), "div", "", "row");
  const first = element(box, "div", "", "first"), second = element(box, "div", "", "second");
  const partition = row.partition ?? nodes[row.node].partition;
  box.style.top = `${index * ROW + 8}px`;
  box.style.left = `${state.gutter + row.depth * INDENT}px`;
  if (partition !== null) box.style.setProperty("--colour", colours.get(partitions[partition].backend));
  if ("node" in row) fillNodeRow(box, first, second, row.node);
  else fillPartitionRow(box, first, second, row.partition);
  box.classList.toggle("selected", index === selectedRow());
  box.tabIndex = 0;
  box.setAttribute("role", "button");
  box.onclick = () => choose(row);
  box.onkeydown = event => event.key === "Enter" && choose(row);
}

function shape(tag, attributes, svg = byId("edges")) {
  const child = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
  for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
  return child;
}

function drawEdges(first, last) {
  const svg = byId("edges"), arriving = new Map(), selected = selectedRow();
  const y = row => (Math.max(first - 1, Math.min(row, last + 1)) - first) * ROW + 8;
  const x = row => state.gutter + state.rows[row].depth * INDENT;
  svg.replaceChildren();
  svg.style.top = `${first * ROW}px`;
  svg.setAttribute("width", state.gutter + 6 * INDENT);
  svg.setAttribute("height", (last - first + 1) * ROW + 8);
  for (const flow of state.flows) {
    if (flow.from > last) break;
    if (flow.last < first) continue;
    const lane = state.gutter - LABEL - flow.lane * LANE;
    let path = `M${x(flow.from)} ${y(flow.from) + 34}H${lane + 5}q-5 0 -5 5V${y(flow.last) + 11}`;
    for (const [row, tensors] of flow.readers) {
      if (row < first || row > last) continue;
      path += `M${lane} ${y(row) + 11}q0 5 5 5H${x(row)}m-5 -3l5 3l-5 3`;
      if (!arriving.has(row)) arriving.set(row, []);
      arriving.get(row).push(tensors);
    }
    const isSelected = flow.from === selected || flow.readers.has(selected);
    shape("path", { d: path, class: isSelected ? "selected" : "" });
  }
  for (const [row, tensors] of arriving)
    shape("text", { x: state.gutter - 8, y: y(row) + 12 }).textContent = sizeOf(tensors.flat());
}

function draw() {
  const view = byId("graph"), first = Math.max(0, Math.floor(view.scrollTop / ROW) - 4);
  const last = Math.min(state.rows.length - 1, first + Math.ceil(view.clientHeight / ROW) + 8);
  byId("rows").replaceChildren();
  for (let row = first; row <= last; ++row) drawRow(row);
  drawEdges(first, last);
}

// Memory over time: the steps of all partitions in turn. Where several share a
// column of pixels, it shows the highest.

const steps = partitions.flatMap(partition => partition.memory.map(step => ({ ...step, partition })));
const highest = (a, b) => b.bytes > a.bytes ? b : a;

function describeStep(step, lead = "") {
  const { partition, node } = step;
  byId("reading").textContent = `${lead}${atLeast(step.bytes, [partition])} at ${nodes[node]?.name ?? "a call"} ` +
    `in ${partition.function}, of which ${bytes(partition.constant_bytes)} constants (pale)`;
}

function drawMemory() {
  byId("memory").hidden = !steps.length;
  if (!steps.length) return;
  const svg = byId("chart"), left = 60, top = 8, bottom = 104, room = svg.clientWidth - left;
  const count = Math.max(1, Math.min(steps.length, Math.floor(room / 2))), width = room / count;
  const startOf = column => Math.floor(column * steps.length / count);
  const columns = Array.from({ length: count }, (_, i) => steps.slice(startOf(i), startOf(i + 1)).reduce(highest));
  const peak = columns.reduce(highest);
  // A budget far above the peak would flatten all else.
  const budgets = columns.map(step => step.partition.budget_bytes ?? 0).filter(budget => budget <= 4 * peak.bytes);
  const most = Math.max(1, peak.bytes, ...budgets), y = value => bottom - (bottom - top) * value / most;
  svg.replaceChildren();
  for (const value of [0, most / 2, most]) {
    shape("path", { d: `M${left} ${y(value)}h${room}`, class: "axis" }, svg);
    shape("text", { x: left - 6, y: y(value) + 3, "text-anchor": "end" }, svg).textContent = bytes(Math.round(value));
  }
  for (let first = 0, end = 0; first < count; first = end) {
    const { partition } = columns[first], x = left + first * width;
    while (columns[end]?.partition === partition) ++end;
    const span = (end - first) * width, gap = Math.min(3, span / 4), step = (span - gap) / (end - first);
    const fill = colours.get(partition.backend), base = y(Math.min(partition.constant_bytes, partition.peak_bytes));
    const outline = columns.slice(first, end).map(column => `V${y(column.bytes)}h${step}`).join("");
    shape("path", { d: `M${x} ${bottom}V${base}h${span - gap}V${bottom}z`, fill, class: "constants" }, svg);
    shape("path", { d: `M${x} ${base}${outline}V${base}z`, fill, class: "activations" }, svg);
    if (partition.budget_bytes <= most)
      shape("path", { d: `M${x} ${y(partition.budget_bytes)}h${span}`, class: "budget" }, svg);
    if (span > 6.5 * partition.function.length) shape("text", { x, y: bottom + 13 }, svg).textContent = partition.function;
  }
  const under = event => columns[Math.floor((event.clientX - svg.getBoundingClientRect().left - left) / width)] ?? peak;
  svg.onmousemove = event => describeStep(under(event));
  svg.onmouseleave = () => describeStep(peak, "peaks with ");
  svg.onclick = event => under(event).node === null || reveal(under(event).node);
  svg.onmouseleave();
}

// The side panel

function showDiff({ baseline, worse, before, after, changes }) {
  const panel = byId("diff");
  element(panel, "h2", `Against ${shortPath(baseline)}: ${worse.length ? "worse" : "no worse"}`);
  for (const reason of worse) element(panel, "p", reason, "worse");
  const table = element(panel, "table");
  for (const [key, label, format] of [
    ["partitions", "Partitions", String], ["host_ops", "Ops on the host", String],
    ["host_multiply_accumulates", "MACs on the host", amount], ["boundary_bytes", "Across boundaries", bytes],
    ["peak_bytes", "Highest peak", bytes], ["budget_bytes", "Budget", bytes],
  ]) {
    if (before[key] === after[key]) continue;
    const row = element(table, "tr"), text = value => value === undefined ? "\u2013" : format(value);
    element(row, "td", label, "faint");
    element(row, "td", `${text(before[key])} \u2192 ${text(after[key])}`);
  }
  if (!changes.length) element(panel, "p", "No op moved.");
  listSome(panel, "What moved", changes, (line, change) => {
    line.append(`${moveOf(change)}: ${change.count} \u00d7 ${change.op}, `);
    if (change.nodes.length) link(line, change.name, () => reveal(change.nodes[0]));
    else line.append(change.name);
    if (change.old_name && change.old_name !== change.name) line.append(`, was ${change.old_name}`);
    if (change.code) element(line, "div", `${change.to === "host" ? "" : "was "}${change.code}: ${change.message}`, "faint");
  });
}

function link(parent, text, action) {
  const anchor = element(parent, "a", text);
  anchor.href = "#";
  anchor.onclick = event => { event.preventDefault(); action(); };
}

function listSome(parent, title, items, show) {
  if (!items.length) return;
  element(parent, "h2", title);
  for (const item of items.slice(0, MOST)) show(element(parent, "p"), item);
  if (items.length > MOST) element(parent, "p", `and ${items.length - MOST} more`, "faint");
}

function showFlow(line, flow) {
  const { node, model_input: input, model_output: output } = flow;
  if (node === null) line.append("a constant");
  else link(line, nodes[node].name, () => reveal(node));
  line.append(`: ${sizeOf([flow])}`);
  if (input === undefined && output === undefined) return;
  const scale = "scale" in flow ? `, at scale ${flow.scale} and zero point ${flow.zero_point}` : "";
  element(line, "div", (output === undefined ? `input ${input}` : `output ${output}`) + scale, "faint");
}

function showDetails({ node, partition }) {
  const panel = byId("details");
  panel.replaceChildren();
  if (node === undefined) {
    const { function: name, backend, tag, inputs, outputs, shared_constants: shared } = partitions[partition];
    element(panel, "h2", `${name} (${backend}, ${tag})`);
    listSome(panel, "Arguments", inputs, showFlow);
    listSome(panel, "Results", outputs, showFlow);
    listSome(panel, "Shared constants", shared, (line, weight) => line.append(weight));
    return;
  }
  element(panel, "h2", nodes[node].name);
  for (const key of ["op", "module", "location"]) element(panel, "p", nodes[node][key]);
  listSome(panel, "Why it is on the host", refusals.get(node) ?? [], (line, [backend, why]) => {
    line.append(`${backend}: ${why.code}: ${why.message}`);
    const group = report.refusals.find(group => group.backend === backend && group.op === nodes[node].op &&
      group.code === why.code && group.conversion === conversions.get(node));
    element(line, "div", group?.advice, "faint");
  });
  const flows = (end, other) =>
    edges.filter(edge => edge[end] === node).map(edge => ({ ...edge, node: edge[other] }));
  listSome(panel, "Reads", flows("to", "from"), showFlow);
  listSome(panel, "Feeds", flows("from", "to"), showFlow);
}

function showShares(panel, title, key, total) {
  element(panel, "p", title, "faint");
  const bar = element(panel, "div", "", "bar");
  for (const backend of report.backends) {
    const part = element(bar, "div");
    part.style.width = `${total ? 100 * backend[key] / total : 0}%`;
    part.style.setProperty("--colour", colours.get(backend.backend));
  }
}

function showProgram(panel, { failure, methods, kernels, kernel_libraries: libraries, shared_states: states }) {
  element(panel, "h2", "ExecuTorch program");
  if (failure) element(panel, "p", `There is none: ${failure}`);
  for (const method of methods) {
    element(panel, "p", `${method.name}: an arena of ${counted(method.arena_bytes, "byte")} ` +
      `(lower bound ${method.lower_bound_bytes.toLocaleString("en")}); ` +
      `${counted(method.kernel_calls, "kernel call")}, ${counted(method.delegate_calls, "delegate call")}`);
    if (method.state_arena_bytes)
      element(panel, "p", `${method.state_arena_bytes.toLocaleString("en")} of those bytes are a second arena, for state.`);
    for (const input of method.channels_last_inputs)
      element(panel, "p", `Input ${input} must be channels-last, as its example was.`);
    listSome(panel, `Alive at the peak of ${method.name}`, method.peak, (line, tensor) => {
      const node = nodes.findIndex(node => node.name === tensor.name);
      if (node < 0) line.append(tensor.name);
      else link(line, tensor.name, () => reveal(node));
      line.append(`: ${bytes(tensor.bytes)} `);
      element(line, "span", shortPath(tensor.location), "faint");
    });
  }
  listSome(panel, "Shared state", states, (line, state) => line.append(`${state.name}: ${state.methods.join(", ")}`));
  if (states.length)
    element(panel, "p", "Give these methods the same arenas: construct Module with share_memory_arenas=true, " +
      "or use Python's Runtime.load_program. Otherwise each keeps a copy of its own.");
  const compiled = partitions.filter(partition => "blob_bytes" in partition);
  listSome(panel, "Compiled partitions", compiled, (line, partition) => {
    line.append(`${partition.function}: ${partition.delegate}, a blob of ${bytes(partition.blob_bytes)}`);
    const estimates = Object.entries(partition.estimates).map(([name, value]) => `${name} ${value.toLocaleString("en")}`);
    if (estimates.length) element(line, "div", `estimated ${estimates.join("; ")}`, "faint");
  });
  if (compiled.some(partition => "scratch_bytes" in partition.estimates))
    element(panel, "p", "The NPU's scratch is not part of the arena.", "faint");
  if (failure) return;
  const { loaded_bytes: all, loaded_bytes_with_cache: cached } = report.program;
  element(panel, "p", `Memory once loaded: about ${bytes(all)}` +
    (bytes(all) === bytes(cached) ? "" : `, or ${bytes(cached)} with XNNPACK's weight cache`));
  listSome(panel, "Kernel libraries", libraries, (line, library) => {
    line.append(library.name);
    if (library.name !== "portable") element(line, "span", ` for ${library.kernels.join(", ")}`, "faint");
  });
  element(panel, "h2", "Kernels to link");
  element(panel, "p", kernels.join(", ") || "none");
}

function showOptimize(panel, { foldable, narrowable, replaceable, partitions_saved: saved, rewrites }) {
  listSome(panel, "Rewritten by optimize", rewrites, (line, { change, count, op, first, reason }) => {
    line.append(`${change} ${count} \u00d7 ${op} `);
    element(line, "span", `first at ${first}${reason ? `: ${reason}` : ""}`, "faint");
  });
  if (!(foldable + narrowable + replaceable)) return;
  element(panel, "h2", "What the option optimize may save");
  element(panel, "p", `Of ${counted(report.totals.host_ops, "host op")}, it can fold or drop ${foldable}, ` +
    `narrow ${narrowable} to int32, and try ${replaceable} in other forms.` +
    (saved ? ` That may save about ${counted(saved, "partition")}.` : ""));
}

// The plot has a bar for each layer in the order that they run, as high as its share of the error.
function showAccuracy(panel, { backend, outputs, steps, layers, samples, set_aside: aside, min_sqnr_db: least }) {
  element(panel, "h2", `Quantized for ${backend}`);
  element(panel, "p", samples ? `Measured on ${counted(aside, "call")} that were set aside from ${counted(samples, "sample")}.`
    : "The accuracy is not known; calibration=PATH measures it.", "faint");
  for (const { function: name, output, sqnr_db: sqnr } of outputs.slice(0, MOST))
    element(panel, "p", `Output ${output} of ${name}: an SQNR of ${sqnr.toFixed(1)} dB`, sqnr < least ? "worse" : "");
  for (const { name, gain_db: gain, kept } of steps)
    element(panel, "p", `${name}: ${gain < 0 ? "" : "+"}${gain.toFixed(1)} dB, ${kept ? "kept" : "undone"}`, "faint");
  const describe = ({ precision, share, raised, multiply_accumulates: work }) =>
    `${precision}, ${(100 * share).toFixed(1)}% of the error` + (raised ? `; ${raised.precision} would gain ` +
      `${raised.gain_db.toFixed(1)} dB, for ${bytes(raised.extra_bytes)} and ${amount(work)} slower MACs` : "");
  const show = layer => {
    const node = nodes.findLastIndex(node => node.name === layer.name && node.op === layer.op);
    return node < 0 ? searchFor(layer.name) : reveal(node);
  };
  const worst = layers.filter(layer => layer.share).sort((a, b) => b.share - a.share);
  const precisions = [...new Set(layers.map(layer => layer.precision))];
  const plot = element(panel, "div", "", "plot");
  for (const layer of layers) {
    const bar = element(plot, "div");
    bar.style.height = `${worst.length ? 100 * layer.share / worst[0].share : 0}%`;
    bar.style.setProperty("--colour", COLOURS[precisions.indexOf(layer.precision)]);
    bar.title = `${layer.name}: ${describe(layer)}`;
    bar.onclick = () => show(layer);
  }
  for (const [i, precision] of precisions.entries())
    element(panel, "p", `${precision}: ${counted(layers.filter(layer => layer.precision === precision).length, "layer")}`, "key")
      .style.setProperty("--colour", COLOURS[i]);
  listSome(panel, "Most error from", worst, (line, layer) => {
    link(line, layer.module || layer.name, () => show(layer));
    element(line, "div", describe(layer), "faint");
  });
}

// A chain less its q and dq, but for where it has nothing else.
function culprits(chain) {
  const gaps = new Set(chain.filter(step => !conversions.get(step.node)).map(step => step.partitions_before));
  return chain.filter(step => !conversions.get(step.node) || !gaps.has(step.partitions_before));
}

function showSummary() {
  const panel = byId("summary"), { totals } = report;
  byId("headline").textContent = `${counted(partitions.length, "partition")}; ` +
    `${(totals.ops - totals.host_ops).toLocaleString("en")} of ${counted(totals.ops, "op")} delegated`;
  listSome(panel, "Backends", report.backends, (line, backend) => {
    line.className = "key";
    line.style.setProperty("--colour", colours.get(backend.backend));
    line.append(`${backend.backend}: ${counted(backend.partitions, "partition")}, ` +
      `${counted(backend.ops, "op")}, ${amount(backend.multiply_accumulates)} MACs`);
  });
  showShares(panel, "Share of ops", "ops", totals.ops);
  showShares(panel, "Share of multiply-accumulates", "multiply_accumulates", totals.multiply_accumulates);
  if (totals.dynamic) element(panel, "p", "A dynamic size counts as 1.", "faint");
  if (totals.slow_host) element(panel, "p", "Warning: the host has over 1% of the multiply-accumulates. " +
    "Its kernels can be 100 times slower than a delegate's, so they may take most of the time.");
  listSome(panel, "Where the time goes", report.profile ?? [], (line, row) => {
    const node = nodes.findIndex(node => node.name === row.name);
    line.append(`${(row.seconds * 1e3).toFixed(3)} ms: ${row.step} `);
    if (node >= 0) link(line, row.name, () => reveal(node));
    element(line, "div", `${row.module} ${shortPath(row.location)}`, "faint");
  });
  if (report.accuracy) showAccuracy(panel, report.accuracy);
  listSome(panel, "The model takes and gives integers", report.integer_io ?? [], (line, port) => line.append(
    `${"input" in port ? `input ${port.input}` : `output ${port.output}`} of ${port.function}: ` +
    `${port.dtype}, scale ${port.scale}, zero point ${port.zero_point}`));
  const fixes = [...report.blockers, ...report.blocker_sets]
    .filter(fix => fix.partitions_saved > 0).sort((a, b) => b.partitions_saved - a.partitions_saved);
  listSome(panel, "What to fix first", fixes, (line, fix) => {
    for (const [i, op] of (fix.ops ?? [fix.op]).entries()) {
      line.append(i ? " + " : "");
      link(line, op, () => searchFor(op));
    }
    line.append(` would save ${counted(fix.partitions_saved, `${fix.backend} partition`)}`);
  });
  const uncut = name => partitions.some(p => p.backend === name && p.budget_bytes) ? " before any cut for memory" : "";
  for (const proof of report.proofs.slice(0, 3))
    listSome(panel, `Why ${proof.backend} needs ${proof.partitions} partitions${uncut(proof.backend)}`, culprits(proof.chain), (line, step) => {
      line.append(`${step.partitions_before}. `);
      link(line, step.name, () => reveal(step.node));
      line.append(` ${shortPath(step.location)}`);
    });
  const causes = report.refusals.filter(group => !group.conversion);
  const inner = report.refusals.filter(group => group.conversion === "inner");
  listSome(panel, "Left on the host", causes.length ? causes : inner, (line, group) => {
    line.append(`${group.count} \u00d7 `);
    link(line, group.op, () => searchFor(group.op));
    element(line, "div", `${group.backend}: ${group.code}: ${group.message}`, "faint");
  });
  listSome(panel, "Costliest on the host", partitions.length ? report.host_costs : [], (line, { node, cost }) => {
    line.append(`${amount(cost)}: ${nodes[node].op} `);
    link(line, nodes[node].name, () => reveal(node));
  });
  showOptimize(panel, report.optimize);
  if (report.program) showProgram(panel, report.program);
}

// Actions

function choose(row) {
  state.selected = row;
  showDetails(row);
  if ("node" in row) return draw();
  if (!state.open.delete(row.partition)) state.open.add(row.partition);
  layOut();
}

function reveal(node) {
  const closed = nesting(node).filter(partition => !state.open.has(partition));
  for (const partition of closed) state.open.add(partition);
  if (closed.length) layOut();
  const view = byId("graph");
  view.scrollTop = state.rowOfNode[node] * ROW - view.clientHeight / 3;
  choose({ node });
}

function nextMatch(step) {
  const count = state.matches.length;
  if (!count) return;
  state.matchAt = (state.matchAt + step + count) % count;
  byId("matches").textContent = `${state.matchAt + 1} of ${count}`;
  reveal(state.matches[state.matchAt]);
}

function searchFor(text) {
  const wanted = text.trim().toLowerCase();
  byId("search").value = text;
  state.matchAt = -1;
  state.matches = [...nodes.keys()].filter(node => wanted &&
    ["name", "op", "module"].some(key => nodes[node][key].toLowerCase().includes(wanted)));
  byId("matches").textContent = wanted ? "no match" : "";
  nextMatch(1);
  draw();
}

byId("search").oninput = event => searchFor(event.target.value);
byId("search").onkeydown = event => event.key === "Enter" && nextMatch(event.shiftKey ? -1 : 1);
byId("next").onclick = () => nextMatch(1);
byId("open-all").onclick = () => { state.open = new Set(partitions.keys()); layOut(); };
byId("fold-all").onclick = () => { state.open.clear(); layOut(); };
byId("graph").onscroll = draw;
window.onresize = () => { drawMemory(); draw(); };
if (report.diff) showDiff(report.diff);
showSummary();
drawMemory();
layOut();
