// A monitor's trend: its band, lab points and limits, and the changes of product and model.
import {FAINT, INK, LIMIT, SOFT} from './chart.js';
import {noteMarks} from './notes.js';

const GAP = [NaN, NaN, NaN];

/** Beyond so many, product changes are short ticks. */
const MOST_RULES = 150;

/** @type {(trend: Trend) => {time: number, low: Maybe, estimate: Maybe, high: Maybe, measured: Maybe, min: Maybe, max: Maybe, limits: Limits}[]} */
function pointsOf({points, changes}) {
    let change = 0;
    return points.map(([time, low, estimate, high, measured, min, max]) => {
        while (changes[change + 1]?.time <= time)
            change++;
        return {time, low, estimate, high, measured, min, max, limits: changes[change] ?? {low: null, high: null}};
    });
}

/**
 * The time of the point that is read at `time`, unless that lies in a gap.
 * @type {(trend: Trend, time: number) => number}
 */
export function nearestMoment({points, from, to}, time) {
    const nearest = points.reduce((best, [each]) => Math.abs(each - time) < Math.abs(best - time) ? each : best, Infinity);
    return Math.abs(nearest - time) <= (to - from) / 30 ? nearest : Math.round(time);
}

/**
 * When the value came nearest to a limit or went farthest past it; without limits, when it was least usual.
 * @type {(trend: Trend) => number | null}
 */
export function worstMoment(trend) {
    const points = pointsOf(trend).filter(({min}) => min !== null);
    const mean = points.reduce((sum, {min}) => sum + Number(min), 0) / points.length;
    const margins = points.map(({estimate, measured, min, max, limits}) => limits.low === null && limits.high === null ?
        -Math.abs(measured === null ? Number(min) - mean : measured - (estimate ?? mean)) :
        Math.min(Number(min) - (limits.low ?? -Infinity), (limits.high ?? Infinity) - Number(max)));
    return points[margins.indexOf(Math.min(...margins))]?.time ?? null;
}

/** @type {(changes: TrendChange[]) => Underlay} */
const changeMarks = changes => (context, area, graph) => {
    const free = {product: 0, model: 0};
    /** @type {(kind: 'product' | 'model', x: number, label: string) => void} */
    const mark = (kind, x, label) => {
        const [top, height] = kind === 'product' ? [area.y, changes.length > MOST_RULES ? 6 : area.h] : [area.y + area.h - 14, 14];
        context.fillStyle = kind === 'product' ? '#cdd1d5' : SOFT;
        context.fillRect(x, top, 1, height);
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

/**
 * A point is a mean, so a stroke from its least to its greatest value keeps a short fault in sight.
 * @type {(trend: Trend) => Underlay}
 */
const extremeMarks = trend => (context, area, graph) => {
    for (const {time, min, max, limits} of pointsOf(trend))
        if (min !== null && max !== null && min < max) {
            const past = min < (limits.low ?? -Infinity) || max > (limits.high ?? Infinity), top = graph.toDomYCoord(max);
            context.fillStyle = past ? LIMIT : FAINT;
            context.fillRect(Math.max(graph.toDomXCoord(time) - 0.75, area.x), top, 1.5, graph.toDomYCoord(min) - top);
        }
};

/** @type {(trend: Trend, monitor: MonitorFacts, notes: Note[]) => Drawing} */
export function trendDrawing(trend, {target, units}, notes) {
    const lab = target === 'lab', points = pointsOf(trend), limit = {color: LIMIT, steps: true};
    const has = (/** @type {'low' | 'high'} */ side) => trend.changes.some(change => change[side] !== null);
    /** @type {ChartRow[]} */
    const rows = trend.lab.map(([time, value]) => [time, null, null, value, null, null, null]);
    points.forEach(({time, low, estimate, high, measured, min, max, limits}, i) => {
        if (i && time - points[i - 1].time > Math.max(3 * trend.step, 61e3))
            rows.push([points[i - 1].time + trend.step, GAP, GAP, null, GAP, GAP, GAP]);
        rows.push([
            time, estimate === null ? GAP : [low ?? estimate, estimate, high ?? estimate], measured ?? GAP, null, limits.low ?? GAP,
            limits.high ?? GAP, min === null || max === null || min === max ? GAP : [min, min, max],
        ]);
    });
    return {
        series: [
            lab ? {name: 'estimate', color: INK, band: 0.13} : {name: 'expected', color: SOFT, width: 1, band: 0.2},
            {name: lab ? '' : 'measured', color: INK},
            {name: lab ? 'lab' : '', color: '#000', dots: 4},
            {name: has('low') ? 'low limit' : '', ...limit},
            {name: has('high') ? 'high limit' : '', ...limit},
            {name: points.some(({min, max}) => min !== max) ? 'extremes' : '', color: FAINT, width: 0, rangeOnly: true},
        ],
        rows: rows.sort((a, b) => a[0] - b[0]),
        span: [trend.from, trend.to],
        units,
        underlays: [changeMarks(trend.changes), extremeMarks(trend), noteMarks(notes)],
    };
}
