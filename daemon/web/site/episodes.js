// A machine against its baseline: the open episode and how to close it, the long trend, and past episodes.
import {change} from './account.js';
import {chart, FAINT, INK} from './chart.js';
import {el} from './dom.js';
import {minuteText, number, sentence, signed, withUnits} from './format.js';
import {ask} from './forms.js';
import {noteMarks, readNotes} from './notes.js';
import {read} from './server.js';
import {percentText} from './tiles.js';
import {button, section, shown, table, when} from './widgets.js';

/** How a person may close an episode: the word on the button, and what is then learnt. */
const CLOSINGS = {
    repaired: ['Repaired', 'Its time is never learnt, and the machine is judged as before it.'],
    benign: ['Benign', 'What it shows is normal from now on. It stays in the long trend.'],
    sensor: ['Sensor\'s fault', 'Its time is never learnt, and leaves the long trend.'],
};

/** @type {(monitor: string) => Part} */
const closingButtons = monitor => el('div.actions', Object.entries(CLOSINGS).map(([as, [label, text]]) => button(label, () => ask({
    title: `Close the episode of ${monitor}: ${label.toLowerCase()}`,
    text,
    fields: [],
    action: 'Close it',
    submit: () => change({command: 'baseline', action: 'close', subject: monitor, as}),
}))));

/** @type {(monitor: string, episode: Episode) => Part} */
export const episodeSection = (monitor, {state, since, finding}) => section(
    `Episode since ${minuteText(since)}${state === 'recovering' ? ', recovering' : ''}`, null, el('p', sentence(finding)),
    el('div.bar', el('span.soft', 'Close it as'), closingButtons(monitor)));

/** @type {(episodes: PastEpisode[]) => Underlay} */
const episodeMarks = episodes => (context, area, graph) => {
    context.fillStyle = '#f2a90033';
    for (const {from, to} of episodes) {
        const left = Math.max(graph.toDomXCoord(Date.parse(from)), area.x);
        context.fillRect(left, area.y, Math.max(graph.toDomXCoord(Date.parse(to)) - left, 0), area.h);
    }
};

/** @type {(baseline: Baseline, units: string | null) => string} */
function reachText({finds, from, to}, units) {
    const period = from && to ? `The baseline is of ${minuteText(from)} to ${minuteText(to)}. ` : '';
    if (!finds)
        return period;
    const size = withUnits(number(finds.amount), units);
    return period + (finds.useful ? `It can find a shift of ${size} within a day of running.` : `It can find nothing useful, only ${size} or more.`);
}

/** @type {(record: LongTrend, monitor: MonitorFacts) => Child} */
function longTrend(record, {units}) {
    const {trend, episodes} = record;
    const drawable = trend.length > 1, {notes, list} = drawable ? readNotes({from: Date.parse(trend[0].time), to: 'now'}, 'long') : {notes: [], list: null};
    /** @returns {Drawing} */
    const draw = () => ({
        series: [{name: '', color: FAINT, width: 2}, {name: '', color: INK, width: 1}, {name: 'a day\'s mean, less the baseline\'s', color: INK, dots: 2.5}],
        rows: trend.map(({time, amount}) => [Date.parse(time), 0, amount, amount]),
        units,
        underlays: [episodeMarks(episodes), noteMarks(notes)],
    });
    return [
        drawable ? chart('small', {of: [record, notes], draw}) : el('p.soft', 'It has a point for each day after the baseline, and is drawn from the second.'), list,
        table([...episodes].reverse(), [
            ['Episode from', ({from}) => when(from)],
            ['To', ({to}) => when(to)],
            ['>Size', ({amount, percent}) => `${withUnits(signed(amount), units)}, ${percentText(percent)}`],
            ['Closed as', ({closed}) => closed === 'sensor' ? 'a sensor\'s fault' : closed.replace('_', ' ')],
        ], 'No episode has been closed.'),
    ];
}

/** @type {(monitor: MonitorFacts, baseline: Baseline | undefined) => Part} */
export const longTrendSection = (monitor, baseline) => section(
    'Long trend', null, baseline && el('p.soft', reachText(baseline, monitor.units)),
    shown(read('long-trend', {monitor: monitor.name}, 60000), record => longTrend(record, monitor)));
