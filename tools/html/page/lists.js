/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The tables of paths, and of functions and other groups of paths. */

/** @type {(heap: number, sums: (byPath: number[]) => ArrayLike<number>,
    shown?: Metric[]) => Column[]} */
const metricColumns = (heap, sums, shown = metrics) => shown.flatMap(({key, title, format}) => {
    const total = heapTotal(heap, key);
    return total > 0 ? [figureColumn(title, format, sums(pathValues(run, heap, key)), total)] : [];
});

/** The rows with any figure.
    @type {(count: number, columns: Column[]) => number[]} */
const usedRows = (count, columns) =>
    indices(count).filter(row => columns.some(column => column.value(row)));

/** @param {number} heap */
function pathsView(heap) {
    const figures = metricColumns(heap, byPath => byPath, metrics.filter(({key}) => key !== TIME));
    const rows = usedRows(run.paths.node.length, figures);
    const [details, select] = detailsFor(path => pathDetails(ownPath(path)));
    const table = new Table([pathColumn("Call path", ownPath), ...figures], select);
    const refresh = () => {
        const found = currentSearch()?.paths(run);
        table.show(rows.filter(path => !found || found[path]));
    };
    refresh();
    return [box("split", panel("Paths", [searchField(refresh)], table.element),
                panel("Selected path", [], details))];
}

/** Of the copies that were inlined.
    @type {(title: string, rows: number[], named: number[]) => Child} */
function inliningTable(title, rows, named) {
    const {location, time} = data.inlinings;
    const frame = (/** @type {number} */ row) => {
        const {file, line} = describeLocation(run, location[row]);
        return {...describeFunction(run, named[row]), file, line};
    };
    return rows.length > 0 && new Table([
        {title, value: row => frame(row).shortName, cell: row => frameLabel(frame(row))},
        ...rows.some(row => time[row]) ? [figureColumn("Time", UNIT_FORMATS.nanoseconds, time)] : [],
    ], undefined, 8).show(rows).element;
}

/** @type {(subject: number) => Child[]} */
function functionDetails(subject) {
    const {caller, callee, calls} = data.arcs, {name, file, line} = tree.functions[subject];
    const isSubject = (/** @type {number} */ index) => run.functions.identity[index] === subject;
    /** @type {(title: string, near: number[], far: number[]) => Child} */
    const neighbours = (title, near, far) => {
        const arcs = indices(calls.length).filter(arc => isSubject(near[arc]));
        return arcs.length > 0 && new Table([
            {title, value: arc => describeFunction(run, far[arc]).shortName,
             cell: arc => frameLabel({...describeFunction(run, far[arc]), line: 0})},
            figureColumn("Calls", formatCount, calls, sum(arcs.map(arc => calls[arc]))),
        ], undefined, 8).show(arcs).element;
    };
    const {function: inlined, host, time, is_direct: isDirect} = data.inlinings;
    const copies = indices(host.length);
    return [
        facts([["Name", name], ["Source", formatPlace(file, line)], ["About", explanation(name)]]),
        inliningTable("Inlined into", copies.filter(copy => isSubject(inlined[copy])), host),
        inliningTable("Inlined code", copies.filter(
            copy => isSubject(host[copy]) && isDirect[copy] && time[copy]), inlined),
        neighbours("Caller", callee, caller),
        neighbours("Callee", caller, callee),
    ];
}

/**
 * @typedef {object} Grouping
 * @property {Column} names
 * @property {Column[]} figures
 * @property {number[]} rows
 * @property {(search: Search) => boolean[]} find By row.
 * @property {(row: number) => Child[]} describe
 */

/** @type {(byFunction: number[]) => Float64Array} */
function byIdentity(byFunction) {
    const sums = new Float64Array(tree.functions.length);
    byFunction.forEach((value, index) => sums[run.functions.identity[index]] += value);
    return sums;
}

/** @type {(figures: Column[], rows?: number[]) => Grouping} */
function functionRows(figures, rows = undefined) {
    const calls = byIdentity(run.functions.calls);
    const inlined = new Set(data.inlinings.function.map(index => run.functions.identity[index]));
    if (sum(calls) > 0)
        figures.push({
            ...figureColumn("Calls", formatCount, calls, sum(calls)),
            cell: row => calls[row] ? formatCount(calls[row]) : inlined.has(row) ? "inlined" : "",
        });
    /** @type {Column} */
    const names = {
        title: "Function",
        isWide: true,
        value: row => tree.functions[row].label,
        cell: row => {
            const {name, label, shortName} = tree.functions[row];
            return frameLabel(
                {...tree.functions[row], shortName: label.includes(" (") ? shortName : label},
                explanation(name) && "the profiler's own work");
        },
    };
    return {names, figures, rows: rows ?? usedRows(calls.length, figures),
            find: search => search.functions(), describe: functionDetails};
}

