// SPDX-License-Identifier: GPL-2.0-or-later
/* A sortable table whose rows are numbers. It makes elements only for the rows scrolled to. */
'use strict';

const ROWS_AT_ONCE = 100;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(row: number) => number|string} key numbers sort downwards at first, texts upwards
 * @property {(row: number) => HTMLElement} cell
 */

class Table {
	/**
	 * @param {string} id
	 * @param {(row: number) => void} onChoose
	 */
	constructor(id, onChoose) {
		this.element = byId(id);
		this.onChoose = onChoose;
		this.head = make('tr', '');
		this.body = make('tbody', '');
		this.note = make('p', 'faint');
		/** @type {Column[]} */
		this.columns = [];
		/** @type {number[]} */
		this.rows = [];
		this.sortedBy = 0;
		this.reversed = false;
		this.current = -1;
		this.element.append(make('table', '', make('thead', '', this.head), this.body), this.note);
		this.element.addEventListener('scroll', () => {
			const { scrollTop, scrollHeight, clientHeight } = this.element;

			if (scrollTop + 2 * clientHeight > scrollHeight)
				this.addRows();
		});
	}

	/**
	 * @param {Column[]} columns
	 * @param {number[]} rows
	 * @param {string} whyEmpty
	 */
	show(columns, rows, whyEmpty) {
		if (columns.length !== this.columns.length) {
			this.sortedBy = 0;
			this.reversed = false;
		}
		this.columns = columns;
		this.rows = rows;
		this.note.textContent = whyEmpty;
		this.note.hidden = rows.length > 0;
		fill(this.head, columns.map(({ title, className }, i) => {
			const button = make('button', '', title);

			button.addEventListener('click', () => {
				this.reversed = i === this.sortedBy && !this.reversed;
				this.sortedBy = i;
				this.sort();
			});
			return make('th', className, button);
		}));
		this.sort();
	}

	sort() {
		const { key } = this.columns[this.sortedBy];
		const keyed = this.rows.map(row => ({ row, key: key(row) }));
		const rising = keyed.some(each => typeof each.key === 'string') !== this.reversed;

		keyed.sort((a, b) => a.key === b.key ? a.row - b.row : a.key < b.key === rising ? -1 : 1);
		this.rows = keyed.map(({ row }) => row);
		for (const cell of this.head.cells)
			cell.removeAttribute('aria-sort');
		this.head.cells[this.sortedBy].setAttribute('aria-sort', rising ? 'ascending' : 'descending');
		this.body.replaceChildren();
		this.element.scrollTop = 0;
		this.addRows();
	}

	addRows() {
		const shown = this.body.rows.length;

		for (const row of this.rows.slice(shown, shown + ROWS_AT_ONCE)) {
			const element = make('tr', '', ...this.columns.map(column => column.cell(row)));

			element.tabIndex = this.body.rows.length ? -1 : 0;
			element.setAttribute('aria-current', String(row === this.current));
			element.addEventListener('click', () => this.onChoose(row));
			element.addEventListener('keydown', event => this.onKey(event, element));
			this.body.append(element);
		}
	}

	/**
	 * The whole table is one stop for the Tab key.
	 * @param {number} index
	 */
	focusRow(index) {
		if (index >= this.body.rows.length)
			this.addRows();
		const rows = [...this.body.rows], wanted = rows[clamp(index, 0, rows.length - 1)];

		for (const row of rows)
			row.tabIndex = row === wanted ? 0 : -1;
		(wanted || this.head.querySelector('button')).focus();
	}

	/**
	 * @param {KeyboardEvent} event
	 * @param {HTMLTableRowElement} element
	 */
	onKey(event, { sectionRowIndex: index }) {
		handleKey(event, {
			ArrowUp: () => this.focusRow(index - 1),
			ArrowDown: () => this.focusRow(index + 1),
			PageUp: () => this.focusRow(index - 10),
			PageDown: () => this.focusRow(index + 10),
			Home: () => this.focusRow(0),
			Enter: () => {
				this.onChoose(this.rows[index]);
				/* Choosing may have replaced the rows. */
				if (!this.element.contains(document.activeElement))
					this.focusRow(0);
			},
		});
	}

	/** @param {number} row */
	setCurrent(row) {
		this.current = row;
		[...this.body.rows].forEach((element, i) =>
			element.setAttribute('aria-current', String(this.rows[i] === row)));
	}
}
