// The lab's record: a row for each board, with all its properties.
import {el, redraw} from './dom.js';
import {exact, meanText, minuteText, number, person, rangeText} from './format.js';
import {sampleNotice} from './holds.js';
import {correct, decide, entryForm, lab, move} from './lab_changes.js';
import {chosenLine, readPlant, shortName} from './plant.js';
import {read} from './server.js';
import {button, chip, period, section, shown, table, when} from './widgets.js';

/** @type {(result: LabResult) => boolean} */
const stands = ({standing}) => standing !== 'withdrawn';

/** @type {(result: LabResult) => Child} */
function resultChip({value, standing, passes}) {
    const text = meanText(value);
    if (standing === 'withdrawn')
        return el('s.soft', text);
    return standing === 'held' ? chip(`${text} held`, 'warn') : passes === false ? chip(`${text} failed`, 'urgent') : el('span', text);
}

/** @type {(result: LabResult) => string} */
function estimateOf({id, monitor, sampled}) {
    /** @type {Reading<{results: LabEntry[]}>} */
    const {data} = read('results', {monitor, from: Date.parse(sampled) - 1, to: Date.parse(sampled) + 1}, 30000, id);
    const {estimate = null, low = null, high = null} = data?.results.find(each => each.id === id) ?? {};
    return number(estimate) + (low === null ? '' : ` (${rangeText({low, high}, estimate)})`);
}

/** @type {(result: LabResult) => Child} */
const record = ({author, reported, replaces, note, standing, doubt, changes}) => [
    el('div', `${replaces ? 'corrected' : 'entered'} by ${person(author)}, ${minuteText(reported)}`, note && `: ${note}`),
    changes.map(each => el('div', `${each.standing === 'accepted' ? 'confirmed' : each.standing} by ${person(each.author)}, ${minuteText(each.time)}`,
                           each.note && `: ${each.note}`)),
    standing === 'held' && el('b', doubt),
];

/** @type {(sample: Sample, properties: MonitorFacts[]) => Child} */
function details(sample, properties) {
    const standing = sample.results.find(stands), unitsOf = (/** @type {LabResult} */ {monitor}) => properties.find(({name}) => name === monitor)?.units ?? null;
    const actions = (/** @type {LabResult} */ result) => el('div.actions', stands(result) ? [
        result.standing === 'held' && result.value !== null && button('Confirm', () => decide('Confirm', result)),
        button('Correct', () => correct(result, unitsOf(result))), button('Withdraw', () => decide('Withdraw', result)),
    ] : button('Restore', () => decide('Restore', result)));
    return [
        table(sample.results, [
            ['Property', ({property}) => property],
            ['>Result', result => [resultChip(result), ' ', unitsOf(result)]],
            ['Specimens', ({specimens}) => el('span.specimens', specimens.map(exact).join('  '))],
            ['>Estimated', estimateOf],
            ['Record', record],
            ['', actions],
        ], '', ({id}) => id),
        standing && el('p.actions', button('Change time, id or product', () => move(sample, standing, properties[0].products)),
                       button('Withdraw the board', () => decide('Withdraw', standing, sample))),
    ];
}

/** @type {(sample: Sample) => boolean} */
const isOpen = ({results}) => results.some(({id, replaces}) => id === lab.opened || replaces === lab.opened);

/** @param {Sample} sample */
function toggle(sample) {
    lab.opened = isOpen(sample) ? 0 : sample.results[0].id;
    redraw();
}

/** @type {(result: LabResult) => number} */
const entered = ({reported}) => Date.parse(reported);

/** @type {(answer: {from: number, samples: Sample[]}, properties: MonitorFacts[]) => Part} */
function sampleTable({from, samples}, properties) {
    // One that was cut before the period is listed for what was entered in it, so a mistyped date stays in sight.
    const place = (/** @type {Sample} */ {sampled, results}) => Date.parse(sampled) < from ? Math.max(...results.map(entered)) : Date.parse(sampled);
    /** @type {(property: MonitorFacts) => Column<Sample>} */
    const column = ({name, line}) => [`>${shortName(name, line)}`, ({results}) => results.filter(({monitor}) => monitor === name).map(each => el('div', resultChip(each)))];
    return table([...samples].reverse().sort((a, b) => place(b) - place(a)), [
        ['Cut', ({sampled}) => when(sampled)],
        ['Sample', ({sample_id}) => sample_id],
        ['Product', ({product}) => product],
        ...properties.map(column),
        ['', sample => el('div.actions', button(isOpen(sample) ? 'Close' : 'Open', () => toggle(sample)))],
    ], 'None in this span.', ({sampled, sample_id}) => `${sampled} ${sample_id}`, sample => isOpen(sample) && details(sample, properties));
}

/** That a result is held is said only while it is. */
const replyNotices = () => lab.replies
    .filter(reply => reply.standing !== 'held' || !lab.listed.some(({id, replaces, standing}) => replaces === reply.id || (id === reply.id && standing !== 'held')))
    .map(({standing, message}) => el(standing === 'held' ? 'div.notice.warn' : 'div.notice', message));

/** @type {(source: string, properties: MonitorFacts[], tools: Child) => Child} */
function labSections(source, properties, tools) {
    const {query, buttons} = period(['1 day', '1 week', '1 month', '3 months'], '1 week');
    /** @type {Reading<{from: number, samples: Sample[]}>} */
    const reading = read('samples', {monitor: properties[0].name, ...query}, 3000);
    lab.listed = reading.data?.samples.flatMap(({results}) => results) ?? [];
    return [
        sampleNotice(source),
        section('Enter a board\'s results', tools, entryForm(source, properties), el('div', {role: 'status'}, replyNotices())),
        section('Boards', buttons, shown(reading, answer => sampleTable(answer, properties))),
    ];
}

/** @returns {Child} */
export const labPage = () => shown(readPlant(), () => {
    const {line, properties, tools} = chosenLine();
    return line ? el('div.stack', labSections(line, properties, tools)) : el('section.soft', 'No monitor takes lab results.');
});
