/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sortable tables that stay quick with any number of rows. A row is just a number. */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: number) => number | string} value What it sorts by.
 * @property {Format} [format] Makes it a column of figures.
 * @property {(row: number) => Child} [cell] In place of the value.
 * @property {boolean} [isWide] It needs more room than a name.
 * @property {() => void} [restart] Called before the cell of the first row.
 * @property {number} [total] Gives each figure a bar.
 */

/** @type {(title: string, format: Format, values: ArrayLike<number>, total?: number) => Column} */
const figureColumn = (title, format, values, total) =>
    ({title, format, total, value: row => values[row]});

const MOST_ROWS_TO_A_LINK = 2000;

class Table {
    /** @type {number[]} */
    rows = [];
    shown = 0;
    body = html("tbody");
    count = span("dim");
    more = button("Show more", () => this.extend(200));

    /**
     * @param {Column[]} columns The first figure sets the initial order.
     * @param {(row: number) => void} [select] Makes rows selectable, and keeps the order and the
     *     selected row in the link. A view has one such table at most.
     * @param {number} [firstPage]
     */
    constructor(columns, select, firstPage = 25) {
        this.columns = columns;
        this.select = select;
        this.firstPage = firstPage;
        this.order = Math.max(columns.findIndex(column => column.format), 0);
        this.descending = true;
        const sorted = columns.findIndex(({title}) => select && title === link.get("sort"));
        if (sorted >= 0) {
            this.order = sorted;
            this.descending = !link.get("ascending");
        }
        this.heads = columns.map(({title, format}, index) => html(
            "th", {scope: "col", class: format ? "figure" : ""},
            button(title, () => this.sortBy(index))));
        const table =
            html("table", {}, html("thead", {}, html("tr", {}, ...this.heads)), this.body);
        this.element = box("", box("scroller", table), box("panel-foot", this.count, this.more));
        onKeys(this.body, {
            ArrowDown: () => this.moveTo(document.activeElement?.nextElementSibling),
            ArrowUp: () => this.moveTo(document.activeElement?.previousElementSibling),
        });
    }

    /** @param {number} index */
    sortBy(index) {
        this.descending = index === this.order ? !this.descending : !!this.columns[index].format;
        this.order = index;
        if (this.select) {
            link.set("sort", this.columns[index].title);
            link.set("ascending", this.descending ? "" : "1");
        }
        this.show(this.rows);
    }

    /** @param {number[]} rows */
    show(rows) {
        const keys = rows.map(this.columns[this.order].value), sign = this.descending ? -1 : 1;
        const figures = this.columns.filter(column => column.format);
        /** Among equals, the other figures decide.
            @type {(a: number, b: number) => number} */
        const compare = (a, b) => {
            if (keys[a] !== keys[b])
                return keys[a] < keys[b] ? -sign : sign;
            const column = figures.find(({value}) => value(rows[a]) !== value(rows[b]));
            return column ? Number(column.value(rows[b])) - Number(column.value(rows[a])) : 0;
        };
        this.rows = indices(rows.length).sort(compare).map(index => rows[index]);
        for (const head of this.heads)
            head.removeAttribute("aria-sort");
        this.heads[this.order].setAttribute("aria-sort",
                                            this.descending ? "descending" : "ascending");
        this.body.replaceChildren();
        this.columns.forEach(column => column.restart?.());
        this.shown = 0;
        const linked = this.select && link.get("row") ? Number(link.get("row")) : -1;
        const place = this.rows.slice(0, MOST_ROWS_TO_A_LINK).indexOf(linked);
        this.extend(Math.max(this.firstPage, place + 1));
        this.choose(this.body.rows[Math.max(place, 0)]);
        return this;
    }

    /** @param {number} count */
    extend(count) {
        const added = this.rows.slice(this.shown, this.shown + count);
        this.body.append(...added.map(row => this.line(row)));
        this.shown += added.length;
        this.more.hidden = this.shown === this.rows.length;
        this.count.textContent = (this.more.hidden ? "" : `${formatCount(this.shown)} of `) +
                                 counted(this.rows.length, "row");
    }

    /** @param {number} row */
    line(row) {
        const line = html("tr", {}, ...this.columns.map(({value, format, cell, total, isWide}) => {
            if (!format)
                return html("td", {class: isWide ? "name wide" : "name"},
                            cell ? cell(row) : String(value(row)));
            const figure = Number(value(row));
            const node = html("td", {class: figure ? "figure" : "figure zero"},
                              cell ? cell(row) : format(figure));
            if (total && figure) {
                node.style.setProperty("--share", String(Math.min(figure / total, 1)));
                node.title = `${formatCount(figure)} (${formatShare(figure, total)})`;
            }
            return node;
        }));
        if (this.select) {
            line.tabIndex = -1;
            line.onfocus = () => {
                link.set("row", String(row));
                this.choose(line);
            };
        }
        return line;
    }

    /** @param {HTMLTableRowElement | undefined} line */
    choose(line) {
        if (!this.select)
            return;
        for (const old of this.body.querySelectorAll("[aria-current]")) {
            old.removeAttribute("aria-current");
            old.setAttribute("tabindex", "-1");
        }
        if (line)
            fill(line, {"aria-current": "true", tabindex: 0}, []);
        this.select(line ? this.rows[line.sectionRowIndex] : -1);
    }

    /** @param {Element | null | undefined} line */
    moveTo(line) {
        if (line instanceof HTMLElement)
            line.focus();
    }
}
