/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The first view: totals, the timeline, sizes, the flame graph and faults. */

const FAULT_NAMES = ["", "Failed allocation", "Free of an unknown block", "Double free"];

/** @param {number} heap */
function summaryCards(heap) {
    const total = (/** @type {string} */ key) => heapTotal(heap, key);
    const allocations = total("allocations"), allocated = total("bytes_allocated");
    const stack = largest(data.threads.map(thread => thread.stack_peak_bytes));
    const deepest = data.threads.find(thread => thread.stack_peak_bytes === stack);
    const calls = sum(run.functions.calls);
    const leaked = "leaked_blocks" in run.metrics && total("leaked_blocks");
    return box(
        "cards",
        card("Peak heap", formatBytes(total("peak_bytes")),
             data.duration && data.runs === 1 ? `at ${formatMoment(run.heaps.peak_time[heap])}`
                                              : counted(total("peak_bytes"), "byte"), "lead"),
        leaked !== false &&
            card("Leaked", formatBytes(total("leaked_bytes")),
                 leaked ? `in ${counted(leaked, "block")}` : "no block was lost",
                 leaked ? "bad" : "good"),
        card("Live at end", formatBytes(total("live_bytes")),
             `in ${counted(total("live_blocks"), "block")}`),
        card("Allocated", formatBytes(allocated),
             `${formatBytes(Math.round(allocated / (allocations || 1)))} a block`),
        card("Allocations", formatShortCount(allocations),
             `${formatShare(total("temporaries"), allocations)} temporary`),
        stack > 0 && card("Stack peak", formatBytes(stack), `${deepest?.kind} ${deepest?.name}`),
        calls > 0 && card("Calls", formatShortCount(calls),
                          `to ${counted(run.functions.calls.filter(Boolean).length, "function")}`));
}

/** Class n is from 2^(n-1) to 2^n - 1. */
function sizesPanel() {
    const used = indices(data.sizes.length).filter(index => data.sizes[index] > 0);
    const classes = used.length ? multiples(used[0], used[used.length - 1], 1) : [];
    const most = largest(data.sizes), total = sum(data.sizes);
    const labelEvery = Math.ceil(classes.length / 8);
    const bars = classes.map(index => {
        const least = Math.floor(2 ** (index - 1)), count = data.sizes[index];
        const range = index < 2 ? formatBytes(least)
                                : `${formatBytes(least)} to under ${formatBytes(2 ** index)}`;
        const amount = `${counted(count, "allocation")} (${formatShare(count, total)})`;
        const height = count ? `max(2px, ${100 * count / most}%)` : "0";
        const bar = html(
            "div", {class: "size", role: "listitem", "aria-label": `${range}: ${amount}`},
            html("div", {class: "bar", style: `height: ${height}`},
                 count === most && span("count", formatShortCount(count))),
            (index - used[0]) % labelEvery === 0 &&
                span("tick", formatScaled(least, 1024, ["", ..."KMGTPE"]).replace(" ", "")));
        bar.onmousemove = event => showTooltip(event, range, amount);
        bar.onmouseleave = hideTooltip;
        return bar;
    });
    return panel("Block sizes", [span("dim", "Blocks, by bytes asked for")],
                 bars.length ? html("div", {class: "sizes", role: "list"}, ...bars)
                             : emptyNote(heapTotal(0, "allocations")
                                 ? "The sizes of these blocks need a capture with events."
                                 : "Nothing was allocated."));
}

/** @param {number} heap */
function flamePanel(heap) {
    const flame = new FlameGraph();
    const show = (/** @type {number} */ index) =>
        flame.show(metrics[index], tree.own(run, pathValues(run, heap, metrics[index].key)));
    const first = Math.max(metrics.findIndex(({key}) => heapTotal(heap, key) > 0), 0);
    show(first);
    return panel("Flame graph",
                 [switcher("Metric", metrics.map(({title}) => title), first, show),
                  ...flame.controls], flame.element);
}

/** @param {number} heap */
function faultsPanel(heap) {
    const {path, kind, count, bytes} = data.faults;
    const rows = indices(path.length).filter(row => run.paths.heap[path[row]] === heap);
    return rows.length > 0 && panel("Faults", [], new Table([
        {title: "Fault", value: row => FAULT_NAMES[kind[row]]},
        chainColumn("Where", row => tree.nodeOfPath(path[row])),
        figureColumn("Times", formatCount, count),
        figureColumn("Asked for", formatBytes, bytes),
    ], undefined, 5).show(rows).element);
}

/** @type {(heap: number) => Child[]} */
const overviewView = heap => [
    summaryCards(heap),
    faultsPanel(heap),
    heap === 0 ? box("split", timelinePanel(heap), sizesPanel()) : timelinePanel(heap),
    flamePanel(heap),
];
