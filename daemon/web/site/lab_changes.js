// Entering a board's results, and putting them right.
import {change} from './account.js';
import {meanText, minuteText, timeText, withUnits} from './format.js';
import {ask, form, setDraft, typedIn} from './forms.js';
import {shortName} from './plant.js';

/** @type {Field} */
const NOTE = {name: 'note', label: 'Note', optional: true, prose: true, wide: true};

/** What the service said of the last change, and the result whose board is open in the list. */
export const lab = {replies: /** @type {LabReply[]} */ ([]), opened: 0, listed: /** @type {LabResult[]} */ ([])};

/** @param {object} request */
async function send(request) {
    lab.replies = [];
    lab.replies = (await change(request)).entries;
    lab.opened = lab.replies[0].id;
}

/**
 * Until it is answered a request keeps its id, so that the service stores it once however often it is sent.
 * @param {object} request
 */
async function sendOnce(request) {
    const text = JSON.stringify(request), kept = (/** @type {string} */ name) => typedIn('unanswered', {name, label: ''});
    const id = kept('text') === text ? kept('id') : crypto.getRandomValues(new Uint32Array(3)).join('-');
    setDraft('unanswered', {text, id});
    await send({...request, request_id: id});
    setDraft('unanswered', undefined);
}

/** @type {(values: Typed) => Typed} */
const filled = values => Object.fromEntries(Object.entries(values).map(([name, text]) => [name, text.trim()]).filter(([, text]) => text));

/** @type {(products: string[], sample?: Sample) => Field[]} */
const sampleFields = (products, sample) => [
    {name: 'at', label: 'When was it cut?', hint: 'Not when it was tested. 06:10, or 2027-01-04 06:10.', optional: !sample, value: sample && timeText(sample.sampled)},
    {name: 'sample_id', label: 'Sample id', hint: sample ? '' : 'For a later test of a board, its id alone will do.', optional: true, value: sample?.sample_id ?? ''},
    {name: 'product', label: 'Product', optional: true, blank: 'what the line made then', value: sample?.product ?? '', choices: products.length ? ['', ...products] : undefined},
];

/** @type {(source: string, properties: MonitorFacts[]) => Part} */
export function entryForm(source, properties) {
    const fieldOf = (/** @type {string} */ name) => `result ${name}`;
    const results = properties.map(({name, line, units}, i) => ({
        name: fieldOf(name), label: [shortName(name, line), units].filter(Boolean).join(', '), optional: true,
        hint: i ? '' : 'Every specimen: 0.44 0.45 0,46',
    }));
    return form(`sample ${source}`, [...sampleFields(properties[0].products), ...results, NOTE], 'Add results', async typed => {
        lab.replies = [];
        const values = filled(typed), {at, sample_id, product, note} = values, tested = properties.filter(({name}) => values[fieldOf(name)]);
        if (!tested.length)
            throw new Error('give the result of at least one test');
        if (!at && !sample_id)
            throw new Error('say when the board was cut');
        await sendOnce({
            command: 'lab_add', at, sample_id, product, note, results: Object.fromEntries(tested.map(({name}) => [name, [values[fieldOf(name)]]])),
        });
    });
}

/** @type {(result: LabResult) => string} */
const resultName = ({id, property, value}) => `${property}${value === null ? '' : ` ${meanText(value)}`} (result ${id})`;

/** @type {(sample: Sample) => string} */
const sampleName = ({sample_id, sampled}) => `board ${sample_id ? `${sample_id} ` : ''}of ${minuteText(sampled)}`;

/** @type {(result: LabResult, units: string | null) => Promise<boolean>} */
export function correct(result, units) {
    /** @type {Field[]} */
    const specimens = [...result.specimens.map(String), ''].map((value, i) => ({
        name: `specimen${i + 1}`, label: value ? `Specimen ${i + 1}` : 'More specimens', value, optional: true,
    }));
    return ask({
        title: `Correct ${resultName(result)}`,
        text: withUnits('Empty a specimen to leave it out.', units && `All are in ${units}.`),
        fields: [...specimens, {...NOTE, value: result.note ?? ''}],
        action: 'Correct',
        submit: ({note, ...typed}) => sendOnce({command: 'lab_correct', id: result.id, values: Object.values(filled(typed)), note}),
    });
}

/** @type {(sample: Sample, result: LabResult, products: string[]) => Promise<boolean>} */
export function move(sample, {id}, products) {
    const fields = sampleFields(products, sample);
    return ask({
        title: `Correct ${sampleName(sample)}`,
        text: 'This applies to all its results.',
        fields,
        action: 'Correct',
        submit: typed => sendOnce({
            command: 'lab_correct', id,
            ...Object.fromEntries(fields.filter(({name, value}) => typed[name] !== value).map(({name}) => [name, typed[name].trim()])),
        }),
    });
}

/**
 * Confirming brings back a withdrawn result, which must not happen to one that was withdrawn while the dialog was open.
 * @type {(action: 'Confirm' | 'Restore' | 'Withdraw', result: LabResult, sample?: Sample) => Promise<boolean>}
 */
export const decide = (action, result, sample) => ask({
    title: `${action} ${sample ? `all results of ${sampleName(sample)}` : resultName(result)}`,
    text: action === 'Confirm' ? `It is held: ${result.doubt ?? 'it looked like a typing error'}` : '',
    fields: [NOTE],
    action,
    async submit({note}) {
        if (action === 'Confirm' && lab.listed.some(({id, standing}) => id === result.id && standing === 'withdrawn'))
            throw new Error('it has been withdrawn meanwhile');
        await send({command: action === 'Withdraw' ? 'lab_withdraw' : 'lab_confirm', id: result.id, note: note || undefined, sample: Boolean(sample)});
    },
});
