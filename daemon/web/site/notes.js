// Notes and gauge changes: numbered on a chart, listed under it, and added there.
import {change} from './account.js';
import {NOTE} from './chart.js';
import {el} from './dom.js';
import {minuteText, person} from './format.js';
import {ask} from './forms.js';
import {read} from './server.js';
import {button, problem, when} from './widgets.js';

/** @type {Note[]} */
const NO_NOTES = [];

/** @type {(notes: Note[]) => Child} */
export const noteList = notes => notes.length > 0 && el('ol.notes', notes.map(({time, kind, subject, text, author}) => el(
    'li', when(time), ' ', kind !== 'note' && el('b', `${kind} `), subject && `${subject} `, text, author && el('span.soft', ` (${person(author)})`))));

/** @type {(marked: number | null) => Child} */
export const noteButton = marked => button('Add a note', () => ask({
    title: 'Add a note',
    text: 'Write down a change in the plant, such as a new resin supplier. The first lab results after it count for more.',
    fields: [
        {name: 'text', label: 'What changed?', prose: true, wide: true},
        {name: 'from', label: 'When?', hint: 'now, 06:10, or 2027-01-04 06:10.', value: marked ? minuteText(marked) : 'now'},
    ],
    action: 'Add',
    submit: ({text, from}) => change({command: 'note', text, from: from.trim()}),
}));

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
