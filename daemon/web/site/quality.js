// Each product's 5% values, and its control charts.
import {chart, FAINT, INK, LIMIT, SOFT} from './chart.js';
import {el} from './dom.js';
import {limitsText, minuteText, number, withUnits} from './format.js';
import {noteMarks, readNotes} from './notes.js';
import {choose, route} from './route.js';
import {read} from './server.js';
import {button, chip, chooser, period, printButton, section, shown, table, when} from './widgets.js';

/** @type {Record<string, string>} */
const SIGNALS = {outside: 'outside the control limits', run: 'eighth or later on one side of the mean', scatter: 'specimens differ more than usual'};

/** @type {(row: QualityRow) => string} */
const limitsOf = ({low_limit, high_limit}) => limitsText({low: low_limit, high: high_limit});

/** @type {(board: QualityPoint) => boolean} */
const isRemarked = ({failed, signals}) => failed || signals.length > 0;

/** @type {(row: QualityRow) => Child} */
const verdict = row => row.conforms === null ? el('span.soft', limitsOf(row) ? 'too few boards' : 'no limit') :
                       row.conforms ? 'within' : chip('past the limit', 'urgent');

/** @type {(row: QualityRow, notes: Note[]) => Drawing} */
const meansDrawing = ({chart: {centre, low, high, points}, low_limit, high_limit, units}, notes) => ({
    series: [
        {name: 'mean and control limits', color: FAINT, band: 0.3}, {name: '', color: SOFT, width: 1}, {name: 'board', color: INK, dots: 3},
        {name: 'failed or signal', color: LIMIT, dots: 5.5},
        {name: low_limit === null ? '' : 'low limit', color: LIMIT}, {name: high_limit === null ? '' : 'high limit', color: LIMIT},
    ],
    rows: points.map(board => [
        Date.parse(board.sampled), [Number(low), Number(centre), Number(high)], board.mean, board.mean, isRemarked(board) ? board.mean : null, low_limit, high_limit,
    ]),
    units,
    underlays: [noteMarks(notes)],
});

/** @type {(row: QualityRow, notes: Note[]) => Drawing} */
const deviationsDrawing = ({chart: {points}, units}, notes) => ({
    series: [{name: 'deviation of the specimens', color: INK, dots: 3}, {name: 'control limit', color: SOFT, dashed: true}, {name: '', color: FAINT}],
    rows: points.map(({sampled, deviation, deviation_limit}) => [Date.parse(sampled), deviation, deviation_limit, 0]),
    units,
    underlays: [noteMarks(notes)],
});

/** @type {(row: QualityRow) => Part} */
function controlCharts(row) {
    const {monitor, product, boards, from, to, within, mean, units, chart: {points}} = row;
    const {notes, list} = readNotes({from: Date.parse(from), to: Date.parse(to) + 1});
    return section(
        [monitor, product].filter(Boolean).join(', '), null,
        el('p.soft', `${boards} boards, cut from ${minuteText(from)} to ${minuteText(to)}.`),
        chart('', {of: [row, notes], draw: () => meansDrawing(row, notes)}),
        within !== null && chart('small', {of: [row, notes], draw: () => deviationsDrawing(row, notes)}), list,
        table(points.filter(isRemarked).reverse(), [
            ['Cut', ({sampled}) => when(sampled)],
            ['Sample', ({sample_id}) => sample_id],
            ['>Mean', board => withUnits(number(board.mean, mean), units)],
            ['Remark', ({failed, signals}) => [failed && chip('failed', 'urgent'), ' ', signals.map(signal => SIGNALS[signal]).join('; ')]],
        ], 'No board failed or gave a signal.'));
}

/** @type {(rows: QualityRow[], charted: QualityRow | undefined) => Part} */
const summary = (rows, charted) => table(rows, [
    ['Property', ({monitor, units}) => [monitor, ' ', el('span.soft', units)]],
    ['>Boards', ({boards, held}) => `${boards}${held ? ` (${held} held)` : ''}`],
    ['>Mean', ({mean}) => number(mean)],
    ['>Between', ({between, mean}) => number(between, mean && mean / 10)],
    ['>Within', ({within, mean}) => number(within, mean && mean / 10)],
    ['>Lower 5%', ({lower, mean}) => number(lower, mean && mean / 10)],
    ['>Upper 5%', ({upper, mean}) => number(upper, mean && mean / 10)],
    ['Limit', limitsOf],
    ['5% values', verdict],
    ['>Failed', ({failed}) => String(failed)],
    ['', row => row.boards > 1 && el('div.actions', button('Charts', () => choose({monitor: row.monitor}), {'aria-pressed': String(row === charted)}))],
], 'There are no lab results in this span.', ({monitor}) => monitor);

/** @type {(all: QualityRow[]) => Child} */
function productSections(all) {
    const {query} = route(), nameOf = (/** @type {QualityRow} */ row) => row.product ?? 'no product', past = all.filter(({conforms}) => conforms === false);
    const products = [...new Set(all.map(nameOf))].sort(), product = products.includes(query.product) ? query.product : past.map(nameOf)[0] ?? products[0];
    const rows = all.filter(row => nameOf(row) === product), drawable = rows.filter(({boards}) => boards > 1);
    const charted = drawable.find(({monitor}) => monitor === query.monitor) ?? drawable.find(row => past.includes(row)) ?? drawable[0];
    return el(
        'div.stack',
        section(product ?? 'Products', chooser('product', products, product),
                past.length > 0 && el('div.notice.warn', `A 5% value is past its limit: ${past.map(row => `${nameOf(row)} ${row.property}`).join(', ')}.`),
                summary(rows, charted)),
        charted && controlCharts(charted));
}

/** @returns {Child} */
export function qualityPage() {
    const chosen = Boolean(route().query.last), {query, buttons} = period(['1 week', '1 month', '3 months', '1 year'], null);
    return [
        section('Quality', [button('Last 30 boards', () => choose({last: undefined}), {'aria-pressed': String(!chosen)}), buttons, printButton()], el(
            'p.soft', 'The 5% values are the mean less and plus Student\'s one-sided 95% t times the deviation between the boards\' means. This is in the manner of EN 326, and is no statement of conformity.')),
        shown(read('quality', chosen ? query : {}, 15000), ({rows}) => productSections(rows)),
    ];
}
