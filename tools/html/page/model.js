/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The data, and the sums that views need. Paths can be a million frames deep: do not recurse. */

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const {run, strings} = data;

/** @typedef {{key: string, title: string, meaning: string, format: Format}} Metric */

const TIME = "time_ns";

/** @type {Record<string, Format>} */
const UNIT_FORMATS =
    {count: formatCount, bytes: formatBytes, nanoseconds: value => formatTime(value)};

/** @type {Metric[]} */
const metrics = data.metrics.filter(({key}) => key in run.metrics).map(
    ({key, title, meaning, unit}) =>
        ({key, title: title[0].toUpperCase() + title.slice(1), meaning, format: UNIT_FORMATS[unit]}));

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

/** @typedef {{name: string, shortName: string, file: string, line: number}} Described */

/** @type {(source: Run, index: number) => Described} */
const describeFunction = ({functions}, index) => ({
    name: strings[functions.name[index]],
    shortName: strings[functions.short_name[index]],
    file: strings[functions.file[index]],
    line: functions.line[index],
});

/** @type {(location: number) => Described} */
const describeLocation = location => ({
    ...describeFunction(run, run.locations.function[location]),
    file: strings[run.locations.file[location]],
    line: run.locations.line[location],
});

/** The frames of one or two runs, merged by function name. Node 0 is the root, and a parent comes
    before its children. */
class CallTree {
    parent = [0];
    /** By node: an index into `functions`. */
    function = [0];
    /** @type {Described[]} */
    functions = [{name: "all", shortName: "all", file: "", line: 0}];
    /** @type {Map<number, number>} From a name's string index. */
    functionNamed = new Map();
    /** @type {Map<Run, Int32Array>} From a run's nodes to ours. */
    nodesOf = new Map();

    /** @param {Run[]} runs */
    constructor(runs) {
        /** @type {Map<number, number>[]} By function: from a parent to the child. */
        const nodesBelow = [];
        for (const source of runs) {
            const functions = source.functions.name.map((name, index) => {
                if (!this.functionNamed.has(name))
                    this.functionNamed.set(
                        name, this.functions.push(describeFunction(source, index)) - 1);
                return this.functionNamed.get(name) ?? 0;
            });
            const nodes = new Int32Array(source.nodes.parent.length);
            for (let node = 1; node < nodes.length; node++) {
                const parent = nodes[source.nodes.parent[node]];
                const callee = functions[source.locations.function[source.nodes.location[node]]];
                const known = nodesBelow[callee] ??= new Map();
                if (!known.has(parent)) {
                    known.set(parent, this.parent.push(parent) - 1);
                    this.function.push(callee);
                }
                nodes[node] = known.get(parent) ?? 0;
            }
            this.nodesOf.set(source, nodes);
        }
        this.firstChild = new Int32Array(this.parent.length);
        this.nextSibling = new Int32Array(this.parent.length);
        for (let node = this.parent.length - 1; node > 0; node--) {
            this.nextSibling[node] = this.firstChild[this.parent[node]];
            this.firstChild[this.parent[node]] = node;
        }
    }

    /** By node: the sum of the paths that end there.
        @type {(source: Run, byPath: number[]) => Float64Array} */
    own(source, byPath) {
        const nodes = this.nodesOf.get(source) ?? [], sums = new Float64Array(this.parent.length);
        byPath.forEach((value, path) => sums[nodes[source.paths.node[path]]] += value);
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

    /** By function.
        @type {(text: string) => boolean[]} */
    functionsMatching(text) {
        return this.functions.map(
            ({name, file}, index) => index > 0 && `${name}\n${file}`.toLowerCase().includes(text));
    }

    /** By node: 1 if it or an ancestor matches.
        @type {(text: string) => Uint8Array} */
    nodesMatching(text) {
        const functions = this.functionsMatching(text), flags = new Uint8Array(this.parent.length);
        for (let node = 1; node < flags.length; node++)
            flags[node] = flags[this.parent[node]] | Number(functions[this.function[node]]);
        return flags;
    }

    /** Innermost first.
        @type {(node: number, limit: number) => Described[]} */
    chain(node, limit) {
        const frames = [];
        for (; node !== 0 && frames.length < limit; node = this.parent[node])
            frames.push(this.functions[this.function[node]]);
        return frames;
    }

    /** @type {(path: number) => number} */
    nodeOfPath(path) {
        return this.nodesOf.get(run)?.[run.paths.node[path]] ?? 0;
    }
}

const tree = new CallTree(data.base ? [run, data.base] : [run]);
