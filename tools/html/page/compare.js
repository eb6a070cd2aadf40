/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What changed: from another run to this one, or between two moments of this one. */

const CHANGE_ROWS = ["Paths", "Lines"];

/** @type {(change: number) => string} */
const toneOf = change => change > 0 ? "bad" : change < 0 ? "good" : "";

/** @type {(title: string, format: Format, old: number, now: number) => HTMLElement} */
const changeCard = (title, format, old, now) =>
    card(title, now === old ? "no change" : formatChange(now - old, format),
         now === old ? format(now) : `${format(old)} to ${format(now)}`, toneOf(now - old));

/** @type {(format: Format, changes: Columns<"old" | "now">) => Column[]} */
const changeColumns = (format, {old, now}) => [
    {title: "Change", format, value: row => Math.abs(now[row] - old[row]),
     cell: row => span(toneOf(now[row] - old[row]), formatChange(now[row] - old[row], format))},
    figureColumn("Before", format, old),
    figureColumn("After", format, now),
];

class Comparison {
    flame = new FlameGraph();
    cards = box("cards");
    table = box("");
    side = box("");
    list = () => {};

    /** @type {(metric: Metric, before: Amounts, after: Amounts, changes: Changes) => void} */
    show(metric, before, after, changes) {
        this.flame.show(metric, after, before);
        this.list = () => {
            const byLine = link.index("Rows", CHANGE_ROWS) === 1;
            const rows = byLine ? changes.lines : changes.paths;
            const subjectOf = (/** @type {number} */ row) =>
                ({source: rows.is_gone[row] ? before.source : run, path: rows.path[row]});
            const search = currentSearch();
            const found = search && [run, before.source].map(source => search.paths(source));
            const shown = indices(rows.path.length)
                              .filter(row => !found || found[rows.is_gone[row]][rows.path[row]]);
            const [details, select] = detailsFor(row => pathDetails(subjectOf(row)));
            const table = new Table([
                byLine ? siteColumn("Line", subjectOf) : pathColumn("Call path", subjectOf),
                ...changeColumns(metric.format, rows),
            ], select, 8).show(shown);
            this.table.replaceChildren(
                rows.path.length ? table.element : emptyNote("Nothing changed."));
            this.side.replaceChildren(details);
        };
        this.list();
    }
}

/** @type {(comparison: Comparison, heap: number, base: Run, changes: HeapChanges) => Child[]} */
function runControls(comparison, heap, base, changes) {
    const baseHeap = base.heaps.name.findIndex(name => strings[name] === changes.heap);
    const shared = metrics.filter(({key}) => key in changes.metrics);
    const show = (/** @type {number} */ index) => {
        const {key} = shared[index];
        comparison.show(shared[index], {source: base, byPath: pathValues(base, baseHeap, key)},
                        {source: run, byPath: pathValues(run, heap, key)}, changes.metrics[key]);
    };
    const {name, unit, old, now} = changes.totals;
    comparison.cards.replaceChildren(...name.map((key, row) => changeCard(
        metrics.find(metric => metric.key === strings[key])?.title ?? "Stack peak",
        UNIT_FORMATS[strings[unit[row]]], old[row], now[row])));
    const titles = shared.map(({title}) => title), first = link.index("Metric", titles);
    show(first);
    return [switcher("Metric", titles, first, show), span("dim", `Base: ${base.command}`)];
}

/** Within one run, a path or a site is its own match.
    @type {(before: number[], after: number[]) => Changes} */
function changesWithinRun(before, after) {
    /** @type {(old: number[], now: number[], pathOf: (row: number) => number) => PathChanges} */
    const changed = (old, now, pathOf) => {
        const rows = indices(now.length).filter(row => old[row] !== now[row]);
        return {old: rows.map(row => old[row]), now: rows.map(row => now[row]),
                is_gone: rows.map(() => 0), path: rows.map(pathOf)};
    };
    const bySite = (/** @type {number[]} */ byPath) => {
        const sums = run.locations.line.map(() => 0);
        byPath.forEach((value, path) => sums[run.paths.site[path]] += value);
        return sums;
    };
    const paths = largestAtSites(after.map((value, path) => Math.abs(value - before[path])));
    return {paths: changed(before, after, path => path),
            lines: changed(bySite(before), bySite(after), site => paths[site])};
}

/** @type {(comparison: Comparison, heap: number) => Child[]} */
function momentControls(comparison, heap) {
    const snapshots = data.markers.filter(({kind}) => kind !== "mark").map(marker => ({
        title: marker.name + (data.duration ? ` (${formatMoment(marker.time)})` : ""),
        held: () => {
            const held = run.paths.node.map(() => 0);
            marker.path.forEach((path, index) =>
                held[path] = run.paths.heap[path] === heap ? marker.live_bytes[index] : 0);
            return held;
        },
    }));
    const moments = [...snapshots,
                     {title: "the peak", held: () => pathValues(run, heap, "peak_bytes")},
                     {title: "the end", held: () => pathValues(run, heap, "live_bytes")}];
    const titles = moments.map(({title}) => title), ends = ["From", "To"];
    const usual = [0, snapshots.length > 1 ? snapshots.length - 1 : moments.length - 1];
    const chosen = ends.map((name, end) => link.index(name, titles, usual[end]));
    const live = {key: "live_bytes", title: "Live", meaning: "live", format: formatBytes};
    const show = () => {
        const [before, after] = chosen.map(index => moments[index].held());
        comparison.cards.replaceChildren(changeCard("Live", formatBytes, sum(before), sum(after)));
        comparison.show(live, {source: run, byPath: before}, {source: run, byPath: after},
                        changesWithinRun(before, after));
    };
    show();
    return ends.map((name, end) => menu(name, titles, chosen[end], index => {
        chosen[end] = index;
        show();
    }));
}

/** @param {NamedChanges} changes */
function stackChangesPanel(changes) {
    const rows = indices(changes.old.length).filter(row => changes.old[row] !== changes.now[row]);
    return rows.length > 0 && panel("Stack peaks that changed", [], new Table([
        {title: "Thread", value: row => strings[changes.name[row]]},
        ...changeColumns(formatBytes, changes),
    ], undefined, 5).show(rows).element);
}

/** @param {number} heap */
function compareView(heap) {
    const comparison = new Comparison(), controls = box("toolbar"), stacks = box("stack-changes");
    const {base, changes, stack_changes: stackChanges} = data, kinds = ["Two runs", "Two moments"];
    const choose = (/** @type {number} */ index) => {
        const ofRuns = base && changes && stackChanges && index === 0;
        controls.replaceChildren(box("toolbar", ...ofRuns
            ? runControls(comparison, heap, base, changes[heap]) : momentControls(comparison, heap)));
        stacks.replaceChildren(ofRuns && stackChangesPanel(stackChanges) || "");
        stacks.hidden = !stacks.firstElementChild;
    };
    const first = link.index("Compare", kinds);
    choose(first);
    const rows =
        switcher("Rows", CHANGE_ROWS, link.index("Rows", CHANGE_ROWS), () => comparison.list());
    const search = searchField(() => {
        comparison.list();
        comparison.flame.search();
    });
    const legend = span("legend dim", "shrank", span("ramp change"), "grew");
    return [
        box("toolbar", !!base && switcher("Compare", kinds, first, choose), controls,
            !base && span("dim", "To compare two runs, export with --base OLD.cap")),
        comparison.cards,
        box("split short", panel("What changed", [rows, search], comparison.table),
            panel("Selected path", [], comparison.side)),
        stacks,
        panel("Flame graph of the change", [legend, comparison.flame.direction],
              comparison.flame.element),
    ];
}
