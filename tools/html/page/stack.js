/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How deep each thread's stack got, and which frames made it so. */

/** @type {(thread: Thread) => Child[]} */
function stackFrames({location, frames, bytes, stack_peak_bytes: peak}) {
    const depths = bytes.slice();
    for (let row = depths.length - 2; row >= 0; row--)
        depths[row] += depths[row + 1];
    const table = new Table([
        {title: "Frame, outermost first", value: row => -row,
         cell: row => locationLabel(run, location[row], frames[row])},
        figureColumn("Size", formatBytes, bytes, largest(bytes)),
        figureColumn("Stack so far", formatBytes, depths, peak),
    ], undefined, 100).show(indices(depths.length));
    table.sortBy(0);
    return [table.element];
}

function stackView() {
    const {threads} = data, peaks = threads.map(thread => thread.stack_peak_bytes);
    if (largest(peaks) === 0)
        return [panel("Stack peaks", [], emptyNote("This capture has no stack peaks."))];
    const [details, select] = detailsFor(row => stackFrames(threads[row]));
    const table = new Table([
        {title: "Thread", value: row => threads[row].name,
         cell: row => span("", threads[row].name, span("dim", ` ${threads[row].kind}`))},
        figureColumn("Stack peak", formatBytes, peaks, largest(peaks)),
        figureColumn("Allocations", formatCount, threads.map(thread => thread.allocations)),
    ], select).show(indices(threads.length));
    return [box("split reversed", panel("Stack peaks", [], table.element),
                panel("Frames at the peak", [], details))];
}
