// Why a period differs from the weeks before it.
import {el} from './dom.js';
import {minuteText, number, signed, withUnits} from './format.js';
import {shortName} from './plant.js';
import {read} from './server.js';
import {section, shown, table} from './widgets.js';

/** @type {(causes: Cause[], monitor: MonitorFacts, like: Maybe, empty: string) => Part} */
export function causeTable(causes, {units, line}, like, empty) {
    const largest = Math.max(...causes.map(({effect}) => Math.abs(effect)));
    return table(causes, [
        ['Input', cause => [shortName(cause.input, line), cause.with && cause.with.length > 0 &&
                            el('span.soft', {title: cause.with.join(', ')}, ` with ${cause.with.length > 1 ? `${cause.with.length} others` : shortName(cause.with[0], line)}`)]],
        causes.some(({level}) => level !== undefined) && ['>Level (usual)', ({level = null, usual = null, units: its}) => [
            withUnits(number(level, usual ?? level), its), usual !== null && el('span.soft', ` (${number(usual)})`),
        ]],
        [units ? `>Effect, ${units}` : '>Effect', ({effect}) => signed(effect, like)],
        ['', ({effect}) => el('div.meter', el('div', {style: `width: ${100 * Math.abs(effect) / largest || 0}%`}))],
    ], empty);
}

/** @type {(why: Why, monitor: MonitorFacts) => Child} */
function findings({message, causes, products, change, against_from}, monitor) {
    const like = Math.max(Math.abs(change), ...causes.map(({effect}) => Math.abs(effect))) * 10;
    return [
        el('p', el('b', message)), el('p.soft', `Each product is compared with itself since ${minuteText(against_from)}.`),
        causeTable(causes, monitor, like, 'No input accounts for a change.'), el('p'),
        table(products, [
            ['Product', ({product}) => product],
            ['>Share', ({share}) => `${Math.round(100 * share)}%`],
            ['>Change', each => signed(each.change, like)],
            ['>Unexplained', ({unexplained, uncertainty}) => signed(unexplained, like) + (uncertainty === null ? '' : ` ± ${number(uncertainty, like)}`)],
            ['First cause', each => each.causes[0] && shortName(each.causes[0].input, monitor.line)],
            ['Lab, then and before', ({lab}) => `${number(lab.mean)} (${lab.results} results), ${number(lab.mean_before)} (${lab.results_before})`],
        ], ''),
    ];
}

/** @type {(monitor: MonitorFacts, period: Query) => Part} */
export const whySection = (monitor, period) =>
    section('Why this period differs', null, shown(read('why', {monitor: monitor.name, ...period}, 60000), why => findings(why, monitor)));
