// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The tree that the flame graph draws: from the root, or inverted, from the sampled functions to
 * their callers. A frame's children are worked out only once it is wide enough to be seen.
 */
'use strict';

class Frame {
	/**
	 * @param {number} fn
	 * @param {?Frame} parent
	 */
	constructor(fn, parent) {
		this.fn = fn;
		this.parent = parent;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
		this.now = 0;
		this.before = 0;
		/** @type {number[]} The nodes of the call tree that it stands for. */
		this.nodes = [];
		/** @type {number[]} If inverted: for each of those, the node that has the samples. */
		this.leaves = [];
		/** @type {?Frame[]} */
		this.children = null;
	}

	/* In a comparison both sides count, so that what is gone can still be seen. */
	get width() {
		return this.now + this.before;
	}

	/** @returns {Frame[]} from the root to this one */
	path() {
		const frames = [];

		for (let /** @type {?Frame} */ frame = this; frame; frame = frame.parent)
			frames.push(frame);
		return frames.reverse();
	}
}

class FrameTree {
	/**
	 * @param {Profile} profile
	 * @param {Tally} tally
	 * @param {boolean} inverted
	 */
	constructor(profile, tally, inverted) {
		this.profile = profile;
		this.tally = tally;
		this.inverted = inverted;
		this.root = new Frame(profile.nodes.fn[0], null);
		this.root.nodes.push(0);
		this.charge(this.root, 'total', 0);
	}

	/**
	 * @param {Frame} frame
	 * @param {'self'|'total'} which
	 * @param {number} node
	 */
	charge(frame, which, node) {
		const { now, before } = this.tally;

		frame.now += now[which][node];
		frame.before += before ? before[which][node] : 0;
	}

	/** @param {Frame} frame */
	callees(frame) {
		const { fn, end } = this.profile.nodes;
		const [parent] = frame.nodes;
		const children = [];

		for (let node = parent + 1; node < end[parent]; node = end[node]) {
			const child = new Frame(fn[node], frame);

			child.nodes.push(node);
			this.charge(child, 'total', node);
			if (child.width)
				children.push(child);
		}
		return children;
	}

	/** @param {Frame} frame */
	callers(frame) {
		const { fn, parent } = this.profile.nodes;
		const { now, before } = this.tally;
		/** @type {Map<number, Frame>} */
		const children = new Map();
		const add = (/** @type {number} */ node, /** @type {number} */ leaf) => {
			const child = children.get(fn[node]) || new Frame(fn[node], frame);

			children.set(child.fn, child);
			child.nodes.push(node);
			child.leaves.push(leaf);
			this.charge(child, 'self', leaf);
		};

		for (let node = 1; frame === this.root && node < fn.length; node++)
			if (now.self[node] || (before && before.self[node]))
				add(node, node);
		frame.leaves.forEach((leaf, i) => {
			if (parent[frame.nodes[i]])
				add(parent[frame.nodes[i]], leaf);
		});
		return [...children.values()];
	}

	/**
	 * @param {Frame} frame
	 * @returns {Frame[]} the widest first
	 */
	children(frame) {
		if (!frame.children) {
			frame.children = this.inverted ? this.callers(frame) : this.callees(frame);
			frame.children.sort((a, b) => b.width - a.width || a.fn - b.fn);
		}
		return frame.children;
	}

	/**
	 * The frame with as much of the same path as this tree has.
	 * @param {Frame} other of another tree
	 */
	nearest(other) {
		let frame = this.root;

		for (const { fn } of other.path().slice(1)) {
			const child = this.children(frame).find(each => each.fn === fn);

			if (!child)
				break;
			frame = child;
		}
		return frame;
	}
}
