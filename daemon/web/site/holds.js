// The board that is on hold, what became of earlier holds, and the call for a sample.
import {change} from './account.js';
import {el} from './dom.js';
import {HOUR, minuteText, number, person, recentText, sentence} from './format.js';
import {ask} from './forms.js';
import {grouped, readStatus, shortName} from './plant.js';
import {address} from './route.js';
import {read} from './server.js';
import {button, chip, period, printButton, section, shown, table, when} from './widgets.js';

/** @type {(hold: Hold) => boolean} */
const isOpen = ({state}) => state === 'held' || state === 'pending';

/** @type {(hold: Hold) => string} */
const madeText = ({from, to}) => `${minuteText(from)} to ${recentText(to, from)}`;

/** @type {(volume: Maybe) => string} */
const volumeText = volume => volume === null ? '' : `${number(volume, 10)}\u00a0m³`;

/** @type {(labels: string[]) => string} such as "41 to 47, 52" */
function runsText(labels) {
    const follows = (/** @type {number} */ i) => Number(labels[i]) === Number(labels[i - 1]) + 1;
    return labels.map((label, i) => !follows(i) ? `${i ? ', ' : ''}${label}` : follows(i + 1) ? '' : ` to ${label}`).join('');
}

/** @type {(action: string, hold: Hold) => Promise<boolean>} */
const close = (action, hold) => ask({
    title: `${action} hold ${hold.id}`,
    text: `${[hold.product, madeText(hold), volumeText(hold.volume)].filter(Boolean).join(', ')}. This goes on record under your name, and cannot be undone.`,
    fields: [{name: 'note', label: 'Note', optional: true, prose: true, wide: true}],
    action,
    submit: ({note}) => change({command: action.toLowerCase(), id: hold.id, note: note || undefined}),
});

/** @type {(hold: Hold) => Child} */
function reasonOf(hold) {
    const {property, line, reason, retest, late, firm_at} = hold, around = {from: Date.parse(hold.from) - 2 * HOUR, to: Date.parse(hold.to) + 2 * HOUR};
    return [
        el('a', {href: address('monitor', property, around)}, shortName(property, line)), `: ${sentence(reason)}`,
        isOpen(hold) && retest.time && el('div', el('b', 'Retest ', retest.stack ? `stack ${retest.stack}` : 'the board', ' of ', when(retest.time), '.')),
        firm_at && el('div.soft', `Lab results may still clear it until ${minuteText(firm_at)}.`),
        late && el(isOpen(hold) ? 'div.problem' : 'div.soft', 'Some of it may have been shipped already.'),
    ];
}

/** @type {(hold: Hold, acts: boolean) => Child} */
const outcomeOf = (hold, acts) => isOpen(hold) ?
    acts && el('div.actions', ['Release', 'Downgrade', 'Scrap'].map(action => button(action, () => close(action, hold)))) :
    el('div', hold.closed_by && `by ${person(hold.closed_by)}, `, hold.closed && minuteText(hold.closed), el('div.soft', hold.note));

/** @type {(holds: Hold[], empty: string, acts?: boolean) => Part} */
export const holdTable = (holds, empty, acts = true) => table([...holds].sort((a, b) => b.id - a.id), [
    ['Hold', ({id, state}) => chip(`${id} ${state}`, state === 'held' ? 'urgent' : state === 'pending' ? 'warn' : '')],
    ['Made', hold => [el('a', {href: address('board', '', {line: hold.line, at: Date.parse(hold.retest.time ?? hold.from)})}, el('time', madeText(hold))), el('div', [hold.line, hold.product, volumeText(hold.volume)].filter(Boolean).join(', '))]],
    holds.some(({orders}) => orders.length) && ['Orders', ({orders}) => runsText(orders)],
    holds.some(({stacks}) => stacks.length) && ['Stacks', ({stacks}) => runsText(stacks)],
    ['Why', reasonOf],
    ['', hold => outcomeOf(hold, acts)],
], empty, ({id}) => id);

/** @returns {Reading<{holds: Hold[]}>} */
const readOpenHolds = () => read('holds', {}, 5000, 'open');

/**
 * By the service, or by the store while that is down: the board is still on hold.
 * @returns {Record<string, Pick<LineStatus, 'holds' | 'holding' | 'held_volume'> | undefined>}
 */
export function holdsByLine() {
    const {data: status, error} = readStatus(), stored = error && readOpenHolds().data?.holds;
    if (!stored)
        return Object.fromEntries(Object.entries(status?.lines ?? {}).map(([name, line]) => [name, line && {...line, holding: line.holding && !error}]));
    return Object.fromEntries(grouped(stored, ({line}) => line).map(([name, holds]) =>
        [name, {holds: holds.length, holding: false, held_volume: holds.reduce((sum, {volume}) => sum + (volume ?? 0), 0)}]));
}

export const openHolds = () => Object.values(holdsByLine()).reduce((sum, line) => sum + (line?.holds ?? 0), 0);

/** @returns {Child} */
export function holdsPage() {
    const {query, buttons} = period(['1 day', '1 week', '1 month', '1 year'], '1 week'), status = readStatus();
    // The service has the newest open holds as they are now. The store has all, a little later.
    const live = status.error ? undefined : status.data?.holds, count = openHolds();
    const open = (/** @type {Hold[]} */ stored) => !live ? stored : [...live, ...stored.filter(({id}) => live.length < count && live.every(each => id < each.id))];
    return [
        section('On hold', printButton(), shown(readOpenHolds(), ({holds}) => holdTable(open(holds), 'No board is on hold.'))),
        section('Dealt with', buttons, shown(read('holds', query), (/** @type {{holds: Hold[]}} */ {holds}) =>
            holdTable(holds.filter(hold => !isOpen(hold)), 'None in this span.'))),
    ];
}

/** @type {(name: string) => Child} */
export function holdNotice(name) {
    const line = holdsByLine()[name];
    if (!line?.holds)
        return null;
    const {holds, holding, held_volume} = line, amount = `${holds} open hold${holds > 1 ? 's' : ''}${held_volume ? `, ${volumeText(held_volume)}` : ''}`;
    return el(holding ? 'a.call.urgent' : 'a.call.marked', {href: address('holds')}, holding && el('b', 'Hold this board: '), amount);
}

/** @type {(name: string) => Child} */
export function sampleNotice(name) {
    const sample = readStatus().error ? undefined : readStatus().data?.lines[name]?.sample;
    return sample?.wanted && el('a.call', {href: address('lab', '', {line: name})}, el('b', 'Cut a sample now: '), sample.reason);
}
