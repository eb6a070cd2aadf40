/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The first view: totals, the timeline, sizes, the flame graph and faults. */

/** Only a search of the whole heap that found nothing is good news.
    @param {number} heap */
function leakCard(heap) {
    if (heap > 0 || !("leaked_blocks" in run.metrics))
        return card("Leaked", "unknown", heap > 0 ? "a pool is not searched" : "not searched");
    const blocks = heapTotal(heap, "leaked_blocks");
    const bytes = formatBytes(heapTotal(heap, "leaked_bytes"));
    if (blocks > 0)
        return card("Leaked", bytes, `in ${counted(blocks, "block")}`, "bad");
    if (!data.selection)
        return card("Leaked", bytes, "no block was lost", "good");
    const suppressed =
        sum(pathValues(run, heap, "live_bytes").filter((_, path) => run.paths.suppressed[path]));
    return card("Leaked", bytes,
                suppressed ? `${formatBytes(suppressed)} suppressed` : "of the chosen blocks");
}

/** @param {number} heap */
function summaryCards(heap) {
    const total = (/** @type {string} */ key) => heapTotal(heap, key);
    const allocations = total("allocations"), allocated = total("bytes_allocated");
    const stack = largest(data.threads.map(thread => thread.stack_peak_bytes));
    const deepest = data.threads.find(thread => thread.stack_peak_bytes === stack);
    const calls = sum(run.functions.calls), leastFree = data.curves[heap].least_free_bytes;
    return box(
        "cards",
        card("Peak heap", formatBytes(total("peak_bytes")),
             data.duration && data.runs === 1 ? `at ${formatMoment(run.heaps.peak_time[heap])}`
                                              : counted(total("peak_bytes"), "byte"), "lead"),
        leastFree === undefined ? leakCard(heap)
                                : card("Least free", formatBytes(leastFree), "as the allocator counts"),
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

/**
 * Class n is from 2^(n-1) to 2^n - 1.
 * @param {number} heap
 */
function sizesPanel(heap) {
    const {sizes} = data.curves[heap];
    const used = indices(sizes.length).filter(index => sizes[index] > 0);
    const classes = used.length ? multiples(used[0], used[used.length - 1], 1) : [];
    const most = largest(sizes), total = sum(sizes);
    const labelEvery = Math.ceil(classes.length / 8);
    const bars = classes.map(index => {
        const least = Math.floor(2 ** (index - 1)), count = sizes[index];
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
                             : emptyNote(heapTotal(heap, "allocations")
                                 ? "The sizes of these blocks need a capture with events."
                                 : "Nothing was allocated."));
}

/** @param {number} heap */
function flamePanel(heap) {
    const flame = new FlameGraph();
    const show = (/** @type {number} */ index) =>
        flame.show(metrics[index], {source: run, byPath: pathValues(run, heap, metrics[index].key)});
    const titles = metrics.map(({title}) => title);
    const first = link.index("Metric", titles,
                             Math.max(metrics.findIndex(({key}) => heapTotal(heap, key) > 0), 0));
    show(first);
    return panel("Flame graph", [switcher("Metric", titles, first, show), flame.direction,
                                 searchField(() => flame.search())], flame.element);
}

/** @param {number} heap */
function faultsPanel(heap) {
    const {path, kind, count, bytes} = data.faults;
    const rows = indices(path.length).filter(row => run.paths.heap[path[row]] === heap);
    const [details, select] = detailsFor(row => pathDetails(ownPath(path[row])));
    return rows.length > 0 && box("split short faults", panel("Faults", [], new Table([
        {title: "Fault", value: row => capitalised(strings[kind[row]])},
        pathColumn("Where", row => ownPath(path[row])),
        figureColumn("Times", formatCount, count),
        figureColumn("Asked for", formatBytes, bytes),
    ], select, 5).show(rows).element), panel("Selected fault", [], details));
}

/** Where the threads were when a run crashed, was killed or was read. */
function lastPathsPanel() {
    const threads = data.threads.filter(thread => thread.last_node !== 0);
    const entries = threads.map(({kind, name, last_node: node, last_callee: callee}, index) => html(
        "details", index === 0 ? {open: ""} : {},
        html("summary", {}, `${capitalised(kind)} ${name} `,
             callee > 0 && span("dim", `in or after a call of ${nameIfKnown(run, callee)}`)),
        ...frameList(run, node)));
    return entries.length > 0 && panel("Last seen", [], box("last-paths", ...entries));
}

/** @type {(heap: number) => Child[]} */
const overviewView = heap => [
    summaryCards(heap),
    lastPathsPanel(),
    faultsPanel(heap),
    box("split", timelinePanel(heap), sizesPanel(heap)),
    flamePanel(heap),
];
