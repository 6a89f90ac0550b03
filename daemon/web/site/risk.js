// The times and products of boards that were made at risk.
import {el} from './dom.js';
import {limitsText, number, spanText, withUnits} from './format.js';
import {monitorsOf, readPlant} from './plant.js';
import {read} from './server.js';
import {chip, period, section, shown, table, when} from './widgets.js';

/** @type {(answer: {to: number, stretches: Stretch[]}, units: string | null) => Part} */
const stretchTable = ({to: now, stretches}, units) => table([...stretches].reverse(), [
    ['From', ({from}) => when(from)],
    ['To', ({to}) => to === null ? chip('going on', 'urgent') : when(to)],
    ['>For', ({from, to}) => spanText((to ?? now) - from)],
    ['Product', ({product}) => product],
    ['>Worst estimate', ({estimate}) => withUnits(number(estimate), units)],
    ['Limit', limitsText],
    ['>Chance past it', ({risk}) => `${Math.round(100 * risk)}%`],
], 'None in this span.');

/** @returns {Child} */
export function riskPage() {
    const {query, every, buttons} = period(['8 h', '1 day', '1 week', '1 month'], '1 day');
    return [
        section('Boards made at risk', buttons, el(
            'p.soft', 'When the chance of being past the limit was above the configured risk. Times are those at the last input\'s station. Boards without an estimate are not listed.')),
        shown(readPlant(), () => el('div.stack', monitorsOf('lab').map(({name, units}) => section(
            name, null, shown(read('risk', {monitor: name, ...query}, every), answer => stretchTable(answer, units)))))),
    ];
}
