// One monitor: its trend, what moves its estimate, and how right it has been.
import {alertTable} from './alerts.js';
import {chart, FAINT, INK, SOFT} from './chart.js';
import {el, redraw} from './dom.js';
import {episodeSection, longTrendSection} from './episodes.js';
import {DAY, number, timeText, withUnits} from './format.js';
import {noteButton, noteMarks, readNotes} from './notes.js';
import {readPlant, readStatus, shortName} from './plant.js';
import {address, choose} from './route.js';
import {read} from './server.js';
import {standingOf, tile} from './tiles.js';
import {nearestMoment, trendDrawing, worstMoment} from './trend.js';
import {button, period, section, shown} from './widgets.js';
import {causeTable, whySection} from './why.js';

const ACCURACY_SPAN = 92 * DAY, RECENT_RESULTS = 20, LISTED_INFLUENCES = 5, REST_MS = 150;

/** @type {number | null} where the mouse rests on the trend */
let pointed = null;
let resting = 0;

/** @param {number | null} time */
function point(time) {
    clearTimeout(resting);
    resting = setTimeout(() => {
        pointed = time;
        redraw();
    }, REST_MS);
}

addEventListener('hashchange', () => point(null));

/** @type {(said: Explanation, monitor: MonitorFacts) => Child} */
function influenceTable({estimate = null, influences = [], inputs, note}, monitor) {
    const causes = influences.slice(0, LISTED_INFLUENCES).map(cause => ({level: inputs?.[cause.input]?.value, units: inputs?.[cause.input]?.units, ...cause}));
    return causeTable(causes, monitor, estimate, note ? `This cannot be told: ${note}.` : estimate === null ? 'There is no estimate.' : 'No input is far from its usual level.');
}

/** @type {(monitor: MonitorFacts, at: number | null) => Part} */
function influences(monitor, at) {
    const content = at === null ?
        shown(readStatus(), ({monitors}) => monitor.name in monitors && influenceTable(monitors[monitor.name], monitor)) :
        shown(read('explain', {monitor: monitor.name, at}, 60000), said => influenceTable(said, monitor));
    const board = at !== null && monitor.target === 'lab' && el('a', {href: address('board', '', {line: monitor.line ?? monitor.name, at})}, 'That board');
    return el('section.influences', el('div.bar', el('h2', at === null ? 'What moves the estimate now' : `What moved it at ${timeText(at)}`), board), content);
}

/** @type {(known: LabEntry[], monitor: MonitorFacts, notes: Note[]) => Drawing} */
function errorDrawing(known, {units}, notes) {
    const sorted = [...known].sort((a, b) => a.sampled - b.sampled), errors = sorted.map(each => each.value - Number(each.estimate));
    return {
        series: [{name: 'lab minus estimate', color: INK, dots: 3}, {name: `RMSE of the last ${RECENT_RESULTS}`, color: SOFT, width: 2}, {name: '', color: FAINT}],
        rows: sorted.map(({sampled}, i) => [sampled, errors[i], rootMeanSquare(errors.slice(Math.max(0, i + 1 - RECENT_RESULTS), i + 1)), 0]),
        units,
        underlays: [noteMarks(notes)],
    };
}

/** @type {(errors: number[]) => number} */
const rootMeanSquare = errors => Math.sqrt(errors.reduce((sum, error) => sum + error ** 2, 0) / errors.length);

/** @type {(results: LabEntry[], monitor: MonitorFacts) => Child} */
function accuracy(results, monitor) {
    const known = results.filter(each => each.standing === 'accepted' && each.estimate !== null);
    const banded = known.filter(each => each.low !== null);
    const inside = banded.filter(each => Number(each.low) <= each.value && each.value <= Number(each.high));
    if (!known.length)
        return el('p.soft', 'No lab result has had an estimate to compare with yet.');
    const rmse = rootMeanSquare(known.map(each => each.value - Number(each.estimate))), {notes, list} = readNotes({last: ACCURACY_SPAN}, 'accuracy');
    return [
        el('p.soft', `Over the last ${known.length} results the RMSE is ${withUnits(number(rmse), monitor.units)}.`,
           banded.length > 0 && ` The 90% interval held ${inside.length} of ${banded.length}.`),
        chart('small', {of: [results, notes], draw: () => errorDrawing(known, monitor, notes)}), list,
    ];
}

/** @type {(trend: Trend, monitor: MonitorFacts) => Child} */
function againstExpected(trend, {units}) {
    /** @type {ChartRow[]} */
    const rows = trend.points.flatMap(([, , expected, , measured]) => expected === null || measured === null ? [] : [[expected, measured, expected]]);
    const series = [{name: 'measured', color: INK, dots: 1.5}, {name: 'expected', color: FAINT, width: 2}];
    if (!rows.length)
        return el('p.soft', 'Nothing was expected in this span.');
    return [
        el('p.soft', 'Over the trend\'s span. A healthy machine keeps to the line.'),
        chart('small', {of: [trend], draw: () => ({series, rows: rows.sort((a, b) => a[0] - b[0]), units, xUnits: units})}),
    ];
}

/** @type {(monitor: MonitorFacts, query: Record<string, string>) => Child} */
function monitorSections(monitor, {at}) {
    const {name, target} = monitor, {data: status, error} = readStatus();
    const {query, dragged, every, buttons} = period(['10 min', '1 h', '8 h', '1 day', '1 week', '1 month', '1 year'], '8 h');
    /** @type {Reading<Trend>} */
    const trend = read('trend', {monitor: name, ...query}, every);
    const {notes, list} = readNotes(query), standing = status && name in status.monitors && standingOf(name, status, error !== null);
    const baseline = status?.monitors[name]?.baseline;
    const marked = Number(at) || (dragged && trend.data && !trend.outdated ? worstMoment(trend.data) : null);
    const trendChart = (/** @type {Trend} */ data) => chart('', {
        of: [data, notes], draw: () => trendDrawing(data, monitor, notes), marked, onpoint: time => point(time && nearestMoment(data, time)),
        onpick: time => choose({at: nearestMoment(data, time)}), onzoom: (from, to) => choose({from, to, at: undefined}),
    });
    return [
        el('div.pair', standing && tile(standing, status.time, target === 'lab' ? [shortName(name, monitor.line), standing.monitor.product].filter(Boolean).join(' · ') : name),
           influences(monitor, pointed ?? marked)),
        baseline?.episode && episodeSection(name, baseline.episode),
        section(`Trend of ${name}`, [Boolean(at || dragged) && button('Back to now', () => choose({from: undefined, to: undefined, at: undefined})), buttons],
                shown(trend, trendChart), list, el('p.actions', noteButton(marked)), el('p.soft', `The band is the 90% interval. Tap to read a moment. Drag sideways to zoom${target === 'lab' ? ', and to see why that period differs' : ''}.`)),
        dragged && target === 'lab' && whySection(monitor, query),
        standing && standing.alerts.length > 0 && section('Alerts', null, alertTable(standing.alerts, status.time)),
        target === 'lab' ?
            section('Accuracy over time', null, shown(read('results', {monitor: name, last: ACCURACY_SPAN}, 30000), ({results}) => accuracy(results, monitor))) :
            [longTrendSection(monitor, baseline), section('Measured against expected', null, shown(trend, data => againstExpected(data, monitor)))],
    ];
}

/** @type {(route: Route) => Child} */
export function monitorPage({subject, query}) {
    const monitor = readPlant().data?.monitors.find(({name}) => name === subject);
    return monitor ? monitorSections(monitor, query) : el('section', shown(readPlant(), () => `No monitor is called ${subject}.`));
}
