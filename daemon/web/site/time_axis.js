// Ticks at round times in the plant's zone. Those of dygraphs are round in the browser's.
import {DAY, HOUR, MINUTE, timeText} from './format.js';

const STEPS = [
    ...[1, 2, 5, 10, 30].map(n => n * 1000), ...[1, 2, 5, 10, 15, 30].map(n => n * MINUTE),
    ...[1, 2, 3, 6, 12].map(n => n * HOUR), ...[1, 2, 7, 14].map(n => n * DAY),
];
const MONTH = 30.44 * DAY, A_MONDAY = 4 * DAY, LABEL_PIXELS = 80;
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/**
 * What the plant's clock reads at a time, counted as if it were UTC.
 * @type {(time: number) => number}
 */
const clockAt = time => Date.parse(timeText(time).replace(' ', 'T') + 'Z');

/** @type {(time: number) => number} */
const offsetAt = time => clockAt(time) - time;

/** @type {(clock: number) => number} */
const timeOf = clock => clock - offsetAt(clock - offsetAt(clock));

/** @type {(from: number, to: number, least: number) => {v: number, label: string}[]} */
function monthTicks(from, to, least) {
    const step = [1, 2, 3, 6].find(months => months * MONTH >= least) ?? 12 * Math.ceil(least / MONTH / 12);
    const year = new Date(clockAt(from)).getUTCFullYear(), ticks = [];
    for (let month = 0, time; (time = timeOf(Date.UTC(year, month))) <= to; month += step)
        ticks.push({v: time, label: `${MONTHS[month % 12]} ${year + Math.floor(month / 12)}`});
    return ticks;
}

/** @type {(clock: number, step: number) => string} */
function label(clock, step) {
    const date = new Date(clock);
    return clock % DAY ? date.toISOString().slice(11, step < MINUTE ? 19 : 16) : `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
}

/** @type {(from: number, to: number, pixels: number) => {v: number, label: string}[]} */
export function timeTicks(from, to, pixels) {
    const least = (to - from) * LABEL_PIXELS / Math.max(pixels, LABEL_PIXELS), step = STEPS.find(each => each >= least);
    const ticks = step ? [] : monthTicks(from, to, least);
    if (step)
        for (let clock = A_MONDAY + Math.floor((clockAt(from) - HOUR - A_MONDAY) / step) * step; clock <= clockAt(to) + HOUR; clock += step)
            if (clockAt(timeOf(clock)) === clock || step >= DAY)
                ticks.push({v: timeOf(clock), label: label(clock, step)});
    return ticks.filter(({v}) => from <= v && v <= to);
}
