// The times and products of boards that were made at risk.
import {chooser, el, fill, problem, table} from './dom.js';
import {DAY, HOUR, limitsText, number, when} from './format.js';
import {labMonitors} from './lab.js';
import {get} from './server.js';

/** @type {(stretch: Stretch) => (HTMLElement | string)[]} */
const row = stretch => [
    when(stretch.from), when(stretch.to), `${Math.ceil((stretch.to - stretch.from) / 60e3)} min`, stretch.product,
    number(stretch.estimate), limitsText(stretch), `${Math.round(100 * stretch.risk)}%`
];

/** @type {(first: Status) => Page} */
export function riskPage(first) {
    const lists = labMonitors(first).map(monitor => ({monitor, list: el('div')}));
    const headings = ['From', 'To', '>For', 'Product', '>Worst estimate', 'Limit', '>Chance past it'];
    let status = first;

    /** @param {number} span */
    function load(span) {
        const now = Date.parse(status.time);
        for (const {monitor, list} of lists)
            get('risk', {monitor, from: now - span, to: now})
                .then(({stretches}) => table(headings, stretches.reverse().map(row), 'None in this span.'), problem)
                .then(content => fill(list, content));
    }

    load(DAY);
    const spans = chooser({'8 h': 8 * HOUR, '1 day': DAY, '1 week': 7 * DAY, '1 month': 31 * DAY}, '1 day', load);
    return {
        parts: [
            el('section', el('div.bar', el('h2', 'Boards made at risk'), ...spans),
               el('p.soft', 'When the chance of being past the limit was above the configured risk. Times are those at the last input\'s station. Boards without an estimate are not listed.')),
            ...lists.map(({monitor, list}) => el('section', el('h2', monitor), list)),
        ],
        update(news) {
            status = news;
        },
    };
}
