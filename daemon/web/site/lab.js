// Entering lab results, and putting them right.
import {ask, button, el, fill, form, problem, table} from './dom.js';
import {DAY, number, when} from './format.js';
import {change, get} from './server.js';

const LISTED_SPAN = 14 * DAY;

/** @type {Field} */
const VALUES = {name: 'values', label: 'Result', hint: '0.45 or 0,45. Put spaces between several specimens.'};

/** @type {(text: string) => string[]} */
const specimens = text => text.split(/[\s;]+/).filter(Boolean);

/** @type {(status: Status) => string[]} */
export const labMonitors = status => Object.keys(status.monitors).filter(name => status.monitors[name].target === 'lab');

/** @type {(entry: LabEntry, done: () => void) => HTMLElement} */
function actions({id, value, standing}, done) {
    /** @type {(verb: string, fields: Field[]) => HTMLElement} */
    const action = (verb, fields) => button(verb, async () => {
        const all = [...fields, {name: 'note', label: 'Note', optional: true}];
        await ask(`${verb} result ${id} (${value})`, all, verb, ({values, note}) => change({
            command: `lab_${verb.toLowerCase()}`, id, note: note || undefined, values: values && specimens(values)}));
        done();
    });
    const current = standing === 'accepted' || standing === 'held';
    return el('div.actions', standing === 'held' && action('Confirm', []), current && action('Correct', [VALUES]),
              current && action('Withdraw', []));
}

/** @type {(first: Status) => Page} */
export function labPage(first) {
    const monitors = labMonitors(first), list = el('div');
    if (!monitors.length)
        return {parts: [el('section.soft', 'No monitor takes lab results.')], update() {}};
    let status = first;

    /** @type {(entry: LabEntry) => (HTMLElement | string)[]} */
    const row = entry => [
        when(entry.sampled), entry.product, String(entry.value),
        number(entry.estimate) + (entry.low === null ? '' : ` (${number(entry.low)} to ${number(entry.high)})`),
        el(entry.standing === 'held' ? 'span.chip.warn' : 'span', entry.standing), entry.author, entry.note,
        actions(entry, load)
    ];

    function load() {
        const now = Date.parse(status.time), monitor = entry.querySelector('select')?.value ?? '';
        get('results', {monitor, from: now - LISTED_SPAN, to: now + DAY})
            .then(({results}) => table(['Cut', 'Product', '>Result', '>Estimated', 'Standing', 'By', 'Note', ''],
                                       results.map(row), 'None in the last two weeks.'), problem)
            .then(content => monitor === entry.querySelector('select')?.value && fill(list, content));
    }

    const fields = [
        {name: 'monitor', label: 'Monitor', choices: monitors},
        {name: 'at', label: 'When was the sample cut?', hint: 'Not when it was tested. 06:10, or 2027-01-04 06:10.'},
        VALUES, {name: 'note', label: 'Note', optional: true}
    ];
    const entry = form(fields, 'Add result', async ({monitor, at, values, note}) => {
        const reply = await change({command: 'lab_add', monitor, at: at.trim(), values: specimens(values), note: note || undefined});
        load();
        return el(reply.standing === 'held' ? 'div.notice.warn' : 'div.notice', reply.message);
    });
    entry.querySelector('select')?.addEventListener('change', load);
    load();
    return {
        parts: [el('section', el('h2', 'Enter a result'), entry), el('section', el('h2', 'Recent results'), list)],
        update(news) {
            status = news;
        },
    };
}
