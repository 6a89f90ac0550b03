// Entering lab results, and putting them right.
import {change} from './account.js';
import {el} from './dom.js';
import {exact, number, person} from './format.js';
import {ask, form, typedIn} from './forms.js';
import {monitorsOf, readPlant} from './plant.js';
import {read} from './server.js';
import {button, chip, period, section, shown, table, when} from './widgets.js';

/** @type {Field} */
const VALUES = {name: 'values', label: 'Result', hint: '0.45 or 0,45. Put spaces between several specimens.'};

/** @type {(text: string) => string[]} */
const specimens = text => text.split(/,?[\s;]+/).filter(Boolean);

/** @type {{id: number, standing: string, message: string} | null} */
let reply = null;

/** @type {(request: object) => Promise<unknown>} */
const send = async request => reply = await change(request);

/** @type {(entry: LabEntry) => Child} */
function actions({id, value, standing}) {
    /** @type {(verb: string, fields: Field[]) => Part} */
    const action = (verb, fields) => button(verb, () => ask({
        title: `${verb} result ${id} (${exact(value)})`, fields, action: verb,
        submit: ({values}) => send({command: `lab_${verb.toLowerCase()}`, id, values: values && specimens(values)}),
    }));
    const current = standing === 'accepted' || standing === 'held';
    return el('div.actions', standing === 'held' && action('Confirm', []), current && [action('Correct', [VALUES]), action('Withdraw', [])]);
}

/** @type {(results: LabEntry[]) => Part} */
const resultTable = results => table(results, [
    ['Cut', ({sampled}) => when(sampled)],
    ['Product', ({product}) => product],
    ['>Result', ({value}) => exact(value)],
    ['>Estimated', ({estimate, low, high}) => number(estimate) + (low === null ? '' : ` (${number(low)} to ${number(high)})`)],
    ['Standing', ({standing}) => standing === 'held' ? chip(standing, 'warn') : standing],
    ['By', ({author}) => person(author)],
    ['Note', ({note}) => note],
    ['', actions],
], 'None in this span.', ({id}) => id);

/** @type {(monitors: string[]) => Child} */
function labSections(monitors) {
    const fields = [
        {name: 'monitor', label: 'Monitor', choices: monitors},
        {name: 'at', label: 'When was the sample cut?', hint: 'Not when it was tested. 06:10, or 2027-01-04 06:10.'},
        VALUES, {name: 'note', label: 'Note', optional: true, prose: true},
    ];
    const {query, buttons} = period(['1 day', '1 week', '1 month', '1 year'], '1 week');
    return [
        section('Enter a result', null, form('result', fields, 'Add result', ({monitor, at, values, note}) => send(
            {command: 'lab_add', monitor, at: at.trim(), values: specimens(values), note: note || undefined})),
                reply && el(reply.standing === 'held' ? 'div.notice.warn' : 'div.notice', {role: 'status'}, reply.message)),
        section('Recent results', buttons, shown(read('results', {monitor: typedIn('result', fields[0]), ...query}, 3000), ({results}) => resultTable(results))),
    ];
}

/** @returns {Child} */
export const labPage = () => shown(readPlant(), () => el('div.stack', monitorsOf('lab').length ?
    labSections(monitorsOf('lab').map(({name}) => name)) : el('section.soft', 'No monitor takes lab results.')));
