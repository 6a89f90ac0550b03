// One monitor: its trend, what moves its estimate, and how right it has been.
import {Chart, drawAgainstExpected, drawErrors, drawTrend} from './charts.js';
import {chooser, el, fill, problem, table} from './dom.js';
import {DAY, HOUR, number, signed} from './format.js';
import {tile} from './overview.js';
import {get} from './server.js';

const SPANS = {'10 min': HOUR / 6, '1 h': HOUR, '8 h': 8 * HOUR, '1 day': DAY, '1 week': 7 * DAY, '1 month': 31 * DAY};
const ACCURACY_SPAN = 90 * DAY, ACCURACY_EVERY = HOUR / 12;

/** @type {(monitor: MonitorStatus) => HTMLElement} */
function influences(monitor) {
    const all = (monitor.influences ?? []).slice(0, 6), largest = Math.max(...all.map(each => Math.abs(each.effect)));
    const rows = all.map(({input, effect}) => [
        input, signed(effect, monitor.estimate), Object.assign(el('meter'), {value: Math.abs(effect) / largest || 0})
    ]);
    return table(['Input', `>Effect${monitor.units ? `, ${monitor.units}` : ''}`, ''], rows, 'There is no estimate now.');
}

/** @type {(chart: Chart, caption: HTMLElement, results: LabEntry[]) => void} */
function showAccuracy(chart, caption, results) {
    const known = results.filter(each => each.standing === 'accepted' && each.estimate !== null);
    const compared = known.map(each => ({time: each.sampled, error: each.value - Number(each.estimate)}));
    const banded = known.filter(each => each.low !== null);
    const inside = banded.filter(each => Number(each.low) <= each.value && each.value <= Number(each.high));
    const rmse = Math.sqrt(compared.reduce((sum, each) => sum + each.error ** 2, 0) / compared.length);
    chart.element.hidden = !known.length;
    if (!known.length)
        return fill(caption, 'No lab result has had an estimate to compare with yet.');
    fill(caption, `Over the last ${known.length} results the RMSE is ${number(rmse)}.`,
         banded.length > 0 && ` The 90% interval held ${inside.length} of ${banded.length}.`);
    drawErrors(chart, compared.sort((a, b) => a.time - b.time));
}

/** @type {(chart: Chart, caption: HTMLElement, trend: Trend) => void} */
function showAgainstExpected(chart, caption, trend) {
    const pairs = trend.points.flatMap(([, , expected, , measured]) =>
                                           expected === null || measured === null ? [] : [[expected, measured]]);
    chart.element.hidden = !pairs.length;
    fill(caption, pairs.length ? 'Over the trend\'s span. A healthy machine keeps to the line.' : 'Nothing was expected in this span.');
    if (pairs.length)
        drawAgainstExpected(chart, pairs);
}

/** @type {(name: string, first: Status) => Page} */
export function monitorPage(name, first) {
    if (!(name in first.monitors))
        return {parts: [el('section', `No monitor is called ${name}.`)], update() {}};
    const lab = first.monitors[name].target === 'lab';
    const head = el('div.tiles'), moves = el('div.live'), trouble = el('div'), caption = el('p.soft', 'Reading the record…');
    const trendChart = new Chart(''), checkChart = new Chart('.small');
    let status = first, span = DAY, loadedAt = 0, checkedAt = 0, latest = 0;
    /** @type {number[] | null} a zoomed span, which stays put */
    let zoomed = null;

    async function load() {
        const now = Date.parse(status.time), mine = ++latest;
        const [from, to] = (zoomed ?? [now - span, now]).map(Math.round);
        loadedAt = now;
        try {
            /** @type {Trend} */
            const trend = await get('trend', {monitor: name, from, to});
            if (mine !== latest)
                return;
            fill(trouble);
            drawTrend(trendChart, trend, status.monitors[name], [from, to], chosen => {
                zoomed = chosen[1] - chosen[0] < 0.98 * (to - from) && chosen[0] >= from ? chosen : null;
                load();
            });
            if (!lab)
                return showAgainstExpected(checkChart, caption, trend);
            if (now - checkedAt < ACCURACY_EVERY)
                return;
            checkedAt = now;
            const {results} = await get('results', {monitor: name, from: now - ACCURACY_SPAN, to: now});
            if (caption.isConnected)
                showAccuracy(checkChart, caption, results);
        } catch (error) {
            fill(trouble, problem(error));
        }
    }

    const spans = chooser(SPANS, '1 day', chosen => {
        [span, zoomed] = [chosen, null];
        load();
    });
    return {
        parts: [
            el('div.pair', head, el('section', el('h2', 'What moves the estimate'), moves)),
            el('section', el('div.bar', el('h2', 'Trend'), ...spans), trouble, trendChart.element,
               el('p.soft', 'The band is the 90% interval. Drag to zoom, and double-click to go back.')),
            el('section', el('h2', lab ? 'Accuracy over time' : 'Measured against expected'), caption, checkChart.element),
        ],
        update(news, stale) {
            if (!(name in news.monitors))
                return location.reload();
            status = news;
            fill(head, tile(name, status, stale));
            fill(moves, influences(status.monitors[name]));
            if (!zoomed && Date.parse(status.time) - loadedAt > Math.max(span / 1000, 5000))
                load();
        },
        close() {
            latest++;
            trendChart.close();
            checkChart.close();
        },
    };
}
