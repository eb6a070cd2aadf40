/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What data.c writes. A list is an object of equally long columns. Fields are named as in
   model/profile.h; in a column, a text is an index into `strings`. Times are nanoseconds. */

/**
 * @template {string} Keys
 * @typedef {Record<Keys, number[]>} Columns
 */

/**
 * @typedef {object} Run
 * @property {string} command
 * @property {string[]} problems
 * @property {Columns<"identity" | "name" | "short_name" | "label" | "file" | "line" | "calls">}
 *     functions An identity is the same in both runs.
 * @property {Columns<"function" | "file" | "line" | "inlined">} locations
 * @property {Columns<"parent" | "location" | "chain" | "run_end">} nodes
 * @property {Columns<"node" | "heap" | "allocator" | "origin" | "suppressed" | "site" | "tag"
 *     | "type">} paths
 * @property {Record<string, number[]>} metrics Those that were measured, by path.
 * @property {Columns<"name" | "peak_time" | "peak_bytes">} heaps
 */

/**
 * @typedef {{name: string, kind: string, allocations: number, stack_peak_bytes: number,
 *     stack_size_bytes: number, stack_headroom_bytes: number, stack_bound: number,
 *     last_node: number,
 *     last_callee: number} & Columns<"location" | "frames" | "bytes" | "is_unprobed">} Thread
 *     Its stack's size is 0 if that is not known. Its bound counts from 1 in `stack_bounds`.
 * @typedef {{function: string, bound_bytes: number | null, reasons: string[],
 *     frames: {function: string, bytes: number}[]}} StackBound As in "memprof stack --json".
 * @typedef {{name: string, kind: string, time: number} & Columns<"path" | "live_bytes">} Marker
 * @typedef {{step: number, least_free_bytes?: number} &
 *     Columns<"time" | "highest_bytes" | "last_bytes" | "sizes">} Curve
 *     A point is at its highest somewhere in the `step` after its time.
 * @typedef {{start: string[], rows: number, row_bytes: number, operations: number, cells: string,
 *     holders: Columns<"site" | "bytes">[]}
 *     & Columns<"first_row" | "operation" | "time" | "live_bytes">} HeapMap
 * @typedef {{time: number, parts: number[]}} Census
 * @typedef {Census & Columns<"path" | "live_bytes">} CensusWithPaths
 * @typedef {{peak_bytes: number, has_ended: boolean, titles: string[], at_peak: CensusWithPaths,
 *     latest: CensusWithPaths, censuses: Census[], timeline: Columns<"time" | "highest_bytes">}}
 *     Resident
 * @typedef {Columns<"old" | "now" | "name" | "unit">} NamedChanges
 * @typedef {Columns<"old" | "now" | "is_gone" | "path">} PathChanges
 *     The path of a row that is gone is one of the base's.
 * @typedef {{paths: PathChanges, lines: PathChanges}} Changes
 * @typedef {{heap: string, totals: NamedChanges, metrics: Record<string, Changes>}} HeapChanges
 */

/**
 * @typedef {object} PageData
 * @property {string} creator
 * @property {string} target
 * @property {string} toolchain
 * @property {string} state
 * @property {number} runs
 * @property {number} start_date
 * @property {number} duration
 * @property {number} has_clock
 * @property {string[]} notes
 * @property {Record<"key" | "title" | "meaning" | "unit", string>[]} metrics Those to show, in order.
 * @property {Run} run
 * @property {Run} [base]
 * @property {HeapChanges[]} [changes] By heap; then those that only the base has.
 * @property {NamedChanges} [stack_changes]
 * @property {string} selection
 * @property {string} runtime_function
 * @property {string} runtime_explanation
 * @property {Columns<"parent" | "function">} chains Of both runs; a function is an identity.
 * @property {Columns<"file" | "module" | "type" | "tag">} groups By path.
 * @property {number[]} code_times By function.
 * @property {Columns<"function" | "host" | "location" | "time" | "is_direct">} inlinings
 * @property {Thread[]} threads
 * @property {StackBound[]} stack_bounds
 * @property {Marker[]} markers
 * @property {Resident} [resident]
 * @property {Columns<"caller" | "callee" | "calls">} arcs
 * @property {Columns<"path" | "kind" | "count" | "bytes">} faults
 * @property {Curve[]} curves By heap.
 * @property {HeapMap[]} maps By heap, if there are events.
 * @property {string[]} strings
 */
