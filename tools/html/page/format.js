/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Quantities as text. */
"use strict";

/** @typedef {(value: number) => string} Format */

const WHOLE_NUMBER = new Intl.NumberFormat("en");
const THREE_DIGITS = new Intl.NumberFormat("en", {maximumSignificantDigits: 3});
const COMPACT_NUMBER =
    new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});

/** @type {(value: number, step: number, units: string[], digits?: Intl.NumberFormat) => string} */
function formatScaled(value, step, units, digits = THREE_DIGITS) {
    let unit = 0;
    for (; value >= step && unit < units.length - 1; unit++)
        value /= step;
    return `${value >= 1000 ? WHOLE_NUMBER.format(Math.round(value)) : digits.format(value)} ${
        units[unit]}`;
}

/** @type {Format} */
const formatCount = value => WHOLE_NUMBER.format(value);

/** For where there is little room.
    @type {Format} */
const formatShortCount = value => (value < 1e8 ? WHOLE_NUMBER : COMPACT_NUMBER).format(value);

/** @type {Format} */
const formatBytes = value =>
    formatScaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]);

/** @type {(value: number, digits?: Intl.NumberFormat) => string} */
const formatTime = (value, digits) => formatScaled(value, 1000, ["ns", "µs", "ms", "s"], digits);

/** @type {(part: number, whole: number) => string} */
function formatShare(part, whole) {
    const percent = whole ? 100 * part / whole : 0;
    return percent > 0 && percent < 0.1 ? "<0.1%" : `${percent.toFixed(percent < 100 ? 1 : 0)}%`;
}

/** @type {(change: number, format: Format) => string} */
const formatChange = (change, format) =>
    (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(file: string) => string} */
const baseName = file => file.slice(file.lastIndexOf("/") + 1);

/** @type {(file: string, line: number) => string} */
const formatPlace = (file, line) => file && line ? `${file}:${line}` : file;

/** @type {(text: string) => string} */
const capitalised = text => text[0].toUpperCase() + text.slice(1);
