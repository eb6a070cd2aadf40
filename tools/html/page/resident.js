/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resident memory: its parts, its history, and the paths behind them. */

/** Parts that belong to the system heap come first, and share a hue. */
const PART_COLOURS = ["#2f62e0", "#7d9ff0", "#e0a030", "#1f9e6e", "#9a62d6", "#d0668f", "#8792a8",
                      "#4fb3c4", "#c92f36"];

/** @param {number} part */
const partSwatch = part => html("span", {class: "swatch", style: `background: ${PART_COLOURS[part]}`});

/** @param {Resident} resident */
function partsPanel({titles, at_peak: peak, latest, has_ended: hasEnded}) {
    const table = new Table([
        {title: "Part", value: part => -part,
         cell: part => span("", partSwatch(part), titles[part])},
        figureColumn("At the peak", formatBytes, peak.parts, sum(peak.parts)),
        figureColumn(hasEnded ? "At the end" : "Last measured", formatBytes, latest.parts,
                     sum(latest.parts)),
    ]).show(indices(titles.length));
    table.sortBy(0);
    table.sortBy(0);
    return panel("Parts", [], table.element);
}

/** The parts are stacked from one census to the next, under the line of the total.
    @type {(resident: Resident, width: number) => Child[]} */
function residentShapes({censuses, timeline, titles, peak_bytes: peak}, width) {
    const floor = CHART.height - CHART.bottom, right = width - CHART.right, top = peak * 1.08;
    const end = Math.max(data.duration, 1);
    const x = (/** @type {number} */ time) => CHART.left + (right - CHART.left) * time / end;
    const y = (/** @type {number} */ bytes) => floor - (floor - CHART.top) * bytes / top;
    const layers = titles.map((_, part) => {
        const edge = censuses.map(({time, parts}) => `L${x(time)} ${y(sum(parts.slice(0, part + 1)))}`);
        return svg("path", {fill: PART_COLOURS[part], d: `M${x(0)} ${floor}${edge.join("")}V${floor}Z`});
    }).reverse();
    const total = timeline.time.map((time, index) => `H${x(time)}V${y(timeline.highest_bytes[index])}`);
    const levels = multiples(0, top, 2 ** Math.ceil(Math.log2(top / 5))).flatMap(bytes => [
        svg("line", {class: "grid", x1: CHART.left, x2: right, y1: y(bytes), y2: y(bytes)}),
        svg("text", {class: "level", x: CHART.left - 8, y: y(bytes) + 4}, formatBytes(bytes)),
    ]);
    const ticks = multiples(0, end, decimalStep(end * 90 / (right - CHART.left)))
        .filter(time => x(time) < right - 15)
        .map(time => svg("text", {x: x(time), y: floor + 16}, time ? formatTime(time) : "0"));
    return [...levels, ...ticks, ...layers,
            svg("path", {class: "total", d: `M${x(0)} ${floor}${total.join("")}`})];
}

/** @param {Resident} resident */
function residentHistoryPanel(resident) {
    const {censuses, titles} = resident;
    if (censuses.length < 2)
        return panel("Over time", [], emptyNote(data.runs > 1 ? "Merged runs have no timeline."
                                                              : "It was measured only once."));
    const chart = html("div", {class: "timeline", role: "img", "aria-label": "Resident memory over time"});
    whenSized(chart, () => chart.replaceChildren(svg("svg", {width: "100%", height: CHART.height},
                                                     ...residentShapes(resident, chart.clientWidth))));
    chart.onpointermove = event => {
        const offset = event.clientX - chart.getBoundingClientRect().left - CHART.left;
        const here = data.duration * offset / (chart.clientWidth - CHART.left - CHART.right);
        const {time, parts} = censuses.reduce((best, census) =>
            Math.abs(census.time - here) < Math.abs(best.time - here) ? census : best);
        showTooltip(event, `${formatBytes(sum(parts))} after ${formatTime(time)}`,
                    ...titles.map((title, part) => `${title}: ${formatBytes(parts[part])}`));
    };
    chart.onpointerleave = hideTooltip;
    return panel("Over time", [span("dim", `Parts measured ${counted(censuses.length, "time")}`)], chart);
}

/** @param {Resident} resident */
function residentPathsPanel({at_peak: peak, latest, has_ended: hasEnded}) {
    const paths = [...new Set([...latest.path, ...peak.path])];
    const bytesIn = (/** @type {CensusWithPaths} */ census) => {
        const byPath = new Map(census.path.map((path, row) => [path, census.live_bytes[row]]));
        return paths.map(path => byPath.get(path) ?? 0);
    };
    const [details, select] = detailsFor(row => pathDetails(ownPath(paths[row])));
    return paths.length > 0 && box("split short", panel("Paths that keep pages resident", [], new Table([
        pathColumn("Call path", row => ownPath(paths[row])),
        {title: "How", value: row => run.paths.heap[paths[row]] ? "Maps them" : "Pins free memory"},
        figureColumn(hasEnded ? "At the end" : "Last measured", formatBytes, bytesIn(latest),
                     sum(latest.parts)),
        figureColumn("At the peak", formatBytes, bytesIn(peak), sum(peak.parts)),
    ], select, 8).show(indices(paths.length)).element), panel("Selected path", [], details));
}

/** @returns {Child[]} */
function residentView() {
    const {resident} = data;
    if (!resident)
        return [panel("Resident memory", [], emptyNote("This capture does not measure it."))];
    const {latest} = resident;
    return [
        box("cards", card("Resident peak", formatBytes(resident.peak_bytes), "pages in RAM", "lead"),
            card(resident.has_ended ? "At the end" : "Last measured", formatBytes(sum(latest.parts)),
                 `${formatShare(latest.parts[0], sum(latest.parts))} in live blocks`)),
        box("split reversed", partsPanel(resident), residentHistoryPanel(resident)),
        residentPathsPanel(resident),
    ];
}
