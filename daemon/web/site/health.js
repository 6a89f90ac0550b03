// The links, and each tag's value and quality.
import {el, redraw} from './dom.js';
import {exact, number, timeText} from './format.js';
import {readStatus} from './plant.js';
import {read} from './server.js';
import {chip, section, shown, table} from './widgets.js';

const LISTED_TAGS = 500;

/** @type {[string, 'polls' | 'missed_polls' | 'timeouts' | 'bad_replies' | 'exceptions'][]} */
const COUNTERS = [['>Polls', 'polls'], ['>Missed', 'missed_polls'], ['>Timeouts', 'timeouts'], ['>Bad replies', 'bad_replies'], ['>Refused', 'exceptions']];

let sought = '';

/** @type {(status: Status) => Part} */
const linkTable = ({links}) => table(Object.keys(links), [
    ['Link', name => name],
    ['Address', name => links[name].address],
    ['State', name => links[name].up ? 'up' : [chip('down', 'urgent'), ' ', links[name].reason]],
    ...COUNTERS.map(([heading, counter]) => /** @type {Column<string>} */ ([heading, name => String(links[name][counter])])),
    ['>Round trip', name => `${number(links[name].round_trip_ms, 1)} ms`],
], 'None.');

/** @type {(answer: {tags: Record<string, TagStatus>}) => Child} */
function tagTable({tags}) {
    const found = Object.entries(tags).map(([name, tag]) => ({name, ...tag}))
                      .filter(({name}) => name.toLowerCase().includes(sought.trim().toLowerCase()))
                      .sort((a, b) => Number(a.quality === 'good') - Number(b.quality === 'good'));
    return [
        table(found.slice(0, LISTED_TAGS), [
            ['Tag', ({name}) => name],
            ['>Value', ({value, units}) => [typeof value === 'number' ? exact(value) : value ?? '–', units && ` ${units}`]],
            ['Quality', ({quality}) => quality === 'good' ? quality : chip(quality.replaceAll('_', ' '), 'warn')],
            ['Read at', ({time}) => el('time', time ? timeText(time) : '–')],
        ], 'None.'),
        found.length > LISTED_TAGS && el('p.soft', `And ${found.length - LISTED_TAGS} more.`),
    ];
}

/** @param {any} event */
function seek(event) {
    sought = event.target.value;
    redraw();
}

/** @returns {Child} */
export const healthPage = () => [
    section('Links', null, shown(readStatus(), linkTable)),
    section('Tags', el('input', {type: 'search', placeholder: 'Find a tag', 'aria-label': 'Find a tag', value: sought, oninput: seek}),
            shown(read('status', {tags: 1}, 2000, 'tags'), tagTable)),
];
