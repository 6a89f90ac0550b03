// The dygraphs charts.
import {el} from './dom.js';
import {number, timeText} from './format.js';

const INK = '#1e2226', SOFT = '#6b7279', LIMIT = '#8a5a5a', FAINT = '#b4b9be';

/** @type {(data: {xHTML?: string, series: {label: string, yHTML?: string, y?: number, isVisible: boolean}[]}) => Node} */
function legendFormatter({xHTML, series}) {
    const legend = new DocumentFragment();
    legend.append(xHTML ?? '');
    for (const {label, yHTML, y, isVisible} of series)
        if (isVisible && (!xHTML || Number.isFinite(y)))
            legend.append(el(`span.key.${label.split(' ')[0]}`, label, ' ', yHTML));
    return legend;
}

/** A chart in a holder of its own, made when its first data comes. */
export class Chart {
    /** @param {string} classes */
    constructor(classes) {
        this.readout = el('div.readout');
        this.canvas = el('div.chart' + classes);
        this.element = el('div', this.canvas, this.readout);
        /** @type {Dygraph | null} */
        this.graph = null;
    }

    /** @type {(rows: unknown[], options: object) => void} */
    draw(rows, options) {
        const all = {labelsDiv: this.readout, legend: 'always', legendFormatter, gridLineColor: '#dfe2e5', yRangePad: 14, ...options};
        if (this.graph)
            this.graph.updateOptions({file: rows, ...all});
        else
            this.graph = new Dygraph(this.canvas, rows, all);
    }

    close() {
        this.graph?.destroy();
    }
}

/** @type {(time: number | Date, granularity: number) => string} */
function timeLabel(time, granularity) {
    const text = timeText(Number(time));
    if (granularity >= Dygraph.DAILY)
        return text.slice(5, 10);
    return text.endsWith('00:00:00') ? text.slice(5, 10) : text.slice(11, granularity < Dygraph.MINUTELY ? 19 : 16);
}

/** @type {(like: Maybe) => object} */
const timeAxes = like => ({
    x: {axisLabelFormatter: timeLabel, valueFormatter: timeText, pixelsPerLabel: 90, axisLabelWidth: 70},
    y: {
        valueFormatter: (/** @type {number} */ value) => number(value, like),
        axisLabelFormatter: (/** @type {number} */ value) => String(Number(value.toPrecision(6))),
    },
});

/** @type {(value: Maybe | undefined) => number[] | null} */
const bare = value => typeof value === 'number' ? [value, value, value] : null;

const GAP = [NaN, NaN, NaN];

/**
 * Rows of time, band, measurement, lab point and the two limits. In dygraphs NaN breaks a line, and null does not.
 * @type {(trend: Trend, span: number[]) => any[][]}
 */
function trendRows({points, changes, lab, step}, span) {
    /** @type {any[][]} */
    const rows = lab.map(([time, value]) => [time, null, null, bare(value), null, null]);
    let change = 0;
    points.forEach(([time, low, estimate, high, measured], i) => {
        while (changes[change + 1]?.time <= time)
            change++;
        if (i && time - points[i - 1][0] > Math.max(3 * step, 61e3))
            rows.push([time - step, GAP, GAP, null, GAP, GAP]);
        rows.push([
            time, estimate === null ? GAP : [low ?? estimate, estimate, high ?? estimate], bare(measured) ?? GAP, null,
            bare(changes[change]?.low) ?? GAP, bare(changes[change]?.high) ?? GAP
        ]);
    });
    rows.push([span[0] - 1, null, null, null, null, null]);
    return rows.sort((a, b) => a[0] - b[0]).map(([time, ...rest]) => [new Date(time), ...rest]);
}

