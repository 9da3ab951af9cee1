// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding and making elements. A string only ever becomes a text node.
 * The page's scripts are joined into one, in the order that html.c gives, and share their names.
 */
'use strict';

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byIdAs(id, type) {
	const element = document.getElementById(id);

	if (!(element instanceof type))
		throw new Error(`the page has no #${id}`);
	return element;
}

/** @param {string} id */
function byId(id) {
	return byIdAs(id, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {...(Node|string)} children
 * @returns {HTMLElementTagNameMap[K]}
 */
function make(tag, className, ...children) {
	const element = document.createElement(tag);

	if (className)
		element.className = className;
	element.append(...children);
	return element;
}

/**
 * For lists that are too long to be arguments.
 * @param {HTMLElement} parent
 * @param {Node[]} children
 */
function fill(parent, children) {
	parent.replaceChildren();
	for (const child of children)
		parent.append(child);
}

/** @param {string} colour the name of one of the style's variables */
function swatch(colour) {
	const element = make('i', 'swatch');

	element.style.background = `var(--${colour})`;
	return element;
}

/**
 * Draws a bar behind an element's figure.
 * @param {HTMLElement} element
 * @param {number} share from 0 to 1
 */
function drawShare(element, share) {
	/* A sliver would look like a stray mark. */
	if (share >= 0.05)
		element.style.backgroundSize = `calc((100% - 12px) * ${share.toFixed(4)}) 18px`;
}

/**
 * @param {string} id of a button
 * @param {boolean} pressed
 */
function setPressed(id, pressed) {
	byId(id).setAttribute('aria-pressed', String(pressed));
}

/**
 * Runs the action for a key, unless the browser's own shortcut is meant.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function handleKey(event, actions) {
	if (event.ctrlKey || event.altKey || event.metaKey || !(event.key in actions))
		return;
	event.preventDefault();
	event.stopPropagation();
	actions[event.key]();
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
	return Math.max(least, Math.min(most, value));
}
