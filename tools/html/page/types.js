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
 * @property {Columns<"name" | "short_name" | "file" | "line" | "calls">} functions
 * @property {Columns<"function" | "file" | "line" | "inlined">} locations
 * @property {Columns<"parent" | "location">} nodes
 * @property {Columns<"node" | "heap" | "allocator" | "tag" | "type">} paths
 * @property {Record<string, number[]>} metrics Those that were measured, by path.
 * @property {Columns<"name" | "peak_time" | "peak_bytes">} heaps
 */

/**
 * @typedef {{name: string, kind: string, allocations: number, stack_peak_bytes: number}
 *     & Columns<"location" | "bytes">} Thread
 * @typedef {{name: string, kind: string, time: number} & Columns<"path" | "live_bytes">} Marker
 * @typedef {{step: number} & Columns<"time" | "highest_bytes" | "last_bytes">} Curve
 *     A point is at its highest somewhere in the `step` after its time.
 * @typedef {{start: string[], rows: number, row_bytes: number, operations: number, cells: string}
 *     & Columns<"first_row" | "times" | "live_bytes">} HeapMap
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
 * @property {Thread[]} threads
 * @property {Marker[]} markers
 * @property {Columns<"caller" | "callee" | "calls">} arcs
 * @property {Columns<"path" | "kind" | "count" | "bytes">} faults
 * @property {number[]} sizes
 * @property {Curve[]} curves By heap.
 * @property {HeapMap[]} maps By heap, if there are events.
 * @property {string[]} strings
 */
