// Numbers, times and names as people read them.

export const MINUTE = 60e3, HOUR = 60 * MINUTE, DAY = 24 * HOUR;

/**
 * Three significant digits of `like`, so that the numbers of one monitor line up.
 * @type {(value: Maybe, like?: Maybe) => string}
 */
export function number(value, like = value) {
    if (value === null)
        return '–';
    const decimals = like ? 2 - Math.floor(Math.log10(Math.abs(Number(like.toPrecision(3))))) : 2;
    return value.toFixed(Math.min(Math.max(decimals, 0), 12));
}

/** @type {(value: Maybe, like?: Maybe) => string} */
export function signed(value, like = value) {
    const size = number(value && Math.abs(value), like);
    return value && Number(size) ? (value < 0 ? '−' : '+') + size : size;
}

/**
 * For a number that was typed or read, whose digits all count.
 * @type {(value: number) => string}
 */
export const exact = value => String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));

/** @type {(value: Maybe) => string} a mean of specimens, with one digit more than is usually read */
export const meanText = value => value === null ? '?' : exact(Number(value.toPrecision(4)));

/** @type {(text: string, units: string | null | undefined) => string} */
export const withUnits = (text, units) => units ? `${text} ${units}` : text;

/** @type {(limits: Limits) => string} */
export function limitsText({low, high}) {
    if (low !== null && high !== null)
        return `${exact(low)} to ${exact(high)}`;
    return low !== null ? `at least ${exact(low)}` : high !== null ? `at most ${exact(high)}` : '';
}

/** @type {(range: Limits, like: Maybe) => string} */
export const rangeText = ({low, high}, like) => low === null ? '' : `${number(low, like)} to ${number(high, like)}`;

/** @type {(value: number, limits: Limits) => boolean} */
export const isOutside = (value, {low, high}) => value < (low ?? -Infinity) || value > (high ?? Infinity);

/**
 * The record also has the system account that a login came through, which tells a reader nothing.
 * @type {(text: string | null) => string} an author, or a message that names one
 */
export const person = text => (text ?? '').replace(/ \(via [^() ]*\)/g, '');

/** @type {(timeZone?: string) => Intl.DateTimeFormat} */
const calendarOf = timeZone => new Intl.DateTimeFormat('sv-SE', {dateStyle: 'short', timeStyle: 'medium', timeZone});

let calendar = calendarOf(), zone = '';

/** @param {string | null} name of the plant's zone, in which all times are then shown */
export function useZone(name) {
    if (name && name !== zone)
        [calendar, zone] = [calendarOf(name), name];
}

/**
 * "2027-01-04 06:10:00"
 * @type {(time: Instant) => string}
 */
export const timeText = time => calendar.format(new Date(time));

/** @type {(time: Instant) => string} */
export const minuteText = time => timeText(time).slice(0, 16);

/**
 * Only the time of day, if that is today.
 * @type {(time: Instant, now: Instant) => string}
 */
export const recentText = (time, now) => minuteText(time).slice(timeText(time).slice(0, 10) === timeText(now).slice(0, 10) ? 11 : 0);

/** @type {(span: number) => string} */
export function spanText(span) {
    const minutes = Math.ceil(span / MINUTE);
    if (span >= 2 * DAY)
        return `${Math.round(span / DAY)} days`;
    return [minutes >= 60 && `${Math.floor(minutes / 60)} h`, (minutes % 60 || !minutes) && `${minutes % 60} min`].filter(Boolean).join(' ');
}

/** @type {(text: string) => string} a name such as cv01.power at its start keeps its spelling */
export const sentence = text => text.replace(/^[a-z](?=[a-z]*([ :,]|$))/, letter => letter.toUpperCase()) + (/[.!?]$/.test(text) ? '' : '.');
