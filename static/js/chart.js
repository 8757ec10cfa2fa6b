// Draws deliveries over time as stacked bars, with the failure rate as a line. A drag, or a click on a bar, lists that time's rows.

import { dateFormat, number, numberFormat } from "./i18n.js";

const HEIGHT = 200;
const plots = new WeakMap();
const when = dateFormat({ day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
const hour = dateFormat({ hour: "2-digit", minute: "2-digit" });
const day = dateFormat({ day: "numeric", month: "short" });
const percent = numberFormat({ style: "percent", maximumFractionDigits: 1, roundingMode: "ceil" });

// A canvas cannot read `light-dark()`, so an element resolves the colour first.
function colour(element, name) {
  element.style.outlineColor = `var(--${name})`;
  return getComputedStyle(element).outlineColor;
}

// The tallest stack is drawn first, and the lower ones over it.
function columns({ start, step, layers, rate }) {
  const totals = layers[0].counts.map(() => 0);
  const stacks = layers.map(({ counts }) => counts.map((count, index) => (totals[index] += count) && (count ? totals[index] : null)));
  return [totals.map((_, index) => start + index * step + step / 2), ...stacks.reverse(), rate.shares];
}

function listRows(element, { start, step, layers }, from, to) {
  const bar = (seconds) => Math.min(Math.max(Math.floor((seconds - start) / step), 0), layers[0].counts.length - 1);
  const url = new URL(element.dataset.rowsAt, location.href);
  url.searchParams.set("from", new Date((start + bar(from) * step) * 1000).toISOString());
  url.searchParams.set("to", new Date((start + (bar(to) + 1) * step) * 1000).toISOString());
  location.assign(url);
}

function drawMarks(plot, element, { marks, until }) {
  const { ctx, bbox } = plot;
  const ratio = devicePixelRatio;
  const x = (seconds) => plot.valToPos(seconds, "x", true);
  ctx.save();
  ctx.fillStyle = colour(element, "line");
  ctx.globalAlpha = 0.5;
  ctx.fillRect(x(until), bbox.top, Math.max(0, bbox.left + bbox.width - x(until)), bbox.height);
  ctx.globalAlpha = 1;
  ctx.strokeStyle = ctx.fillStyle = colour(element, "accent");
  ctx.lineWidth = ratio;
  ctx.setLineDash([3 * ratio, 3 * ratio]);
  ctx.textAlign = "right";
  ctx.textBaseline = "bottom";
  let free = Infinity;
  for (const { at, label } of marks.toReversed()) {
    ctx.stroke(new Path2D(`M${x(at)} ${bbox.top - 12 * ratio}V${bbox.top + bbox.height}`));
    if (x(at) > free) continue;
    ctx.fillText(label, x(at) - 4 * ratio, bbox.top - 2 * ratio);
    free = x(at) - ctx.measureText(label).width - 12 * ratio;
  }
  ctx.restore();
}

function showTip(plot, tip, { start, step, layers, rate, marks }) {
  const { idx, left } = plot.cursor;
  tip.hidden = idx == null;
  if (tip.hidden) return;
  const from = start + idx * step;
  const counts = layers.toReversed().filter(({ counts }) => counts[idx]).map(({ label, counts }) => `${label}: ${number(counts[idx])}`);
  const failed = rate.shares[idx] == null ? [] : [`${rate.label}: ${percent.format(rate.shares[idx])}`];
  const marked = marks.filter(({ at }) => at >= from && at < from + step).map(({ label }) => label);
  tip.textContent = [when.format(from * 1000), ...counts, ...failed, ...marked].join("\n");
  tip.style.left = `${left > plot.over.clientWidth / 2 ? left - tip.offsetWidth - 12 : left + 12}px`;
}

function create(element) {
  const data = () => plots.get(element).data;
  const tip = Object.assign(document.createElement("div"), { className: "chart-tip", hidden: true });
  const axis = { stroke: () => colour(element, "muted"), font: `11px ${getComputedStyle(element).fontFamily}`, ticks: { show: false } };
  const tick = (seconds) => (new Date(seconds * 1000).getHours() || new Date(seconds * 1000).getMinutes() ? hour : day).format(seconds * 1000);
  const bars = uPlot.paths.bars({ size: [0.78, 40] });
  const plot = new uPlot(
    {
      width: element.clientWidth,
      height: HEIGHT,
      padding: [18, 0, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: true, y: false, setScale: false } },
      scales: {
        x: { range: () => [data().start, data().start + data().step * data().layers[0].counts.length] },
        y: { range: (_plot, _low, high) => [0, Math.max(high ?? 0, 4) * 1.05] },
        rate: { range: [0, 1] },
      },
      axes: [
        { ...axis, size: 26, space: 70, grid: { show: false }, values: (_plot, ticks) => ticks.map(tick) },
        { ...axis, size: 52, space: 36, values: (_plot, ticks) => ticks.map(number), incrs: [0, 1, 2, 3, 4, 5, 6, 7].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power)), grid: { width: 1, stroke: () => colour(element, "line") } },
        { ...axis, scale: "rate", side: 1, size: 42, splits: [0, 0.5, 1], values: (_plot, ticks) => ticks.map(percent.format), grid: { show: false } },
      ],
      series: [
        {},
        ...data().layers.toReversed().map(({ tone }) => ({ paths: bars, width: 0, points: { show: false }, fill: () => colour(element, `${tone}-fill`) })),
        { scale: "rate", width: 1.5, stroke: () => colour(element, "text"), points: { show: true, size: 3, width: 0, fill: () => colour(element, "text") } },
      ],
      hooks: {
        draw: [(plot) => drawMarks(plot, element, data())],
        setCursor: [(plot) => showTip(plot, tip, data())],
        setSelect: [({ select, posToVal }) => select.width > 2 && listRows(element, data(), posToVal(select.left, "x"), posToVal(select.left + select.width, "x"))],
      },
    },
    columns(data()),
    element.firstElementChild,
  );
  plot.over.append(tip);
  plot.over.addEventListener("click", (event) => {
    const at = plot.posToVal(event.offsetX, "x");
    if (plot.select.width <= 2) listRows(element, data(), at, at);
  });
  new ResizeObserver(() => plot.setSize({ width: element.clientWidth, height: HEIGHT })).observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw());
  return plot;
}

function drawAll() {
  for (const element of document.querySelectorAll("[data-chart]")) {
    const known = plots.get(element) ?? plots.set(element, {}).get(element);
    known.data = JSON.parse(element.dataset.chart);
    if (known.plot) known.plot.setData(columns(known.data));
    else known.plot = create(element);
  }
}

drawAll();
document.addEventListener("live:shown", drawAll);
