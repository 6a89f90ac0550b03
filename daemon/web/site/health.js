// The links, and each tag's value and quality.
import {el, fill, table} from './dom.js';
import {number, when} from './format.js';

const LISTED_TAGS = 500;

/** @type {(entry: [string, LinkStatus]) => (HTMLElement | string)[]} */
const linkRow = ([name, link]) => [
    name, link.address, link.up ? 'up' : el('span', el('span.chip.urgent', 'down'), ' ', link.reason),
    ...[link.polls, link.missed_polls, link.timeouts, link.bad_replies, link.exceptions].map(String),
    `${number(link.round_trip_ms, 1)} ms`
];

/** @type {(entry: [string, TagStatus]) => (HTMLElement | string | null)[]} */
const tagRow = ([name, {value, units, quality, time}]) => [
    name, typeof value === 'number' ? String(Number.isInteger(value) ? value : Number(value.toPrecision(6))) : value ?? '–',
    units, quality === 'good' ? quality : el('span.chip.warn', quality.replaceAll('_', ' ')), when(time)
];

/** @returns {Page} */
export function healthPage() {
    const links = el('div.live'), tags = el('div.live'), filter = document.createElement('input');
    Object.assign(filter, {type: 'search', placeholder: 'Find a tag', ariaLabel: 'Find a tag'});
    filter.oninput = () => dispatchEvent(new Event('changed'));
    return {
        parts: [el('section', el('h2', 'Links'), links), el('section', el('div.bar', el('h2', 'Tags'), filter), tags)],
        update(status) {
            const found = Object.entries(status.tags ?? {})
                              .filter(([name]) => name.toLowerCase().includes(filter.value.toLowerCase()))
                              .sort(([, a], [, b]) => Number(a.quality === 'good') - Number(b.quality === 'good'));
            const counters = ['>Polls', '>Missed', '>Timeouts', '>Bad replies', '>Refused', '>Round trip'];
            fill(links, table(['Link', 'Address', 'State', ...counters], Object.entries(status.links).map(linkRow), 'None.'));
            fill(tags, table(['Tag', '>Value', 'Units', 'Quality', 'Read at'], found.slice(0, LISTED_TAGS).map(tagRow), 'None.'),
                 found.length > LISTED_TAGS && el('p.soft', `And ${found.length - LISTED_TAGS} more.`));
        },
    };
}