/** @type {(changes: TrendChange[]) => (context: CanvasRenderingContext2D, area: any, graph: Dygraph) => void} */
const changeMarks = changes => (context, area, graph) => {
    const free = {product: 0, model: 0};
    /** @type {(kind: 'product' | 'model', x: number, label: string) => void} */
    const mark = (kind, x, label) => {
        const [top, height] = kind === 'product' ? [area.y, area.h] : [area.y + area.h - 14, 14];
        context.fillStyle = kind === 'product' ? '#cdd1d5' : SOFT;
        context.fillRect(x, top, 1, changes.length > 150 && kind === 'product' ? 6 : height);
        context.fillStyle = SOFT;
        if (x >= free[kind]) {
            context.fillText(label, x + 4, top + 11);
            free[kind] = x + context.measureText(label).width + 12;
        }
    };
    context.font = '12px system-ui, sans-serif';
    changes.forEach((change, i) => {
        const x = Math.max(area.x, graph.toDomXCoord(change.time));
        if (change.product && change.product !== changes[i - 1]?.product)
            mark('product', x, change.product);
        if (change.model && change.model !== changes[i - 1]?.model)
            mark('model', x, `model ${change.model}`);
    });
};

/** @type {(chart: Chart, trend: Trend, monitor: MonitorStatus, span: number[], zoom: (span: number[]) => void) => void} */
export function drawTrend(chart, trend, monitor, span, zoom) {
    const lab = monitor.target === 'lab', band = lab ? 'estimate' : 'expected';
    const limit = {color: LIMIT, stepPlot: true, fillAlpha: 0, highlightCircleSize: 0};
    chart.draw(trendRows(trend, span), {
        labels: ['time', band, 'measured', 'lab', 'low limit', 'high limit'],
        visibility: [
            true, !lab, lab, trend.changes.some(each => each.low !== null), trend.changes.some(each => each.high !== null)
        ],
        series: {
            [band]: {color: lab ? INK : SOFT, strokeWidth: lab ? 1.4 : 1},
            'measured': {color: INK, strokeWidth: 1.4, fillAlpha: 0},
            'lab': {color: '#000', strokeWidth: 0, drawPoints: true, pointSize: 4, fillAlpha: 0},
            'low limit': limit,
            'high limit': limit,
        },
        customBars: true,
        connectSeparatedPoints: true,
        dateWindow: span,
        axes: timeAxes(trend.points.find(point => point[2] ?? point[4])?.slice(2).find(Boolean) ?? null),
        underlayCallback: changeMarks(trend.changes),
        zoomCallback: (/** @type {number} */ from, /** @type {number} */ to) => zoom([from, to]),
    });
}

/**
 * Each result's error, and the RMSE of the last twenty.
 * @type {(chart: Chart, compared: {time: number, error: number}[]) => void}
 */
export function drawErrors(chart, compared) {
    const rows = compared.map(({time, error}, i) => {
        const recent = compared.slice(Math.max(0, i - 19), i + 1);
        return [new Date(time), error, Math.sqrt(recent.reduce((sum, each) => sum + each.error ** 2, 0) / recent.length)];
    });
    chart.draw(rows, {
        labels: ['time', 'lab minus estimate', 'RMSE of the last 20'],
        series: {
            'lab minus estimate': {color: INK, strokeWidth: 0, drawPoints: true, pointSize: 3},
            'RMSE of the last 20': {color: SOFT, strokeWidth: 2},
        },
        includeZero: true,
        xRangePad: 10,
        axes: timeAxes(compared[0].error),
    });
}

/** @type {(chart: Chart, pairs: number[][]) => void} */
export function drawAgainstExpected(chart, pairs) {
    const valueFormatter = (/** @type {number} */ value) => number(value);
    chart.draw(pairs.map(([expected, measured]) => [expected, measured, expected]).sort((a, b) => a[0] - b[0]), {
        labels: ['x', 'periods', 'expected'],
        series: {periods: {color: INK, strokeWidth: 0, drawPoints: true, pointSize: 1.5}, expected: {color: FAINT, strokeWidth: 2}},
        xRangePad: 10,
        axes: {x: {valueFormatter}, y: {valueFormatter}},
    });
}