/** @type {(heap: number, withCallees: boolean) => Grouping} */
function byFunction(heap, withCallees) {
    const outermost = withCallees ? tree.outermost() : null;
    const figures = metricColumns(heap, byPath => {
        const own = tree.own(run, byPath), sums = new Float64Array(tree.functions.length);
        (outermost ? tree.withCallees(own) : own).forEach((value, node) => {
            if (!outermost || outermost[node])
                sums[tree.function[node]] += value;
        });
        return sums;
    }, metrics.filter(({key}) => withCallees || key !== TIME));
    return functionRows(figures);
}

/** Real functions, each with what was inlined into it. */
function byTime() {
    const times = byIdentity(data.code_times);
    const figures = [figureColumn("Own time", UNIT_FORMATS.nanoseconds, times, sum(times))];
    return functionRows(figures, usedRows(times.length, figures));
}

/** ROW_OF is by path.
    @type {(heap: number, rowOf: number[], names: Column) => Grouping} */
function byPathGroup(heap, rowOf, names) {
    const count = largest(rowOf) + 1;
    const figures = metricColumns(heap, byPath => {
        const sums = new Float64Array(count);
        byPath.forEach((value, path) => sums[rowOf[path]] += value);
        return sums;
    });
    const allocated = pathValues(run, heap, "bytes_allocated");
    const describe = (/** @type {number} */ row) => [
        facts([[names.title, String(names.value(row))]]),
        new Table([{...pathColumn("Call path", ownPath), isWide: false},
                   figureColumn("Allocated", formatBytes, allocated)], undefined, 12)
            .show(indices(rowOf.length).filter(path => rowOf[path] === row && allocated[path]))
            .element,
    ];
    const rows = usedRows(count, figures);
    const find = (/** @type {Search} */ search) => {
        const locations = search.locations(run), found = indices(count).map(() => false);
        rows.forEach(row => found[row] = search.finds(String(names.value(row))));
        rowOf.forEach((row, path) => found[row] ||= allocated[path] > 0 &&
            (locations[run.paths.site[path]] || search.findsBlocks(run, path)));
        return found;
    };
    return {names, figures, rows, find, describe};
}

/** @type {(heap: number, noun: keyof PageData["groups"]) => Grouping} */
const byName = (heap, noun) => byPathGroup(heap, data.groups[noun], {
    title: capitalised(noun),
    isWide: true,
    value: row => strings[row],
    cell: row => span("code", strings[row]),
});

/** By site: the path with the most of the values.
    @type {(values: number[]) => number[]} */
function largestAtSites(values) {
    /** @type {number[]} */
    const paths = [];
    run.paths.site.forEach((site, path) => {
        if (paths[site] === undefined || values[path] > values[paths[site]])
            paths[site] = path;
    });
    return paths;
}

/** @param {number} heap */
function byLine(heap) {
    const paths = largestAtSites(pathValues(run, heap, "bytes_allocated"));
    return byPathGroup(heap, run.paths.site, {
        ...siteColumn("Line", site => ownPath(paths[site])),
        value: site => {
            const {file, line, shortName} = describeLocation(run, site);
            return formatPlace(file, line) || shortName;
        },
    });
}

/** @param {number} heap */
function functionsView(heap) {
    /** @type {Record<string, () => Grouping>} */
    const groupings = {
        "With callees": () => byFunction(heap, true),
        "Own": () => byFunction(heap, false),
        ...TIME in run.metrics && {"Time": byTime},
        "Line": () => byLine(heap),
        "File": () => byName(heap, "file"),
        "Module": () => byName(heap, "module"),
        "Type": () => byName(heap, "type"),
        "Tag": () => byName(heap, "tag"),
    };
    const holder = box(""), side = box(""), labels = Object.keys(groupings);
    let refresh = () => {};
    const show = () => {
        const {names, figures, rows, find, describe} =
            groupings[labels[link.index("Group", labels)]]();
        const [details, select] = detailsFor(describe);
        const table = new Table([names, ...figures], select);
        refresh = () => {
            const search = currentSearch(), found = search && find(search);
            table.show(rows.filter(row => !found || found[row]));
        };
        refresh();
        holder.replaceChildren(table.element);
        side.replaceChildren(details);
    };
    show();
    const group = switcher("Group", labels, link.index("Group", labels), () => {
        link.set("row", "");
        show();
    });
    return [box("split", panel("Functions", [group, searchField(() => refresh())], holder),
                panel("Selected row", [], side))];
}
