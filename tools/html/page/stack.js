/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How deep each thread's stack got, and which frames made it so. */

/** @type {(thread: Thread) => Child[]} */
function stackFrames({location, frames, bytes, is_unprobed, stack_peak_bytes: peak}) {
    const depths = bytes.slice();
    for (let row = depths.length - 2; row >= 0; row--)
        depths[row] += depths[row + 1];
    const table = new Table([
        {title: "Frame, outermost first", value: row => -row,
         cell: row => span("", locationLabel(run, location[row], frames[row]),
                           span("dim", is_unprobed[row] ? " without probes" : ""))},
        figureColumn("Size", formatBytes, bytes, largest(bytes)),
        figureColumn("Stack so far", formatBytes, depths, peak),
    ], undefined, 100).show(indices(depths.length));
    table.sortBy(0);
    return [table.element];
}

/** @type {(threads: Thread[]) => Column[]} */
function stackSizeColumns(threads) {
    const sizes = threads.map(thread => thread.stack_size_bytes);
    const headrooms = threads.map(thread => thread.stack_headroom_bytes);
    const shares = sizes.map((size, row) => size && 1 - headrooms[row] / size);
    /** @type {(column: Column) => Column} */
    const ifKnown = column => ({
        ...column, cell: row => sizes[row] ? column.format?.(Number(column.value(row))) ?? "" : ""});
    return largest(sizes) === 0 ? [] : [
        figureColumn("Size", formatBytes, sizes),
        figureColumn("Headroom", formatBytes, headrooms),
        figureColumn("Used", share => formatShare(share, 1), shares),
    ].map(ifKnown);
}

/** @type {(thread: Thread) => StackBound | undefined} */
const boundOf = thread => data.stack_bounds[thread.stack_bound - 1];

/** @type {(threads: Thread[]) => Column[]} */
function stackBoundColumns(threads) {
    const bounds = threads.map(thread => boundOf(thread)?.bound_bytes ?? 0);
    return !threads.some(boundOf) ? [] : [{
        ...figureColumn("Bound", formatBytes, bounds),
        cell: row => bounds[row] ? formatBytes(bounds[row]) : boundOf(threads[row]) ? "none" : ""}];
}

/** @type {(bound: StackBound | undefined) => Child[]} */
function stackBoundDetails(bound) {
    if (!bound)
        return [];
    if (bound.bound_bytes === null)
        return [box("stack-bound", emptyNote(`No bound is known for ${bound.function}.`),
                    ...bound.reasons.map(reason => box("dim", reason)))];
    const frames = bound.frames.slice().reverse(), bytes = frames.map(frame => frame.bytes);
    const table = new Table([
        {title: "The deepest path that any run could take", value: row => row,
         cell: row => frames[row].function},
        figureColumn("Size", formatBytes, bytes, largest(bytes)),
    ], undefined, 100).show(indices(frames.length));
    table.sortBy(0);
    return [box("stack-bound", table.element)];
}

function stackView() {
    const {threads} = data, peaks = threads.map(thread => thread.stack_peak_bytes);
    if (largest(peaks) === 0)
        return [panel("Stack peaks", [], emptyNote("This capture has no stack peaks."))];
    const [details, select] = detailsFor(
        row => [...stackFrames(threads[row]), ...stackBoundDetails(boundOf(threads[row]))]);
    const table = new Table([
        {title: "Thread", value: row => threads[row].name,
         cell: row => span("", threads[row].name, span("dim", ` ${threads[row].kind}`))},
        figureColumn("Stack peak", formatBytes, peaks, largest(peaks)),
        ...stackBoundColumns(threads),
        ...stackSizeColumns(threads),
        figureColumn("Allocations", formatCount, threads.map(thread => thread.allocations)),
    ], select).show(indices(threads.length));
    return [box("split reversed", panel("Stack peaks", [], table.element),
                panel("Frames at the peak", [], details))];
}
