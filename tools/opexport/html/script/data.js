// SPDX-License-Identifier: GPL-2.0-or-later
/* Unpacks the profile that page_pack.c wrote. */
'use strict';

/**
 * @typedef {object} Series The samples of one event at one period, in the profile or the baseline.
 * @property {string} name
 * @property {number} unitMask
 * @property {number} period
 * @property {boolean} time whether the period is in nanoseconds
 * @property {boolean} summed whether its counts are amounts that samples carried
 * @property {boolean} baseline
 * @property {Missing} missing
 *
 * @typedef {object} Missing The cost that one side of a comparison has in no frame.
 * @property {number} ofTotal at most
 * @property {number} ofFunction at most, of any one
 * @property {number} likely of the total
 *
 * @typedef {object} Recording
 * @property {string} name
 * @property {string} [when]
 * @property {boolean} hasStacks
 * @property {number} taken
 * @property {number} lost
 * @property {string} accounts
 * @property {string[]} warnings
 * @property {string[]} notes what it does not cover
 *
 * @typedef {{start: number, end: number, duration: number, lost: number}} Slice In nanoseconds.
 * @typedef {{doubt?: string, lines: Record<number, string>}} Source
 *
 * @typedef {object} Head
 * @property {string} title
 * @property {Recording} recording
 * @property {Recording} [baseline]
 * @property {Record<number, Source>} sources by the text of the file's name
 * @property {Series[]} series
 * @property {Slice[]} slices
 * @property {string[]} texts
 *
 * @typedef {object} CallTree In preorder, from the root at 0. Its children are tasks' names.
 * @property {Uint32Array} parent
 * @property {Uint32Array} fn
 * @property {Uint32Array} end the first node after this one's subtree
 *
 * @typedef {object} Tables
 * @property {{name: string, image: string, kind: string}[]} functions
 * @property {{comm: string, tgid: number}[]} tasks
 * @property {{fn: number, file: string, line: number, source?: Source}[]} lines
 * @property {CallTree} nodes
 * @property {Record<'node'|'line'|'series'|'task'|'slice', Uint32Array> & {count: Float64Array}}
 *	counts in which a line is 1 more than its index, or 0
 *
 * @typedef {Head & Tables} Profile
 */

/* As enum page_kind numbers them. */
const KINDS = ['user', 'kernel', 'anonymous', 'jit', 'unseen', 'task', 'mark'];
const CODE_KINDS = KINDS.slice(0, KINDS.indexOf('task'));

/* The tgid of a task that was not recorded by itself. */
const MERGED = 0xffffffff;

class TableReader {
	/** @param {Uint8Array} bytes */
	constructor(bytes) {
		this.bytes = bytes;
		this.at = 0;
	}

	/* By multiplying, since shifts stop at 32 bits. */
	number() {
		let value = 0, scale = 1;

		for (; this.bytes[this.at] & 0x80; scale *= 0x80)
			value += (this.bytes[this.at++] & 0x7f) * scale;
		return value + this.bytes[this.at++] * scale;
	}

	/**
	 * @template {Uint32Array|Float64Array} T
	 * @param {T} column
	 */
	read(column) {
		for (let i = 0; i < column.length; i++)
			column[i] = this.number();
		return column;
	}

	/** @param {number} columns */
	table(columns) {
		const length = this.number();

		return Array.from({ length: columns }, () => this.read(new Uint32Array(length)));
	}
}

/**
 * @param {TableReader} reader
 * @param {number} rootFunction
 * @returns {CallTree}
 */
function readNodes(reader, rootFunction) {
	const [climbs, functions] = reader.table(2);
	const count = climbs.length + 1;
	const parent = new Uint32Array(count), fn = new Uint32Array(count);
	const end = new Uint32Array(count).fill(count);

	fn[0] = rootFunction;
	fn.set(functions, 1);
	for (let node = 1; node < count; node++) {
		let at = node - 1;

		for (let climb = climbs[node - 1]; climb; climb--, at = parent[at])
			end[at] = node;
		parent[node] = at;
	}
	return { parent, fn, end };
}

/** @param {TableReader} reader */
function readCounts(reader) {
	const [node, line, series, task, slice] = reader.table(5);

	for (let i = 1; i < node.length; i++)
		node[i] += node[i - 1];
	return { node, line, series, task, slice, count: reader.read(new Float64Array(node.length)) };
}

/**
 * @param {TableReader} reader
 * @param {Head} head
 * @returns {Tables}
 */
function readTables(reader, { texts, sources }) {
	const [names, images, kinds] = reader.table(3);
	const [comms, tgids] = reader.table(2);
	const [owners, files, numbers] = reader.table(3);
	const functions = Array.from(names, (name, i) => ({
		name: texts[name], image: images[i] ? texts[images[i]] : '', kind: KINDS[kinds[i]],
	}));

	functions.push({ name: 'all', image: '', kind: 'task' });
	return {
		functions,
		tasks: Array.from(comms, (comm, i) => ({ comm: texts[comm], tgid: tgids[i] })),
		lines: Array.from(owners, (fn, i) => ({
			fn, file: texts[files[i]], line: numbers[i], source: sources[files[i]],
		})),
		nodes: readNodes(reader, functions.length - 1),
		counts: readCounts(reader),
	};
}

/** @param {string} base64 */
async function inflate(base64) {
	const text = atob(base64);
	const bytes = new Uint8Array(text.length);
	/** @type {new (format: string) => TransformStream} TypeScript 4 does not know it. */
	const Inflater = Reflect.get(window, 'DecompressionStream');

	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	const stream = new Blob([bytes]).stream().pipeThrough(new Inflater('deflate'));

	return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * @param {string} base64
 * @returns {Promise<Profile>}
 */
async function unpackProfile(base64) {
	const bytes = await inflate(base64);
	const headSize = bytes.indexOf(0);
	/** @type {Head} */
	const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, headSize)));

	return { ...head, ...readTables(new TableReader(bytes.subarray(headSize + 1)), head) };
}
