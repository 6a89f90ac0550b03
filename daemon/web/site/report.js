// What a line made in a shift or a month, to print.
import {el} from './dom.js';
import {limitsText, minuteText, number, signed, timeText, withUnits} from './format.js';
import {form} from './forms.js';
import {holdTable} from './holds.js';
import {shortName} from './plant.js';
import {choose} from './route.js';
import {read} from './server.js';
import {button, period, printButton, section, shown, table} from './widgets.js';

/** @type {(amount: Maybe, decimals: number) => string} */
const fixed = (amount, decimals) => amount === null ? '–' : amount.toFixed(decimals);

/** @type {(share: Maybe) => string} */
const percent = share => share === null || !Number.isFinite(share) ? '–' : `${(100 * share).toFixed(Math.abs(share) < 0.0995 ? 1 : 0)}%`;

/** @type {(amounts: Maybe[]) => Maybe} */
const total = amounts => amounts.reduce((sum, amount) => amount === null ? sum : (sum ?? 0) + amount, null);

/** @type {(products: ProductReport[]) => Part} */
function outputTable(products) {
    const sum = (/** @type {'hours' | 'volume' | 'resin'} */ name) => total(products.map(product => product[name]));
    const [volume, resin] = [sum('volume'), sum('resin')];
    const all = {product: 'all', hours: sum('hours'), volume, resin, resin_per_m3: volume && resin && resin / volume, dose: null};
    return table([...products, all], [
        ['Product', ({product}) => product ?? '–'],
        ['>Hours', ({hours}) => fixed(hours, 1)],
        volume !== null && ['>Volume, m³', row => fixed(row.volume, 0)],
        resin !== null && ['>Resin, kg', row => fixed(row.resin, 0)],
        resin !== null && volume !== null && ['>kg/m³', row => fixed(row.resin_per_m3, 1)],
        products.some(({dose}) => dose !== null) && ['>Dose', ({dose}) => number(dose)],
    ], '');
}

/**
 * A distance from the limit that is nearer to the mean, as a share of that limit.
 * @type {(distance: Maybe, property: PropertyReport) => string}
 */
function shareOfLimit(distance, {mean, limits: {low, high}}) {
    const limit = high === null || (low !== null && Number(mean) - low < high - Number(mean)) ? low : high;
    return percent(distance === null || limit === null ? null : distance / Math.abs(limit));
}

/** @type {(report: LineReport) => Child} */
function testTable({line, products}) {
    const rows = products.flatMap(({product, properties}) => properties.filter(({tests}) => tests).map(property => ({product, ...property})));
    return [
        table(rows, [
            ['Product', ({product}) => product ?? '–'],
            ['Property', ({monitor}) => shortName(monitor, line)],
            ['>Tests', ({tests}) => String(tests)],
            ['>Mean', ({mean, units}) => withUnits(number(mean), units)],
            ['Limit', ({limits}) => limitsText(limits)],
            ['>Margin', row => shareOfLimit(row.margin, row)],
            ['>5% value', ({five_percent, mean}) => number(five_percent, mean)],
            ['>Spare', row => shareOfLimit(row.spare, row)],
            ['Failed', ({failed, caught, missed}) => failed > 0 && [
                el('b', String(failed)), ': ', [caught && `${caught} caught`, missed && `${missed} missed`, failed > caught + missed && `${failed - caught - missed} not estimated`].filter(Boolean).join(', '),
            ]],
            ['>Error', ({rmse, mean}) => number(rmse, mean)],
            ['>Bias', ({bias, mean}) => signed(bias, mean)],
            ['>In interval', ({coverage}) => percent(coverage)],
        ], 'There were none.'),
        rows.length > 0 && el('p.soft', 'Margin is the mean\'s distance from the limit, and spare that of the 5% value. A failure was caught if its board was on hold before the result came. Error (RMS) and bias are those of the estimates given before each result.'),
    ];
}

/** @type {(products: ProductReport[]) => Child} */
function outcomeTable(products) {
    /** @type {(outcome: string) => Column<ProductReport>} */
    const column = outcome => [`>${outcome[0].toUpperCase()}${outcome.slice(1)}`, ({holds: {[outcome]: {count, hours, volume}}}) =>
        count > 0 && `${count} (${volume === null ? `${fixed(hours, 1)} h` : `${fixed(volume, 1)} m³`})`];
    return table(products.filter(({holds}) => Object.values(holds).some(({count}) => count)),
                 [['Product', ({product}) => product ?? '–'], ...['open', 'released', 'downgraded', 'scrapped'].map(column)], 'There were none.');
}

/** @type {(report: LineReport) => Child} */
function spareResin({line, products, resin_price}) {
    const rows = products.flatMap(({product, spare_resin}) => spare_resin ? [{product, ...spare_resin}] : []), worth = total(rows.map(row => row.worth));
    return [
        table(rows, [
            ['Product', ({product}) => product ?? '–'],
            ['>Less resin', ({share}) => percent(share)],
            ['>kg', ({kg}) => fixed(kg, 0)],
            ['>Worth', row => fixed(row.worth, 0)],
            ['Up to', ({bound_by}) => bound_by ? `the limit of ${shortName(bound_by, line)}` : 'the lowest doses on record'],
        ], 'Not estimated. That takes the line\'s resin in the config, models that use its dose, and enough tests of each property that it affects.'),
        rows.length > 0 && el('p', worth !== null && `About ${Number(worth.toPrecision(2))} in all, at ${resin_price} a kg. `,
                              'This is the resin that could go, by the models, before a 5% value met its limit. It is no measured saving: try it in small steps.'),
    ];
}

/** @type {(report: {from: string, to: string, lines: LineReport[]}) => Part} */
const sections = ({from, to, lines}) => el('div.stack', lines.map(line => {
    const title = `Made on ${line.line} from ${minuteText(from)} to ${minuteText(to)}`;
    return !line.products.length ? section(title, null, el('p.soft', 'Nothing is on record.')) : [
        section(title, null, outputTable(line.products)), section('Lab tests', null, testTable(line)),
        section('What the spare margin is worth: an estimate', null, spareResin(line)),
        section('Holds', null, outcomeTable(line.products), line.holds.length > 0 && [el('p'), holdTable(line.holds, '', false)]),
    ];
}));

/** @type {(back: number) => string} the first day of the month so many before the plant's present one */
function monthStart(back) {
    const [year, month] = timeText(Date.now()).split('-').map(Number);
    return new Date(Date.UTC(year, month - 1 - back)).toISOString().slice(0, 10);
}

/** @type {(route: Route) => Child} */
export function reportPage({query: {from, to}}) {
    const {query, buttons} = period(['8 h', '1 day', '1 week'], from ? null : '8 h');
    /** @type {(label: string, start: string, end?: string) => Part} */
    const month = (label, start, end) => button(label, () => choose({last: undefined, from: start, to: end}), {'aria-pressed': String(from === start && to === end)});
    const fields = [
        {name: 'from', label: 'From', hint: '06:00, or 2027-01-04 06:00', value: from}, {name: 'to', label: 'To', blank: 'now', optional: true, value: to},
    ];
    return [
        el('div.unprinted', section(
            'Report', [buttons, month('This month', monthStart(0)), month('Last month', monthStart(1), monthStart(0)), printButton()],
            form('report', fields, 'Show', async typed => choose({last: undefined, from: typed.from.trim(), to: typed.to.trim() || undefined})))),
        shown(read('report', from ? {from, to: to ?? 'now'} : query, 60000), sections),
    ];
}
