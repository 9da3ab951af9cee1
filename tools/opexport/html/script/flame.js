// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The flame graph, with its root at the top. The canvas is only as large as what shows of it, and
 * frames under a pixel wide are never visited, so drawing does not grow with the profile.
 */
'use strict';

/* In pixels. */
const ROW_HEIGHT = 19;
const NARROWEST_FRAME = 1;
const NARROWEST_LABEL = 34;

/**
 * @typedef {object} Box
 * @property {Frame} frame
 * @property {number} x
 * @property {number} width
 * @property {boolean} [rest] it stands for this frame and all narrower ones beside it
 */

class FlameGraph {
	/**
	 * @param {FrameTree} tree
	 * @param {(fn: number) => void} onChoose
	 */
	constructor(tree, onChoose) {
		this.tree = tree;
		this.onChoose = onChoose;
		this.scroller = byId('flame');
		this.canvas = byIdAs('canvas', HTMLCanvasElement);
		this.zoomed = tree.root;
		this.cursor = tree.root;
		/** @type {?boolean[]} by function */
		this.matches = null;
		/** @type {Box[][]} by depth, from left to right */
		this.rows = [];
		this.listen();
	}

	listen() {
		const { scroller, canvas } = this;

		new ResizeObserver(() => this.layOut()).observe(scroller);
		scroller.addEventListener('scroll', () => this.draw());
		scroller.addEventListener('keydown', event => this.onKey(event));
		scroller.addEventListener('focus', () => {
			if (scroller.matches(':focus-visible'))
				this.moveTo(this.cursor);
		});
		scroller.addEventListener('blur', () => {
			hideTip();
			this.draw();
		});
		canvas.addEventListener('mouseleave', hideTip);
		canvas.addEventListener('mousemove', event => this.hover(event));
		canvas.addEventListener('click', event => {
			const frame = this.frameAt(event);

			if (frame)
				this.choose(frame);
			this.hover(event);
		});
	}

	/** @param {FrameTree} tree */
	setTree(tree) {
		const alike = tree.inverted === this.tree.inverted;

		this.tree = tree;
		hideTip();
		if (!alike) {
			this.zoom(tree.root);
			return;
		}
		this.zoomed = this.cursor = tree.nearest(this.zoomed);
		this.layOut();
	}

	/** @param {Frame} frame */
	zoom(frame) {
		const { scroller } = this, y = frame.depth * ROW_HEIGHT;

		this.zoomed = this.cursor = frame;
		this.layOut();
		scroller.scrollTop = clamp(scroller.scrollTop, y - scroller.clientHeight / 3, y);
	}

	/** @param {Frame} frame */
	choose(frame) {
		this.zoom(frame);
		this.onChoose(frame.fn);
	}

	/**
	 * @param {Box} box
	 * @param {number} scale pixels for a unit of cost
	 * @param {Box[]} row to add its children to
	 */
	layOutChildren({ frame: parent, x }, scale, row) {
		const children = this.tree.children(parent);

		for (const [i, frame] of children.entries()) {
			const width = frame.width * scale;

			if (width < NARROWEST_FRAME) {
				const rest = children.slice(i).reduce((sum, each) => sum + each.width, 0);

				row.push({ frame, x, width: rest * scale, rest: true });
				return;
			}
			row.push({ frame, x, width });
			x += width;
		}
	}

	layOut() {
		const width = byId('depth').clientWidth;

		this.rows = this.zoomed.path().map(frame => [{ frame, x: 0, width }]);
		for (let above = this.rows[this.zoomed.depth]; above.length;) {
			/** @type {Box[]} */
			const row = [];

			for (const box of above)
				if (!box.rest)
					this.layOutChildren(box, width / this.zoomed.width, row);
			this.rows.push(above = row);
		}
		byId('depth').style.height = `${(this.rows.length - 1) * ROW_HEIGHT}px`;
		this.draw();
	}

	draw() {
		const { canvas, scroller } = this;
		const width = byId('depth').clientWidth, height = scroller.clientHeight;
		const context = canvas.getContext('2d');
		const palette = new Palette();

		if (!context)
			return;
		canvas.width = Math.round(width * devicePixelRatio);
		canvas.height = Math.round(height * devicePixelRatio);
		canvas.style.width = `${width}px`;
		canvas.style.height = `${height}px`;
		const top = Math.round(scroller.scrollTop), first = Math.floor(top / ROW_HEIGHT);

		context.scale(devicePixelRatio, devicePixelRatio);
		context.font = `11.5px ${palette.get('sans')}`;
		/* Without ligatures, like the rest of the page. */
		Object.assign(context, { textBaseline: 'middle', textRendering: 'optimizeSpeed' });
		for (const row of this.rows.slice(first, first + height / ROW_HEIGHT + 2))
			for (const box of row)
				this.drawBox(context, palette, box, box.frame.depth * ROW_HEIGHT - top);
	}

