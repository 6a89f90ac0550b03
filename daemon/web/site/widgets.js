// What the pages are made of.
import {el} from './dom.js';
import {DAY, HOUR, minuteText, person, sentence} from './format.js';
import {choose, route} from './route.js';
import {read} from './server.js';

/**
 * The second click of a double click does nothing: by then another button may be in this one's place.
 * @type {(label: Child, action: () => unknown, props?: Props) => Part}
 */
export const button = (label, action, props = {}) =>
    el('button', {type: 'button', onclick: (/** @type {MouseEvent} */ event) => event.detail > 1 || action(), ...props}, label);

export const printButton = () => button('Print', () => print());

/** @type {(title: Child, tools: Child, ...content: Child[]) => Part} */
export const section = (title, tools, ...content) => el('section', el('div.bar', el('h2', title), tools), content);

/** @type {(text: Child, tone?: string) => Part} */
export const chip = (text, tone = '') => el(`span.chip.${tone}`, text);

/** @type {(time: Instant | null) => Part} */
export const when = time => el('time', time === null ? '–' : minuteText(time));

/** @type {(error: Error) => Part} */
export const problem = error => el('p.problem', {role: 'alert'}, sentence(person(error.message)));

/**
 * On a narrow screen each row of a wide table becomes a card, with the headings beside its cells.
 * @template T
 * @param {T[]} items
 * @param {Column<T>[]} columns a heading that starts with ">" is that of numbers
 * @param {string} empty what to say instead of a table without rows
 * @param {(item: T) => unknown} [key] needed where a row has buttons
 * @param {(item: T) => Child} [detail] shown under its row
 * @returns {Part}
 */
export function table(items, columns, empty, key, detail) {
    const shown = columns.flatMap(column => column ? [{
        heading: column[0].replace(/^>/, ''), kind: column[0].startsWith('>') ? '.number' : '', cell: column[1]}] : []);
    const rows = items.flatMap((item, place) => {
        const name = key?.(item) ?? place, under = detail?.(item);
        const row = el('tr', {key: name}, shown.map(({heading, kind, cell}) => el('td' + kind, {'data-heading': heading}, cell(item))));
        return under ? [row, el('tr.detail', {key: `under ${name}`}, el('td', {colspan: shown.length}, under))] : [row];
    });
    if (!items.length)
        return el('p.soft', empty);
    // A last column without a heading holds a bar or, if rows have keys, buttons, which take more room.
    return el(shown.length > (shown[shown.length - 1].heading ? 6 : key ? 3 : 4) ? 'table.wide' : 'table',
              el('thead', el('tr', shown.map(({heading, kind}) => el('th' + kind, heading)))), el('tbody', rows));
}

/**
 * The one way to show what was read: its error, if the last try failed, and what is known, faded if that is not current.
 * @type {<T>(reading: Reading<T>, view: (data: T) => Child) => Part}
 */
export const shown = ({data, error, outdated}, view) => el(
    'div', {'aria-busy': outdated && !error && 'true'}, error && problem(error),
    data ? el(error || outdated ? 'div.faded' : 'div', view(data)) : !error && el('p.soft', 'Reading…'));

const SPANS = {
    '10 min': HOUR / 6, '1 h': HOUR, '8 h': 8 * HOUR, '1 day': DAY, '1 week': 7 * DAY, '1 month': 31 * DAY,
    '3 months': 92 * DAY, '1 year': 366 * DAY,
};

/** @typedef {keyof typeof SPANS} SpanName */

/**
 * The period that the address has: the last so long, which moves with the clock, or one that was dragged.
 * @param {SpanName[]} offered
 * @param {SpanName | null} usual
 * @returns {{query: Query, dragged: boolean, every: number, buttons: Part}}
 */
export function period(offered, usual) {
    // An hour of the demo's fast plant holds five of its days.
    usual = read('session').data?.demo_faults && offered.includes('1 h') ? '1 h' : usual;
    const {last, from, to} = route().query, dragged = Boolean(from && to), span = Number(last) || (usual ? SPANS[usual] : 0);
    const buttons = offered.map(name => button(
        name, () => choose({last: SPANS[name], from: undefined, to: undefined, at: undefined}),
        {'aria-pressed': String(!dragged && SPANS[name] === span)}));
    return {
        query: dragged ? {from, to} : {last: span},
        dragged,
        every: Math.min(Math.max((dragged ? Number(to) - Number(from) : span) / 10000, 3000), 30000),
        buttons: el('div.choices', buttons),
    };
}

/**
 * Buttons that set one of the address's choices.
 * @type {(name: string, choices: string[], chosen: string) => Child}
 */
export const chooser = (name, choices, chosen) => choices.length > 1 && el(
    'div.choices', choices.map(each => button(each, () => choose({[name]: each}), {'aria-pressed': String(each === chosen)})));
