// All that is on record about one board, as for a complaint.
import {el} from './dom.js';
import {HOUR, isOutside, limitsText, meanText, minuteText, number, person, rangeText, spanText, timeText, withUnits} from './format.js';
import {form} from './forms.js';
import {holdTable} from './holds.js';
import {noteList} from './notes.js';
import {chosenLine, readPlant, shortName} from './plant.js';
import {address, choose} from './route.js';
import {read} from './server.js';
import {chip, printButton, section, shown, table, when} from './widgets.js';

/** @type {(board: Board) => Part} */
const estimateTable = ({properties, line, time}) => table(properties, [
    ['Property', ({monitor}) => el('a', {href: address('monitor', monitor, {
        from: Date.parse(time) - 4 * HOUR, to: Date.parse(time) + 4 * HOUR, at: Date.parse(time)})}, shortName(monitor, line))],
    ['>Estimate', ({estimate, units, limits}) => estimate === null ? '–' :
        el(isOutside(estimate, limits) ? 'span.chip.urgent' : 'span', withUnits(number(estimate), units))],
    ['90% interval', property => rangeText(property, property.estimate)],
    ['Limit', ({limits}) => limitsText(limits)],
    ['Source', ({estimate, recomputed, reason}) => [
        estimate !== null && (recomputed ? el('b', 'recomputed by today\'s models') : 'given then'), reason && el('div.soft', reason),
    ]],
], '');

/** @type {(board: Board) => Part} */
const testTable = ({properties, line}) => table(properties.flatMap(({tests}) => tests), [
    ['Property', ({monitor}) => shortName(monitor, line)],
    ['Cut', ({sampled}) => when(sampled)],
    ['From this board', ({after_s}) => `${spanText(1000 * Math.abs(after_s))} ${after_s > 0 ? 'after' : 'before'}`],
    ['Sample', ({sample_id}) => sample_id],
    ['Product', ({product}) => product],
    ['>Result', ({value}) => meanText(value)],
    ['Verdict', ({standing, passes}) => standing === 'held' ? chip('held', 'warn') : passes === false ? chip('failed', 'urgent') : passes && 'passed'],
], 'There is none within 90 days.');

/** @type {(board: Board) => Part} */
const inputTable = ({inputs, line}) => table([...inputs].sort((a, b) => Number(b.unusual) - Number(a.unusual)), [
    ['Input', ({input, units}) => [shortName(input, line), ' ', el('span.soft', units)]],
    ['>This board', ({value, usual, unusual}) => unusual ?
        chip(`${number(value, usual)} ${Number(value) < Number(usual) ? 'low' : 'high'}`, 'warn') : number(value, usual ?? value)],
    ['>Usual', ({usual}) => number(usual)],
    ['>90% of them', input => rangeText(input, input.usual)],
], '');

/** @type {(board: Board) => Part} */
const history = board => el(
    'div.stack',
    section(`The board made on ${board.line} at ${minuteText(board.time)}`, printButton(),
            el('p', [board.product, board.order && `order ${board.order}`, board.stack && `stack ${board.stack}`, `line ${board.state}`].filter(Boolean).join(', ')),
            estimateTable(board)),
    section('Its hold', null, holdTable(board.holds.filter(({covers}) => covers), 'None is on record.', false)),
    section('Nearest lab tests', null, testTable(board)),
    section('Other holds within an hour', null, holdTable(board.holds.filter(({covers}) => !covers), 'None.', false)),
    section('Alerts within an hour', null, table(board.alerts, [
        ['Since', ({since}) => when(since)], ['Until', ({until}) => when(until)], ['Message', ({message}) => person(message)],
    ], 'None.')),
    section('Notes of that week', null, noteList(board.notes) || el('p.soft', 'None.')),
    section(`Inputs, beside ${board.usual_boards ?? 0} other boards of the product`, null, inputTable(board)));

/** @type {(route: Route) => Child} */
export function boardPage({query: {at, stack}}) {
    const {line, tools} = chosenLine(), fields = [
        {name: 'made', label: 'When was it made?', hint: '06:10, or 2027-01-04 06:10', optional: true, value: Number(at) ? timeText(Number(at)) : at},
        {name: 'stack', label: 'Or its stack', hint: 'The last of that number, up to the time if there is one.', optional: true, value: stack},
    ];
    const find = async (/** @type {Typed} */ typed) => choose({at: typed.made.trim() || undefined, stack: typed.stack.trim() || undefined});
    return shown(readPlant(), () => el(
        'div.stack', el('div.unprinted', section('Find a board', tools, form('board', fields, 'Find', find))),
        line && Boolean(at || stack) && shown(read('board', {line, at: at ?? 'now', stack}, 60000), history)));
}