	/**
	 * @param {Palette} palette
	 * @param {Box} box
	 * @returns {[string, string]} the colours of its ground and its text
	 */
	coloursOf(palette, { frame, rest }) {
		const matched = this.matches && this.matches[frame.fn];
		const ink = palette.get('frame-ink');
		const { tally, profile } = this.tree, fn = profile.functions[frame.fn];

		if (matched && !rest)
			return [palette.get('match'), ink];
		if (rest || this.matches || frame.depth < this.zoomed.depth)
			return [palette.get('muted'), palette.get('faint')];
		if (!tally.before)
			return [palette.ofFunction(fn), ink];
		return [palette.ofChange(frame, sureChange(tally, fn.kind, frame.now - frame.before)), ink];
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Palette} palette
	 * @param {Box} box
	 * @param {number} y
	 */
	drawBox(context, palette, box, y) {
		const [ground, ink] = this.coloursOf(palette, box);
		const x = Math.round(box.x), span = Math.round(box.x + box.width) - x;
		const width = span > 2 ? span - 1 : span;

		context.fillStyle = ground;
		context.fillRect(x, y, width, ROW_HEIGHT - 1);
		if (width >= NARROWEST_LABEL && !box.rest) {
			const { name } = this.tree.profile.functions[box.frame.fn];

			context.fillStyle = ink;
			context.fillText(shorten(context, name, width - 7), x + 4, y + ROW_HEIGHT / 2);
		}
		if (box.frame === this.cursor && this.scroller.matches(':focus-visible')) {
			context.strokeStyle = palette.get('ink');
			context.lineWidth = 2;
			context.strokeRect(x + 1, y + 1, Math.max(width - 2, 1), ROW_HEIGHT - 3);
		}
	}

	/** @param {MouseEvent} event */
	frameAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)] || [];
		const box = row.find(({ x, width }) => offsetX >= x && offsetX < x + width);

		return box && !box.rest ? box.frame : null;
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const frame = this.frameAt(event);

		this.canvas.style.cursor = frame ? 'pointer' : '';
		if (frame)
			showTip(this.tree, frame, event.clientX + 12, event.clientY + 16);
		else
			hideTip();
	}

	/** @param {number} depth */
	framesAt(depth) {
		return (this.rows[depth] || []).filter(box => !box.rest).map(box => box.frame);
	}

	/**
	 * Moves the keyboard's cursor. Its tip goes in the corner, where it hides least.
	 * @param {?Frame} [frame]
	 */
	moveTo(frame) {
		if (!frame)
			return;
		const { scroller } = this;
		const y = frame.depth * ROW_HEIGHT, corner = scroller.getBoundingClientRect();

		this.cursor = frame;
		scroller.scrollTop = clamp(scroller.scrollTop, y + 6 * ROW_HEIGHT - scroller.clientHeight, y);
		this.draw();
		showTip(this.tree, frame, corner.right, corner.bottom - 70);
	}

	/* Goes round the matches that are drawn, row by row. */
	nextMatch() {
		const { matches } = this;
		const frames = this.rows.flatMap((_, depth) => this.framesAt(depth));
		const after = frames.indexOf(this.cursor) + 1;

		this.scroller.focus();
		this.moveTo([...frames.slice(after), ...frames].find(({ fn }) => matches && matches[fn]));
	}

	/** @param {KeyboardEvent} event */
	onKey(event) {
		const { cursor, zoomed } = this;
		const row = this.framesAt(cursor.depth);
		const zoomTo = (/** @type {Frame} */ frame) => {
			this.choose(frame);
			this.moveTo(frame);
		};

		handleKey(event, {
			ArrowLeft: () => this.moveTo(row[row.indexOf(cursor) - 1]),
			ArrowRight: () => this.moveTo(row[row.indexOf(cursor) + 1]),
			ArrowUp: () => this.moveTo(cursor.parent),
			ArrowDown: () => this.moveTo(
				this.framesAt(cursor.depth + 1).find(frame => frame.parent === cursor)),
			Home: () => this.moveTo(row[0]),
			End: () => this.moveTo(row[row.length - 1]),
			Enter: () => zoomTo(cursor),
			Backspace: () => zoomTo(zoomed.parent || zoomed),
		});
	}
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room in pixels
 */
function shorten(context, name, room) {
	/* No letter is under two pixels wide, and a name can have thousands. */
	let text = name.slice(0, room / 2), width = context.measureText(text).width;

	for (let kept = text.length; kept > 0 && width > room; width = context.measureText(text).width) {
		kept = Math.min(kept - 1, Math.floor(kept * room / width));
		text = `${name.slice(0, kept)}…`;
	}
	return text;
}
