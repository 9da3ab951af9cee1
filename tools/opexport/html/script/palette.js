// SPDX-License-Identifier: GPL-2.0-or-later
/* The colours of frames, from the variables of the present theme. */
'use strict';

class Palette {
	constructor() {
		this.style = getComputedStyle(document.documentElement);
		/** @type {Map<string, string>} */
		this.known = new Map();
	}

	/** @param {string} name */
	get(name) {
		const value = this.known.get(name) || this.style.getPropertyValue(`--${name}`).trim();

		this.known.set(name, value);
		return value;
	}

	/**
	 * @param {string} from the name of a colour that is written as #rrggbb
	 * @param {string} to
	 * @param {number} way from 0 to 1
	 */
	mix(from, to, way) {
		const channels = [1, 3, 5].map(at => {
			const [a, b] = [from, to].map(name => parseInt(this.get(name).slice(at, at + 2), 16));

			return Math.round(a + (b - a) * way);
		});

		return `rgb(${channels})`;
	}

	/**
	 * The kind gives the hue, and the name a shade, which is the same in every profile.
	 * @param {{name: string, kind: string}} fn
	 */
	ofFunction({ name, kind }) {
		let hash = 0;

		if (!CODE_KINDS.includes(kind))
			return this.get('plain');
		for (let i = 0; i < Math.min(name.length, 64); i++)
			hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
		return this.mix(kind, `${kind}-far`, (hash >>> 24) / 255);
	}

	/**
	 * @param {Frame} frame
	 * @param {number} sure how much of its change is beyond doubt
	 */
	ofChange({ now, before }, sure) {
		const change = Math.abs(sure) / Math.max(now, before);

		return this.mix('plain', now > before ? 'more' : 'less', change ** 0.75);
	}
}
