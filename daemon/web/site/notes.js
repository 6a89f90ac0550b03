// Notes and gauge changes: numbered on a chart, and listed under it.
import {NOTE} from './chart.js';
import {el} from './dom.js';
import {person} from './format.js';
import {read} from './server.js';
import {problem, when} from './widgets.js';

/** @type {Note[]} */
const NO_NOTES = [];

/** @type {(notes: Note[]) => Child} */
export const noteList = notes => notes.length > 0 && el('ol.notes', notes.map(({time, kind, subject, text, author}) => el(
    'li', when(time), ' ', kind !== 'note' && el('b', `${kind} `), subject && `${subject} `, text, author && el('span.soft', ` (${person(author)})`))));

/**
 * @param {Query} period
 * @param {string} [use] for a page's second period
 * @returns {{notes: Note[], list: Child}}
 */
export function readNotes(period, use) {
    /** @type {Reading<{notes: Note[]}>} */
    const {data, error} = read('notes', period, 10000, use);
    const notes = data?.notes ?? NO_NOTES;
    return {notes, list: [error && problem(new Error(`notes are not shown: ${error.message}`)), noteList(notes)]};
}

/** @type {(notes: Note[]) => Underlay} */
export const noteMarks = notes => (context, area, graph) => {
    let free = 0;
    context.font = 'bold 12px system-ui, sans-serif';
    notes.forEach(({time}, i) => {
        const x = graph.toDomXCoord(Date.parse(time)), label = String(i + 1), width = context.measureText(label).width + 8;
        if (x < area.x || x > area.x + area.w)
            return;
        const left = Math.min(Math.max(x, free), area.x + area.w - width);
        context.fillStyle = NOTE;
        context.fillRect(x, area.y + 18, 1.5, area.h - 18);
        context.fillRect(left, area.y + 18, width, 16);
        context.fillStyle = '#fff';
        context.fillText(label, left + 4, area.y + 30);
        free = left + width + 1;
    });
};
