/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The data, and the sums that views need. Paths can be a million frames deep: do not recurse. */

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const {run, strings} = data;
const runs = data.base ? [run, data.base] : [run];
/** Those of the run, and then those that only the base has. */
const heapNames = data.changes?.map(({heap}) => heap) ?? run.heaps.name.map(name => strings[name]);

/** @typedef {{key: string, title: string, meaning: string, format: Format}} Metric */

const TIME = "time_ns";

/** @type {Record<string, Format>} */
const UNIT_FORMATS =
    {count: formatCount, bytes: formatBytes, nanoseconds: value => formatTime(value)};

/** @type {Metric[]} */
const metrics = data.metrics.filter(({key}) => key in run.metrics).map(
    ({key, title, meaning, unit}) =>
        ({key, title: capitalised(title), meaning, format: UNIT_FORMATS[unit]}));

/** A time in the run. Without a clock, it is a count of heap operations.
    @type {(time: number, digits?: Intl.NumberFormat) => string} */
const formatMoment = (time, digits) =>
    data.has_clock ? formatTime(time, digits) : `op ${formatCount(Math.round(time))}`;

/** @type {(values: Iterable<number>) => number} */
function sum(values) {
    let total = 0;
    for (const value of values)
        total += value;
    return total;
}

/** @type {(values: number[]) => number} */
const largest = values => values.reduce((most, value) => Math.max(most, value), 0);

/** @type {(count: number) => number[]} */
const indices = count => Array.from({length: count}, (_, index) => index);

/** A metric by path, with 0 for other heaps. Time belongs to no heap.
    @type {(source: Run, heap: number, key: string) => number[]} */
const pathValues = (source, heap, key) => source.metrics[key].map(
    (value, path) => key === TIME || source.paths.heap[path] === heap ? value : 0);

/** @type {(heap: number, key: string) => number} */
const heapTotal = (heap, key) =>
    key === "peak_bytes" ? run.heaps.peak_bytes[heap] : sum(pathValues(run, heap, key));

/** @typedef {{name: string, shortName: string, label: string, file: string, line: number}}
    Described */

/** @type {(source: Run, index: number) => Described} */
const describeFunction = ({functions}, index) => ({
    name: strings[functions.name[index]],
    shortName: strings[functions.short_name[index]],
    label: strings[functions.label[index]],
    file: strings[functions.file[index]],
    line: functions.line[index],
});

/** @type {(source: Run, location: number) => Described} */
const describeLocation = (source, location) => ({
    ...describeFunction(source, source.locations.function[location]),
    file: strings[source.locations.file[location]],
    line: source.locations.line[location],
});

/** @type {(name: string) => string} */
const explanation = name => name === data.runtime_function ? data.runtime_explanation : "";

/** The chains of one or two runs. Node 0 is the root, and a parent comes before its children. */
class CallTree {
    parent = data.chains.parent;
    /** By node: an index into `functions`. */
    function = data.chains.function;
    /** By identity.
        @type {Described[]} */
    functions = [{name: "all", shortName: "all", label: "all", file: "", line: 0}];
    firstChild = new Int32Array(this.parent.length);
    nextSibling = new Int32Array(this.parent.length);

    constructor() {
        for (const source of runs)
            source.functions.identity.forEach((identity, index) =>
                this.functions[identity] ??= describeFunction(source, index));
        for (let node = this.parent.length - 1; node > 0; node--) {
            this.nextSibling[node] = this.firstChild[this.parent[node]];
            this.firstChild[this.parent[node]] = node;
        }
    }

    /** By node: the sum of the paths that end there.
        @type {(source: Run, byPath: number[]) => Float64Array} */
    own({nodes, paths}, byPath) {
        const sums = new Float64Array(this.parent.length);
        byPath.forEach((value, path) => sums[nodes.chain[paths.node[path]]] += value);
        return sums;
    }

    /** @type {(own: Float64Array) => Float64Array} */
    withCallees(own) {
        const sums = own.slice();
        for (let node = sums.length - 1; node > 0; node--)
            sums[this.parent[node]] += sums[node];
        return sums;
    }

    /** By node: 1 if no ancestor is the same function. */
    outermost() {
        const flags = new Uint8Array(this.parent.length);
        const open = new Int32Array(this.functions.length);
        for (let node = this.firstChild[0], next = 0; node !== 0; node = next) {
            flags[node] = Number(open[this.function[node]]++ === 0);
            for (next = this.firstChild[node]; next === 0 && node !== 0; node = this.parent[node]) {
                open[this.function[node]]--;
                next = this.nextSibling[node];
            }
        }
        return flags;
    }
}

const tree = new CallTree();
